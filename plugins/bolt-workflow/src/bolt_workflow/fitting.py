"""`fit`: a calibrated classifier from a user's labelled rows."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bolt_core.building import method_spec, split_settings
from bolt_core.encoder import AnyEncoder
from bolt_core.errors import BoltError
from bolt_core.method_file import MethodFile
from bolt_core.model_folder import SavedModel, check_replaceable
from bolt_core.specs import MethodSpec
from bolt_datasets import Batch, TableSource, TextColumn, open_table
from bolt_encoders.features import preparation_of
from bolt_workflow.classifier import Classifier
from bolt_workflow.examples import Examples, read_examples
from bolt_workflow.expectations import estimate
from bolt_workflow.fitted import SEEDED_METHOD, FittedMethod, fit_by_default
from bolt_workflow.nonsense import all_have_letters
from bolt_workflow.provenance import Provenance
from bolt_workflow.reading import left_out
from bolt_workflow.text_columns import open_like
from bolt_workflow.unlabelled import with_unlabelled

logger = logging.getLogger("bolt")


def fit(
    data: TableSource,
    labels: Iterable[Any] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    unlabeled: TableSource | None = None,
    method: str | MethodSpec | None = None,
    encoder: str | AnyEncoder | None = None,
    false_reject: float | None = None,
    settings: Mapping[str, object] | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
    unlabeled_text_column: TextColumn = None,
    turns: int | None = None,
    seed: int = 0,
) -> Classifier:
    """Fit a classifier that gives a text one of your classes, or says that it is unknown.

    Args:
        data: A table of texts and labels, with 2 to 5,000 classes. A class may have a single row,
            or only its name. Rows without a label count as unlabelled texts.
        labels: The label of each text, if `data` has only texts.
        out: The folder in which to save the model.
        unlabeled: A table of texts without labels, which show what unknown texts look like. A
            sample of at most 20,000 distinct texts is used.
        method: Any installed OSTC method. The default is `ostc-seeded` for class names or a few
            examples of each class, `ostc-semi` if there are unlabelled texts, and otherwise
            `ostc-fast`.
        false_reject: The share of texts of known classes that may be wrongly rejected. A higher
            share catches more unknown texts, and 0 switches rejection off. The default is 0.05.
        unlabeled_text_column: The text column of `unlabeled`, if it differs from that of `data`.
        turns: How many times to fit again with some classes hidden, to estimate how many unknown
            texts are caught. The default is 5, or 1 for a method that trains a network. 0 skips the
            estimate.
        text_column, label_column, unknown_label, encoder, settings, seed: See :mod:`bolt_workflow`.

    Returns:
        The `Classifier`. Its `expectations` say how well it is likely to do.

    Example:
        >>> from bolt_workflow import fit
        >>> model = fit("labelled.csv", unlabeled="inbox.csv", encoder="tfidf", turns=0)
        >>> model.description["method"]
        'ostc-semi'
    """
    spec = None if method is None else method_spec(method)
    if out is not None:
        if isinstance(method, str) and MethodFile.named(method):
            raise BoltError(
                "Loading a model runs no code, so its method must be installed, not in a file. "
                "`bolt new-plugin` makes a package of it."
            )
        check_replaceable(Path(out).expanduser())
    examples = read_examples(
        data,
        labels,
        text_column=text_column,
        label_column=label_column,
        unknown_label=unknown_label,
    )
    if len(examples.classes) < 2:
        raise BoltError(
            f"Every labelled row is of one class, '{examples.classes[0]}'. A classifier needs two."
        )
    batches: Iterable[Batch] = ()
    if unlabeled is not None and examples.are_seeds and not text_column:
        # What the model will be given has the columns of the traffic, not those of a class list.
        table = open_table(unlabeled, text_column=unlabeled_text_column)
        batches = table.batches()
        examples = replace(examples, text_columns=tuple(table.text_columns))
    elif unlabeled is not None:
        batches = open_like(examples.text_columns, unlabeled, unlabeled_text_column).batches()
    examples = with_unlabelled(examples, (text for batch in batches for text in batch.texts))
    arguments = examples, encoder, false_reject, settings, seed
    fitted = FittedMethod.fit(spec, *arguments) if spec else fit_by_default(*arguments)
    if unlabeled is not None and spec and not fitted.takes_unlabelled:
        logger.warning(
            "%s does not learn from unlabelled rows. To use them, leave out -m.", spec.name
        )
    names = [name.replace("_", "-") for name in split_settings(settings or {})[0]]
    chosen = {"method": spec is not None, "settings": names}
    classifier = as_classifier(fitted, examples, turns).with_notes(chosen_by_user=chosen)
    classifier.left_out = left_out(fitted.method, examples.rows.texts)
    if out is not None:
        classifier.save(out)
    return classifier


def as_classifier(fitted: FittedMethod, examples: Examples, turns: int | None = None) -> Classifier:
    """The fitted method with the user's class names, and what to expect of it."""
    if examples.are_seeds and fitted.spec.name != SEEDED_METHOD:
        logger.warning(
            "With so few examples a class, %s may reject most texts. Try -m %s.",
            *(fitted.spec.name, SEEDED_METHOD),
        )
    elif fitted.method.details.get("calibrated") is False:
        logger.warning(
            "Each class's examples are near-duplicates of each other, so no rejection rate can "
            "be promised. Add more varied ones."
        )
    prepared = preparation_of(fitted.method)(examples.rows.texts)
    notes = {
        "provenance": asdict(Provenance.now("fit", examples.checksum)),
        "rows": examples.counts(),
        "unlabelled_learned": len(examples.unlabelled) if fitted.takes_unlabelled else 0,
        "text_columns": list(examples.text_columns),
        "class_sizes": np.bincount(examples.rows.labels).tolist(),
        "expectations": asdict(estimate(fitted, examples, turns)),
        "nonsense": {"needs_letters": all_have_letters(prepared)},
    }
    return Classifier(SavedModel(fitted.spec, fitted.method, examples.classes, notes))
