"""Rows that a model which never saw them confidently puts in another class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.digest import content_order
from bolt_core.encoder import AnyEncoder
from bolt_core.progress import progress
from bolt_encoders.blend import Blend
from bolt_encoders.features import featurise, learn_to_read
from bolt_encoders.kernel_ridge import KernelRidgeSolver
from bolt_encoders.ngrams import NgramWeights
from bolt_encoders.options import ReadingSettings
from bolt_encoders.vectors import rank_within, unit
from bolt_workflow.auditing.corpus import Corpus
from bolt_workflow.auditing.findings import Finding, counted
from bolt_workflow.auditing.labels import SMALLEST_SOUND_CLASS
from bolt_workflow.auditing.repeats import disputed_texts

_MOST_CLASSES = 1000
_MOST_FITTED_ROWS = 16_000
_LEAST_FITTED_A_CLASS = 10
_LANDMARKS = 2048
_ROWS_A_BLOCK = 4096
# Smoother than a classifier's own settings, so that one wrong label cannot sway its neighbours.
_NGRAM_WEIGHT, _SHARPNESS, _RIDGE = 0.25, 2.0, 0.3
_LEAST_MARGIN = 0.25
_MOST_OWN_OUTPUT = 0.05


class Suspect(NamedTuple):
    """A row whose output for the class `likely` is `margin` above that for its own."""

    position: int
    margin: float
    likely: int


def wrong_labels(corpus: Corpus, encoder: AnyEncoder) -> Iterator[Finding]:
    rows, names = _judged_rows(corpus)
    if len(names) < 2:
        return
    ids = {name: index for index, name in enumerate(names)}
    labels = np.array([ids[corpus.classes[row] or ""] for row in rows])
    # The fitted rows come first, and every class is among them.
    order = np.argsort(rank_within(labels) >= _LEAST_FITTED_A_CLASS, kind="stable")
    rows, labels = [rows[position] for position in order], labels[order]

    suspects: dict[int, tuple[float, str]] = {}
    agreed = 0
    for start, outputs in _unseen_outputs([corpus.texts[row] for row in rows], labels, encoder):
        own = labels[start : start + len(outputs)]
        agreed += int((outputs.argmax(axis=1) == own).sum())
        for position, margin, likely in _suspects(outputs, own):
            suspects[corpus.twins[rows[start + position]]] = (margin, names[likely])
    found = [row for row in corpus.filled if corpus.twins[row] in suspects and corpus.labels[row]]
    found.sort(key=lambda row: -suspects[corpus.twins[row]][0])
    yield Finding(
        "wrong-label",
        "note",
        f"{counted(len(found), 'row reads', 'rows read')} like another class, most doubtful first.",
        f"Look at each. This is the opinion of a model that agrees with {agreed / len(rows):.0%} "
        "of the labels.",
        [corpus.case(row, f"reads like '{suspects[corpus.twins[row]][1]}'") for row in found],
    )


def suspects_among(rows: Floats, labels: Ints) -> list[Suspect]:
    """The suspects among a few thousand unit rows of a `Blend`, likeliest first."""
    is_sound = np.bincount(labels) >= SMALLEST_SOUND_CLASS
    if is_sound.sum() < 2:
        return []
    judged = np.flatnonzero(is_sound[labels])
    outputs = _solver(rows[judged], labels[judged]).solve()[1].values
    found = sorted(_suspects(outputs, labels[judged]), key=lambda suspect: -suspect.margin)
    return [suspect._replace(position=int(judged[suspect.position])) for suspect in found]


def _suspects(outputs: Floats, labels: Ints) -> Iterator[Suspect]:
    own = outputs[np.arange(len(outputs)), labels]
    margins = outputs.max(axis=1) - own
    for position in np.flatnonzero((margins >= _LEAST_MARGIN) & (own <= _MOST_OWN_OUTPUT)):
        yield Suspect(int(position), float(margins[position]), int(outputs[position].argmax()))


def _solver(rows: Floats, labels: Ints) -> KernelRidgeSolver:
    one_by_one = list(np.arange(len(rows))[:, None])
    return KernelRidgeSolver(rows, labels, one_by_one, _SHARPNESS, _RIDGE)


def _judged_rows(corpus: Corpus) -> tuple[list[int], list[str]]:
    """One row for each undisputed text of a class large enough to judge, shuffled."""
    disputed = disputed_texts(corpus)
    one_each = {
        corpus.twins[row]: row
        for row in corpus.filled
        if corpus.classes[row] not in (None, corpus.unknown_label)
        and corpus.twins[row] not in disputed
        and any(map(str.isalnum, corpus.texts[row]))
    }
    sizes = Counter(corpus.classes[row] or "" for row in one_each.values())
    names = {name for name, n in sizes.most_common(_MOST_CLASSES) if n >= SMALLEST_SOUND_CLASS}
    rows = [row for row in one_each.values() if corpus.classes[row] in names]
    return [rows[at] for at in content_order([corpus.texts[row] for row in rows])], sorted(names)


def _unseen_outputs(
    texts: Sequence[str], labels: Ints, encoder: AnyEncoder
) -> Iterator[tuple[int, Floats]]:
    """Blocks of class outputs, with where each starts. Fitted rows are left out one by one."""
    fitted = texts[:_MOST_FITTED_ROWS]
    preparation = learn_to_read(fitted, labels[: len(fitted)], encoder, ReadingSettings())
    features = featurise(fitted, encoder, preparation)
    centre = unit(features.vectors).mean(axis=0)
    blend = Blend(centre, NgramWeights.fit(features.ngrams), _NGRAM_WEIGHT)
    solver = _solver(blend(features), labels[: len(fitted)])
    is_small = len(fitted) <= 2 * _LANDMARKS
    model, outputs = solver.solve() if is_small else solver.solve_with(np.arange(_LANDMARKS))
    yield 0, outputs.values
    with progress("Checking labels", len(texts) - len(fitted)) as advance:
        for start in range(len(fitted), len(texts), _ROWS_A_BLOCK):
            block = texts[start : start + _ROWS_A_BLOCK]
            yield start, model(blend(featurise(block, encoder, preparation)))
            advance(len(block))
