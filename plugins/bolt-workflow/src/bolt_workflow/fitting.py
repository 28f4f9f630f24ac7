"""`fit`: a calibrated classifier from a user's labelled rows."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bolt_core.building import method_spec
from bolt_core.encoder import AnyEncoder
from bolt_core.errors import BoltError
from bolt_core.method_file import MethodFile
from bolt_core.model_folder import SavedModel, check_replaceable
from bolt_core.specs import MethodSpec
from bolt_datasets import TableSource, TextColumn
from bolt_encoders.features import preparation_of
from bolt_workflow.classifier import Classifier
from bolt_workflow.examples import Examples, read_examples
from bolt_workflow.expectations import estimate
from bolt_workflow.fitted import DEFAULT_METHOD, FittedMethod
from bolt_workflow.nonsense import all_have_letters
from bolt_workflow.reading import left_out


def fit(
    data: TableSource,
    labels: Iterable[Any] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    method: str | MethodSpec = DEFAULT_METHOD,
    encoder: str | AnyEncoder | None = None,
    false_reject: float | None = None,
    settings: Mapping[str, object] | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
    turns: int | None = None,
    seed: int = 0,
) -> Classifier:
    """Fit a classifier on a table, or on texts and their `labels`, and save it to `out`.

    `false_reject` is the share of known texts that it may reject: 0.05 unless given.
    `turns` caps the refits, each with some classes hidden, behind its `expectations`.
    """
    spec = method_spec(method)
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
    fitted = FittedMethod.fit(spec, examples, encoder, false_reject, settings, seed)
    classifier = as_classifier(fitted, examples, turns)
    classifier.left_out = left_out(fitted.method, examples.rows.texts)
    if out is not None:
        classifier.save(out)
    return classifier


def as_classifier(fitted: FittedMethod, examples: Examples, turns: int | None = None) -> Classifier:
    """The fitted method with the user's class names, and what to expect of it."""
    prepared = examples.prepared(preparation_of(fitted.method))
    notes = {
        "rows": examples.counts(),
        "text_columns": list(examples.text_columns),
        "class_sizes": np.bincount(examples.rows.labels).tolist(),
        "expectations": asdict(estimate(fitted, examples, turns)),
        "nonsense": {"needs_letters": all_have_letters(prepared.rows.texts)},
    }
    return Classifier(SavedModel(fitted.spec, fitted.method, examples.classes, notes))
