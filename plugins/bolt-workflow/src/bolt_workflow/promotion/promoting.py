"""`promote`: the next classifier, from a reviewed discovery."""

import json
import logging
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bolt_core.atomic import atomic_path
from bolt_core.digest import checksum
from bolt_core.errors import BoltError
from bolt_core.model_folder import MANIFEST, check_replaceable
from bolt_core.outputs import check_file
from bolt_core.predictions import NONE
from bolt_datasets import Batch, Table, TableSource, TextColumn, open_table, table_writer
from bolt_workflow.classifier import Classifier
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.examples import Examples, labelled_rows, paths_among, read_examples
from bolt_workflow.figures import Labels
from bolt_workflow.fitted import DEFAULT_METHOD, SEEDED_METHOD, FittedMethod, fit_by_default
from bolt_workflow.fitting import as_classifier
from bolt_workflow.label_columns import has_hard_rows
from bolt_workflow.promotion.comparing import Change, changes, cross_validated, warn_of_weak
from bolt_workflow.promotion.training_file import TrainingFile
from bolt_workflow.seeds import FEW_EXAMPLES
from bolt_workflow.text_columns import open_like
from bolt_workflow.unlabelled import with_unlabelled

_TRAINING_CHECKSUM = "training_file_checksum"

logger = logging.getLogger("bolt")


@dataclass(frozen=True)
class Promotion:
    r"""What `promote` made, and how its classes fare.

    Attributes:
        classifier: The new `Classifier`.
        training_file: The file with its old and new labelled rows.
        added: How many rows each class gained.
        old_classes, new_classes: For each class, its `label`, the `rows` that it was scored on, and
            its F1 in percent `before` and `after`, with the greatest loss first. Without a test
            file, a new class is scored against its cluster, and not against the truth.

    Example:
        >>> from pathlib import Path
        >>> from bolt_workflow import promote
        >>> decisions = "cluster,decision,name,into,text\n9,accept,sign-in,,"
        >>> _ = Path("found/decisions.csv").write_text(decisions)
        >>> done = promote(
        ...     "found", model="model", labeled="labelled.csv", test="test.csv", out="model-2"
        ... )
        >>> list(done.added), done.training_file.name
        (['sign-in'], 'model-2-training.csv')
    """

    classifier: Classifier
    training_file: Path
    added: dict[str, int]
    old_classes: list[Change]
    new_classes: list[Change]


def promote(
    folder: str | PathLike[str],
    *,
    model: str | PathLike[str] | None = None,
    labeled: TableSource | None = None,
    out: str | PathLike[str],
    training_out: str | PathLike[str] | None = None,
    test: TableSource | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
) -> Promotion:
    r"""Fit a new model in which the accepted clusters of a discovery are classes.

    The discovery's other rows serve as unlabelled texts. Without `model` and `labeled`, this makes
    a first model from two or more clusters alone. A model that was made from class names stays
    `ostc-seeded` until every class has five rows.

    Args:
        folder: The folder of a discovery, with your decisions.
        model: The folder of the present model, which is left as it is. The new one gets its
            encoder, seed and share of false rejections, and any method and settings that you chose.
            A threshold from `evaluate` is not kept. Without a model, the defaults of `fit` apply.
        labeled: The table that `model` was fitted on. If `promote` made that model, the default is
            the training file beside it.
        out: The folder in which to save the new model.
        training_out: The file in which to write the old and new labelled rows. The default is `out`
            with `-training.csv` appended.
        test: A labelled table that neither model has seen, on which to compare the two. Without it,
            they are compared by cross-validation.
        text_column, label_column, unknown_label: See :mod:`bolt_workflow`.

    Returns:
        The `Promotion`.

    Example:
        >>> from pathlib import Path
        >>> from bolt_workflow import promote
        >>> decisions = "cluster,decision,name,into,text\n9,accept,sign-in,,"
        >>> _ = Path("found/decisions.csv").write_text(decisions)
        >>> done = promote(
        ...     "found", model="model", labeled="labelled.csv", test="test.csv", out="model-2"
        ... )
        >>> len(done.classifier.classes)
        10
    """
    discovery, target = StoredDiscovery.open(folder), Path(out).expanduser()
    old = None if model is None else Classifier.load(model)
    if old is not None and old.is_student:
        raise BoltError(
            f"{model} is a student, which `bolt distill` made. Promote its teacher, and distill "
            "the new model."
        )
    kept = [*filter(None, paths_among(model)), discovery.folder]
    check_replaceable(target, kept)
    if labeled is None:
        labeled = _implied_rows(model, discovery)
    read: dict[str, Any] = {"label_column": label_column, "labels": "required"}
    table = None if labeled is None else _open_labelled(labeled, old, text_column, read)
    training_path = check_file(
        training_out or _training_file_of(target), [*kept, target, *paths_among(labeled, test)]
    )
    _check_unedited(training_path, target)

    rows, before = _gather(table, discovery, old, unknown_label)
    is_seeded = before.are_seeds or (old is not None and old.model.spec.name == SEEDED_METHOD)
    # A list of classes does not have the columns of the texts that the model will be given.
    columns = table.text_columns if table and not is_seeded else discovery.text_column
    columns = [columns] if isinstance(columns, str) else columns
    test_rows = None
    if test is not None:
        test_rows = labelled_rows(open_like(columns, test, text_column, **read))
    # The new classes may have taken every row that had the unknown label.
    marker = unknown_label if rows.has_unknown else None
    after = read_examples(rows.texts, rows.labels, unknown_label=marker)
    if len(after.classes) < 2:
        raise BoltError(
            f"There is only one class, '{after.classes[0]}', and a classifier needs two. "
            "Accept another cluster."
        )
    after = replace(after, text_columns=tuple(columns), are_hard=has_hard_rows(rows.columns))
    after = with_unlabelled(after, rows.traffic)
    # The clusters' rows would set a threshold that no class with only a name could meet.
    stays_seeded = is_seeded and np.bincount(after.rows.labels).min() < FEW_EXAMPLES

    with atomic_path(training_path) as draft:
        with table_writer(draft) as writer:
            writer.write(rows.columns)
        fitted, new = _fit_like(old, after, bool(stays_seeded))
        # With the same traffic on both sides, a change is due to the added rows alone.
        before = replace(before, unlabelled=after.unlabelled, text_columns=after.text_columns)
        if test_rows is None:
            clustered = set(compress(rows.texts, rows.is_clustered))
            compared = cross_validated(fitted, before, after, clustered)
        else:
            earlier = old or (_fit_like(None, before)[1] if len(before.classes) > 1 else None)
            answers = [_answers(each, test_rows, text_column) for each in (earlier, new)]
            compared = changes(new.classes, test_rows.labels, *answers)
        written = checksum(draft)
        new = new.made_by("promote", old, written).with_notes(**{_TRAINING_CHECKSUM: written})
        # The user may have edited the file during the fit.
        _check_unedited(training_path, target)
        new.save(target)
    known = old.classes if old else before.classes
    warn_of_weak([name for name in new.classes if name not in known], compared)
    return Promotion(
        new,
        training_path,
        rows.added,
        [change for change in compared if change.label in known],
        [change for change in compared if change.label not in known],
    )


def _training_file_of(model: Path) -> Path:
    return Path(f"{model.resolve()}-training.csv")


def _implied_rows(model: str | PathLike[str] | None, discovery: StoredDiscovery) -> Path | None:
    """The labelled rows where the user names none: those written with `model`, or none at all."""
    if model is not None:
        folder = Path(model).expanduser()
        if not _was_written_with(_training_file_of(folder), folder):
            raise BoltError(
                f"{folder} holds no texts. Give the file it was fitted on as --labeled."
            )
        return _training_file_of(folder)
    if discovery.classes:
        raise BoltError(
            f"{discovery.folder} was made with known classes, which the model would lack. "
            "Give their file as --labeled."
        )
    return None


def _open_labelled(
    labeled: TableSource, old: Classifier | None, text_column: TextColumn, read: dict[str, Any]
) -> Table:
    # A model that does not record its columns read no titles, and the next one should.
    opened = old.open if old and old.text_columns else open_table
    return opened(labeled, text_column=text_column, class_list=True, **read)


def _gather(
    table: Table | None,
    discovery: StoredDiscovery,
    old: Classifier | None,
    unknown_label: str | None,
) -> tuple[TrainingFile, Examples]:
    """The rows with the accepted clusters, and the examples that there were without them."""
    if table is None:
        return TrainingFile.first(discovery), Examples()
    rows = TrainingFile.enlarge(table, discovery, unknown_label)
    before = read_examples(rows.texts[: len(rows.given)], rows.given, unknown_label=unknown_label)
    if old is not None:
        _check_same_data(old, before, table.name)
    return rows, before


def _fit_like(
    old: Classifier | None, examples: Examples, are_seeds: bool = False
) -> tuple[FittedMethod, Classifier]:
    """Fit with the old model's budget, encoder and seed, and what else its user chose."""
    chosen: dict[str, Any] = {"method": False, "settings": []}
    if old is None:
        fitted = fit_by_default(examples, None, None, None, 0, are_seeds=are_seeds)
        return fitted, as_classifier(fitted, examples).with_notes(chosen_by_user=chosen)
    spec, like = old.model.spec, old.model.method
    settings = like.settings.as_dict()
    # A model that does not say was left at the defaults, if it has the default method.
    is_other = spec.name != DEFAULT_METHOD
    assumed = {"method": is_other, "settings": list(settings) if is_other else []}
    chosen = old.model.notes.get("chosen_by_user", assumed)
    kept = {name: settings[name] for name in {"false-reject", *chosen["settings"]} & set(settings)}
    own = old.thresholds
    if own.false_reject is not None:
        kept["false-reject"] = own.false_reject
    if own.min_confidence is not None or own.max_score is not None:
        logger.warning("The threshold for a precision is not kept. Run `bolt evaluate` again.")
    arguments = examples, copy(like.encoder), None, kept, like.seed
    if chosen["method"]:
        fitted = FittedMethod.fit(spec, *arguments)
    else:
        fitted = fit_by_default(*arguments, are_seeds=are_seeds)
    return fitted, as_classifier(fitted, examples).with_notes(chosen_by_user=chosen)


def _answers(classifier: Classifier | None, rows: Batch, text_column: TextColumn) -> Labels:
    """A model's predictions for rows, of which it reads its own columns."""
    if classifier is None:
        return [None] * len(rows)
    texts, names = classifier.open(rows.columns, text_column).read().texts, classifier.classes
    return [None if id_ == NONE else names[id_] for id_ in classifier.decide(texts).label]


def _check_unedited(training: Path, model: Path) -> None:
    """Refuse to replace any file but the one that was written with `model`, as it was then."""
    if training.exists() and training.stat().st_size and not _was_written_with(training, model):
        raise BoltError(
            f"{training} was edited, or was not written with {model}, and its rows would be lost. "
            "Move it, or name a new file with --training-out."
        )


def _was_written_with(training: Path, model: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        notes = json.loads((model / MANIFEST).read_bytes())["notes"]
        return bool(notes[_TRAINING_CHECKSUM] == checksum(training))
    return False


def _check_same_data(old: Classifier, examples: Examples, source: str) -> None:
    if missing := sorted(set(old.classes) - set(examples.classes)):
        raise BoltError(
            f"{source} has no rows of '{missing[0]}', which the model knows. "
            "Give the file that the model was fitted on."
        )
    if old.model.notes["rows"]["unknown"] and not examples.unknown:
        raise BoltError("The model was fitted with --unknown-label. Give the same one here.")
