"""`evaluate`: how a saved classifier does on labelled rows, and a threshold for a precision."""

import logging
from contextlib import ExitStack
from dataclasses import asdict, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import bdtr

from bolt_core.arrays import Flags, Ints
from bolt_core.atomic import atomic_path
from bolt_core.errors import BoltError
from bolt_core.model_folder import check_replaceable
from bolt_core.outputs import check_file
from bolt_core.predictions import OpenSetPrediction, Outcome
from bolt_core.progress import progress
from bolt_core.training_set import Labelled
from bolt_datasets import (
    Batch,
    Table,
    TableSource,
    TextColumn,
    add_columns,
    check_unknown_label,
    look_alike_labels,
    table_writer,
)
from bolt_datasets.cells import text_key
from bolt_workflow.classifier import Classifier, ModelLike, as_model
from bolt_workflow.evaluation.coverage import Curve, doubt
from bolt_workflow.evaluation.page import page
from bolt_workflow.evaluation.performance import Answers, Performance, measure
from bolt_workflow.evaluation.result import Evaluation, Target
from bolt_workflow.examples import labelled_rows, paths_among

Destination = str | PathLike[str] | None

_TEXTS_A_BLOCK = 4_096
_SUSPICIOUS_CHANCE = 0.05

logger = logging.getLogger("bolt")


def evaluate(
    model: ModelLike,
    data: TableSource,
    *,
    labeled: TableSource | None = None,
    html: Destination = None,
    errors: Destination = None,
    precision: float | None = None,
    out: Destination = None,
    false_reject: float | None = None,
    min_confidence: float | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
) -> Evaluation:
    """Score a fitted model on labelled rows that it has not seen.

    A row whose label is not one of the model's classes is unknown, and the right answer is to
    reject it. Rows without a label or a text are skipped. A label that differs from a class only in
    case or spacing is refused.

    Args:
        model: A `Classifier`, or its folder.
        data: A table of texts with their labels.
        labeled: The table that the model was fitted on. A logistic regression on TF-IDF is fitted
            on up to 20,000 of its rows as a baseline, which rejects as many known rows as the model
            does. A warning counts any scored rows that are in this table too.
        html: A file in which to write one page with the figures, two plots and the 50 most
            confident errors. It works offline, and quotes those texts.
        errors: A file in which to write every row with a wrong answer.
        precision: The share of accepted texts that should get the right class. The lowest minimum
            confidence is found at which the one-sided 95% Clopper-Pearson bound reaches it. Even
            without an error, 0.95 takes 59 accepted rows. The bound holds for new rows like the
            scored ones, so score a random sample of your texts. A model without a confidence gets a
            highest `score` instead.
        out: The folder in which to save the model with that minimum. If no minimum reaches the
            precision, a `BoltError` is raised and nothing is saved.
        false_reject, min_confidence: Other thresholds to score the model with, as for `predict`.
        text_column, label_column, unknown_label: See :mod:`bolt_workflow`.

    Returns:
        The `Evaluation`.

    Example:
        >>> from bolt_workflow import evaluate
        >>> evaluate("model", "test.csv", html="report.html").summary()
        '... rows: ... of known classes and ... unknown.'
    """
    _check_target(precision, out, min_confidence)
    classifier = as_model(model).at(false_reject, min_confidence)
    if "class" not in classifier.model.spec.gives:
        raise BoltError(f"{classifier.model.spec.name} names no class, so use `bolt run` for it.")
    columns: dict[str, Any] = {"label_column": label_column, "labels": "required"}
    table = classifier.open(data, text_column, **columns)
    training = None if labeled is None else classifier.open(labeled, text_column, **columns)
    kept = paths_among(model, data, labeled)
    page_path = None if html is None else _checked_page(html, kept + paths_among(errors, out))
    if out is not None:
        check_replaceable(Path(out).expanduser(), kept + paths_among(errors, html))
    with ExitStack() as outputs:
        if errors is not None:
            writer = outputs.enter_context(table_writer(errors, inputs=kept + paths_among(out)))
        rows = labelled_rows(table)
        truth = _class_ids(classifier, rows, table, unknown_label)
        evaluation = _evaluation(classifier, rows, truth, training, precision)
        if out is not None and evaluation.recalibrated is None:
            raise BoltError(f"Nothing was saved. {evaluation.target}")
        if errors is not None:
            writer.write(evaluation.errors)
        if page_path is not None:
            title = f"{_name(model) or classifier.model.spec.name} on {_name(data) or 'the input'}"
            text_of = dict(
                zip(rows.row_numbers, zip(rows.texts, rows.labels, strict=True), strict=True)
            )
            draft = outputs.enter_context(atomic_path(page_path))
            draft.write_text(page(evaluation, title, text_of), "utf-8", errors="replace")
        if out is not None and evaluation.recalibrated is not None:
            evaluation.recalibrated.save(out)
    return evaluation


def _evaluation(
    classifier: Classifier,
    rows: Batch,
    truth: Ints,
    training: Table | None,
    precision: float | None,
) -> Evaluation:
    classes, labels, own = classifier.classes, list(map(str, rows.labels)), classifier.thresholds
    examples = None if training is None else _training_rows(classifier, training)
    is_seen = _overlap(rows, examples) if examples else np.zeros(len(rows), dtype=bool)
    raw = _predict(classifier, rows.texts)
    answer, reasons = classifier.judge(rows.texts, raw, own)
    # The curve shows every threshold, so it starts from the model without one of its own.
    unlimited = replace(own, min_confidence=None, max_score=None)
    loose, _ = classifier.judge(rows.texts, raw, unlimited)
    answers = Outcome(truth, len(classes), answer)
    performance = measure(classes, labels, answers, Curve.of(loose, truth))

    if examples is None:
        _warn_if_too_good(classifier, answers)

    target = recalibrated = None
    if precision is not None:
        fresh = np.flatnonzero(~is_seen)
        if not len(fresh):
            raise BoltError("The model was fitted on all these rows. --precision needs new ones.")
        curve = Curve.of(loose.take(fresh), truth[fresh])
        point = curve.widest(precision, is_vouched=True)
        target = Target(precision, bool(point), performance.ranked_by, point or curve.surest())
        if point:
            limit = "max_score" if answer.confidence is None else "min_confidence"
            thresholds = {**asdict(unlimited), limit: point.threshold}
            recalibrated = classifier.with_notes(thresholds=thresholds, target=asdict(target))
            recalibrated = recalibrated.made_by("evaluate", classifier)

    unknown = int(answers.truly_unknown.sum())
    counts = {"known": len(rows) - unknown, "unknown": unknown}
    return Evaluation(
        counts | ({"also_in_training": int(is_seen.sum())} if examples else {}),
        performance,
        _baseline(classes, labels, answers, examples, rows.texts) if examples else None,
        _errors(rows, answers, classifier.columns_of(answer, reasons)),
        target,
        recalibrated,
    )


def _check_target(precision: float | None, out: Destination, min_confidence: float | None) -> None:
    if precision is None and out is not None:
        raise BoltError(
            "-o saves the model with a new threshold, and needs --precision to find that. "
            "For the page give --html FILE, and for the wrong rows --errors FILE."
        )
    if precision is not None and not 0 < precision < 1:
        raise BoltError(f"--precision must be between 0 and 1, such as 0.95, not {precision:g}.")
    if precision is not None and min_confidence is not None:
        raise BoltError("--precision chooses the minimum confidence. Leave out --min-confidence.")


def _checked_page(path: str | PathLike[str], others: list[Path | None]) -> Path:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise BoltError(f"Cannot write the page to {path}: end its name in .html.")
    return check_file(path, others)


def _name(source: object) -> str | None:
    """A file's name without its folders, since the page may be passed on."""
    is_file = isinstance(source, str | PathLike) and fspath(source) != "-"
    return Path(str(source)).name if is_file else None


def _class_ids(
    classifier: Classifier, rows: Batch, table: Table, unknown_label: str | None
) -> Ints:
    """Each row's class id, which for an unknown row is one past the last."""
    classes, marker = classifier.classes, check_unknown_label(unknown_label, rows.labels)
    id_of: dict[str | None, int] = {name: at for at, name in enumerate(classes) if name != marker}
    lacked = set(rows.labels) - {*classes, marker}
    for group in look_alike_labels([*classes, *lacked]):
        if group[0] in id_of and group[-1] in lacked:
            raise BoltError(
                f"{table.name} has the label '{group[-1]}', and the model has '{group[0]}'. "
                "Spell them alike, or its rows would count as unknown."
            )
    if marker is None and id_of.keys().isdisjoint(rows.labels):
        logger.warning(
            "No label in '%s' of %s is a class of the model, such as '%s': all rows are unknown.",
            *(table.label_column, table.name, classes[0]),
        )
    return np.array([id_of.get(label, len(classes)) for label in rows.labels])


def _training_rows(classifier: Classifier, table: Table) -> Labelled:
    """The rows of the training file, with ids as in `_class_ids`."""
    rows, id_of = labelled_rows(table), {name: at for at, name in enumerate(classifier.classes)}
    if len(id_of.keys() & set(rows.labels)) < 2:
        raise BoltError(f"{table.name} lacks the model's classes. Give the file it was fitted on.")
    ids = [id_of.get(str(label), len(id_of)) for label in rows.labels]
    return Labelled(tuple(rows.texts), np.array(ids))


def _overlap(rows: Batch, examples: Labelled) -> Flags:
    """Which rows have the text of a training row, but for case and spacing."""

    seen = set(map(text_key, examples.texts))
    is_seen = np.array([text_key(text) in seen for text in rows.texts])
    if is_seen.any():
        logger.warning(
            "%d of the %d rows are in the training file too, so the figures are too good. "
            "--precision leaves them out.",
            *(is_seen.sum(), len(rows)),
        )
    return is_seen


def _warn_if_too_good(classifier: Classifier, answers: Answers) -> None:
    """A model holds no text, so only its accuracy can betray rows that it was fitted on."""
    expected = classifier.model.notes.get("expectations", {}).get("accuracy") or 1
    is_wrong = (answers.prediction.nearest != answers.truth)[~answers.truly_unknown]
    # Ordinary rows may be easier than the held-out ones, but hardly have a quarter of the errors.
    if bdtr(is_wrong.sum(), len(is_wrong), (1 - expected) / 4) < _SUSPICIOUS_CHANCE:
        logger.warning(
            "Accuracy is far above the %.0f%% that `fit` expected. If the model was fitted on "
            "these rows, the figures mean nothing. To check, give its training file as --labeled.",
            100 * expected,
        )


def _predict(classifier: Classifier, texts: list[str]) -> OpenSetPrediction:
    parts = []
    with progress("Predicting", len(texts)) as advance:
        for start in range(0, len(texts), _TEXTS_A_BLOCK):
            part = classifier.model.method.predict(texts[start : start + _TEXTS_A_BLOCK])
            # A number for each row and class would outgrow the rows themselves.
            parts.append(replace(part, class_scores=None, probabilities=None))
            advance(len(part.score))
    return OpenSetPrediction.joined(parts)


def _baseline(
    classes: list[str], labels: list[str], own: Answers, examples: Labelled, texts: list[str]
) -> Performance:
    from bolt_workflow.evaluation.baseline import baseline_answers

    is_known = ~own.truly_unknown
    train = examples.take(np.flatnonzero(examples.labels < len(classes)))
    with progress("Fitting the baseline"):
        answer = baseline_answers(train, texts, is_known, own.prediction.is_unknown[is_known].sum())
    curve = Curve.of(replace(answer, is_unknown=np.zeros_like(is_known)), own.truth)
    return measure(classes, labels, replace(own, prediction=answer), curve)


def _errors(rows: Batch, answers: Answers, added: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """The rows with a wrong answer. Accepted ones come first, and among them the surest."""
    answer, is_unknown = answers.prediction, answers.truly_unknown
    kinds = np.select(
        [
            is_unknown & ~answer.is_unknown,
            ~is_unknown & answer.is_unknown,
            ~is_unknown & (answer.nearest != answers.truth),
        ],
        ["unknown row accepted", "known row rejected", "wrong class"],
        "",
    ).tolist()
    order = [row for row in np.lexsort((doubt(answer), answer.is_unknown)) if kinds[row]]
    columns = add_columns(rows.columns, {"row": rows.row_numbers, "error": kinds, **added})
    return {name: [values[row] for row in order] for name, values in columns.items()}
