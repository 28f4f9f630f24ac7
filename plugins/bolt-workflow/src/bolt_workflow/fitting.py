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
    """Fit a classifier on a table, or on texts and their `labels`, and save it to `out`.

    It also learns from the texts of `unlabeled`, and from rows without a label. With any of
    those, the default `method` is `ostc-semi`, and otherwise `ostc-fast`. For classes that have
    only a name, a description or a few examples, it is `ostc-seeded`.
    `false_reject` is the share of known texts that it may reject: 0.05 unless given.
    `turns` caps the refits, each with some classes hidden, behind its `expectations`.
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
        logger.warning("%s does not learn from unlabelled rows. Without -m, fit does.", spec.name)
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
        logger.warning("The examples are templates, so no rejection rate can be promised.")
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
