"""The one pass over every text of the traffic, a block at a time, and what is kept of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.digest import content_order
from bolt_core.method import AnyMethod
from bolt_core.predictions import NONE
from bolt_core.progress import progress
from bolt_encoders.neighbours import nearest, nearest_others
from bolt_encoders.vectors import unit
from bolt_workflow.discovery.novelty import neighbour_surprisal, surprisal, unknown_score
from bolt_workflow.discovery.traffic import Traffic
from bolt_workflow.examples import Examples
from bolt_workflow.fitted import FittedMethod
from bolt_workflow.shared_features import SharedFeatures

_NEIGHBOURS, _VOTERS = 8, 3
_TEXTS_A_BLOCK = 8192
_MOST_LABELLED = 20_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the labelled rows say about the traffic.

    `label` (`NONE` if rejected) and `classifier_surprisal` are for every text, and the rest for
    the sample.
    """

    label: Ints
    classifier_surprisal: Floats
    neighbour_surprisal: Floats
    class_scores: Floats


@dataclass(frozen=True, eq=False)
class Survey:
    """The sample's unit `vectors` and `neighbours`, and each text's place among them.

    `voters` ties every text to three sampled ones, to which its mean cosine is its `closeness`.
    """

    vectors: Floats
    neighbours: Ints
    voters: Ints
    closeness: Floats
    evidence: Evidence | None


def survey(
    traffic: Traffic,
    examples: Examples,
    shared: SharedFeatures,
    clusterer: AnyMethod,
    classifier: FittedMethod | None,
) -> Survey:
    """Place every text in the clusterer's space, and have the classifier, if any, judge it."""
    sample, total = traffic.sample, len(traffic.texts)
    sampled = traffic.texts_of(sample)
    vectors = unit(shared.embed(clusterer, sampled))
    neighbours, similarities = nearest_others(vectors, _NEIGHBOURS)
    voters, closeness = np.empty((total, _VOTERS), dtype=np.int64), np.empty(total)
    voters[sample] = np.arange(len(sample))[:, None]
    closeness[sample] = similarities[:, :_VOTERS].mean(axis=1)
    label, score = np.full(total, NONE), np.zeros(total, dtype=np.float32)

    others = np.setdiff1d(np.arange(total), sample)
    with progress("Assigning", len(others)) as advance:
        for start in range(0, len(others), _TEXTS_A_BLOCK):
            rows = others[start : start + _TEXTS_A_BLOCK]
            texts = traffic.texts_of(rows)
            block = shared.for_texts(texts)
            found, near = nearest(unit(block.embed(clusterer, texts)), vectors, _VOTERS)
            voters[rows] = found if len(sample) >= _VOTERS else found[:, :1]
            closeness[rows] = near.mean(axis=1)
            if classifier:
                answer = block.predict(classifier.method, texts)
                label[rows], score[rows] = answer.label, unknown_score(answer)
            advance(len(rows))
    evidence = _evidence(traffic, examples, classifier, label, score) if classifier else None
    return Survey(vectors, neighbours, voters, closeness, evidence)


def _evidence(
    traffic: Traffic, examples: Examples, classifier: FittedMethod, label: Ints, score: Floats
) -> Evidence:
    """The evidence, given the classifier's `label` and `score` for texts outside the sample."""
    shared, encoder = classifier.shared, classifier.method.encoder

    def encode(texts: Sequence[str]) -> Floats:
        return shared.of(texts).vectors if shared.maker else encoder.encode(texts)

    sampled, held_out = traffic.texts_of(traffic.sample), classifier.held_out
    answer = classifier.predict(sampled)
    assert held_out is not None and answer.class_scores is not None
    label[traffic.sample], score[traffic.sample] = answer.label, unknown_score(answer)
    known_scores = unknown_score(held_out.prediction)[~held_out.truly_unknown]
    by_classifier = surprisal(score, known_scores).astype(float)
    labelled = examples.rows.take(content_order(examples.rows.texts)[:_MOST_LABELLED])
    by_neighbours = neighbour_surprisal(
        encode(sampled),
        answer.nearest,
        ~answer.is_unknown,
        encode(labelled.texts),
        np.bincount(labelled.labels, minlength=len(examples.classes)),
    )

    # A text that the user labelled keeps its label.
    given = dict(zip(examples.rows.texts, examples.rows.labels, strict=True))
    for row, text in enumerate(traffic.texts):
        if text in given:
            label[row], by_classifier[row] = given[text], -np.inf
    return Evidence(label, by_classifier, by_neighbours, answer.class_scores)
