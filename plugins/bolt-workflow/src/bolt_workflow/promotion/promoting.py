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

from bolt_core.atomic import atomic_path
from bolt_core.digest import checksum
from bolt_core.errors import BoltError
from bolt_core.model_folder import MANIFEST, check_replaceable
from bolt_core.outputs import check_file
from bolt_core.predictions import NONE
from bolt_datasets import Batch, TableSource, TextColumn, open_table, table_writer
from bolt_workflow.classifier import Classifier
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.examples import Examples, labelled_rows, paths_among, read_examples
from bolt_workflow.figures import Labels
from bolt_workflow.fitted import DEFAULT_METHOD, FittedMethod, default_method
from bolt_workflow.fitting import as_classifier
from bolt_workflow.promotion.comparing import Change, changes, cross_validated, warn_of_weak
from bolt_workflow.promotion.training_file import TrainingFile
from bolt_workflow.text_columns import open_like
from bolt_workflow.unlabelled import with_unlabelled

_TRAINING_CHECKSUM = "training_file_checksum"

logger = logging.getLogger("bolt")


@dataclass(frozen=True)
class Promotion:
    """`added` counts the rows that each class gained.

    Without a test file, `new_classes` are scored against the clusters, and not against the truth.
    """

    classifier: Classifier
    training_file: Path
    added: dict[str, int]
    old_classes: list[Change]
    new_classes: list[Change]


def promote(
    folder: str | PathLike[str],
    *,
    model: str | PathLike[str],
    labeled: TableSource,
    out: str | PathLike[str],
    training_out: str | PathLike[str] | None = None,
    test: TableSource | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    unknown_label: str | None = None,
) -> Promotion:
    """Add the accepted clusters to `labeled`, and fit `out` as `model` was fitted.

    The other rows of the batch serve as unlabelled texts.
    The enlarged rows go to `training_out`: by default, `out` with `-training.csv` appended.
    The two models are compared on `test`, or else by refits without some of the rows.
    """
    discovery, old = StoredDiscovery.open(folder), Classifier.load(model)
    target = Path(out).expanduser()
    kept = [Path(model).expanduser(), discovery.folder]
    check_replaceable(target, kept)
    read: dict[str, Any] = {"label_column": label_column, "labels": "required"}
    # A model that does not record its columns read no titles, and the next one should.
    table = (old.open if old.text_columns else open_table)(labeled, text_column=text_column, **read)
    test_table = None if test is None else open_like(table.text_columns, test, text_column, **read)
    test_rows = None if test_table is None else labelled_rows(test_table)
    training_path = check_file(
        training_out or f"{target.resolve()}-training.csv",
        [*kept, target, *paths_among(labeled, test)],
    )
    _check_unedited(training_path, target)

    rows = TrainingFile.enlarge(table, discovery)
    given = slice(rows.first_added)
    before = read_examples(rows.texts[given], rows.labels[given], unknown_label=unknown_label)
    _check_same_data(old, before, table.name)
    with atomic_path(training_path) as draft:
        with table_writer(draft) as writer:
            writer.write(rows.columns)
        after = read_examples(rows.texts, rows.labels, unknown_label=unknown_label)
        after = replace(after, text_columns=tuple(table.text_columns))
        after = with_unlabelled(after, (text for _, text in discovery.texts()))
        fitted, new = _fit_like(old, after)
        clustered = set(compress(rows.texts, rows.is_clustered))
        if test_rows is None:
            # With the same traffic on both sides, a change is due to the added rows alone.
            before = replace(before, unlabelled=after.unlabelled)
            compared = cross_validated(fitted, before, after, clustered)
        else:
            answers = [_answers(each, test_rows, text_column) for each in (old, new)]
            compared = changes(new.classes, test_rows.labels, *answers)
        written = checksum(draft)
        new = new.made_by("promote", old, written).with_notes(**{_TRAINING_CHECKSUM: written})
        # The user may have edited the file during the fit.
        _check_unedited(training_path, target)
        new.save(target)
    warn_of_weak([name for name in new.classes if name not in old.classes], compared)
    return Promotion(
        new,
        training_path,
        rows.added,
        [change for change in compared if change.label in old.classes],
        [change for change in compared if change.label not in old.classes],
    )


def _fit_like(old: Classifier, examples: Examples) -> tuple[FittedMethod, Classifier]:
    """Fit with the old model's budget, encoder and seed, and what else its user chose."""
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
    spec = spec if chosen["method"] else default_method(examples)
    fitted = FittedMethod.fit(spec, examples, copy(like.encoder), None, kept, like.seed)
    return fitted, as_classifier(fitted, examples).with_notes(chosen_by_user=chosen)


def _answers(classifier: Classifier, rows: Batch, text_column: TextColumn) -> Labels:
    """A model's predictions for rows, of which it reads its own columns."""
    texts, names = classifier.open(rows.columns, text_column).read().texts, classifier.classes
    return [None if id_ == NONE else names[id_] for id_ in classifier.decide(texts).label]


def _check_unedited(training: Path, model: Path) -> None:
    """Refuse to replace any file but the one that was written with `model`, as it was then."""
    if not training.exists() or not training.stat().st_size:
        return
    with suppress(OSError, ValueError, KeyError, TypeError):
        notes = json.loads((model / MANIFEST).read_bytes())["notes"]
        if notes[_TRAINING_CHECKSUM] == checksum(training):
            return
    raise BoltError(
        f"{training} was edited, or was not written with {model}, and its rows would be lost. "
        "Move it, or name a new file with --training-out."
    )


def _check_same_data(old: Classifier, examples: Examples, source: str) -> None:
    if missing := sorted(set(old.classes) - set(examples.classes)):
        raise BoltError(
            f"{source} has no rows of '{missing[0]}', which the model knows. "
            "Give the file that the model was fitted on."
        )
    if old.model.notes["rows"]["unknown"] and not examples.unknown:
        raise BoltError("The model was fitted with --unknown-label. Give the same one here.")
