"""What the labelled rows say about each text of the traffic."""

from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Floats, Ints
from bolt_core.building import method_spec
from bolt_core.digest import content_order
from bolt_core.encoder import AnyEncoder
from bolt_core.predictions import NONE
from bolt_core.progress import progress
from bolt_workflow.discovery.novelty import gap_surprise, strangeness, surprise
from bolt_workflow.discovery.traffic import Traffic, blocks
from bolt_workflow.examples import Examples
from bolt_workflow.fitting import DEFAULT_METHOD, fit_method

_MOST_LABELLED = 20_000


@dataclass(frozen=True, eq=False)
class Familiarity:
    """`label` (`NONE` if rejected) and `doubt` are for every text; the rest for the sample."""

    label: Ints
    doubt: Floats
    gap: Floats
    class_scores: Floats


def compare_with_known(
    traffic: Traffic, examples: Examples, encoder: AnyEncoder, seed: int
) -> Familiarity:
    gate = fit_method(method_spec(DEFAULT_METHOD), examples, encoder.language, encoder, seed=seed)
    held_out = gate.held_out  # type: ignore[attr-defined]
    known_scores = strangeness(held_out.prediction)[~held_out.truly_unknown]
    every = np.arange(len(traffic.texts))
    label, doubt, of_sample = np.empty_like(every), np.empty(len(every)), []
    with progress("Comparing with the known classes", len(every)) as advance:
        for rows in blocks(every):
            answer = gate.predict(traffic.texts_of(rows))
            label[rows], doubt[rows] = answer.label, surprise(strangeness(answer), known_scores)
            of_sample.append(answer.class_scores[np.isin(rows, traffic.sample)])
            advance(len(rows))

    class_scores = np.vstack(of_sample)
    labelled = examples.rows.take(content_order(examples.rows.texts)[:_MOST_LABELLED])
    gap = gap_surprise(
        encoder.encode(traffic.texts_of(traffic.sample)),
        class_scores.argmax(axis=1),
        label[traffic.sample] != NONE,
        encoder.encode(labelled.texts),
        np.bincount(labelled.labels, minlength=len(examples.classes)),
    )

    # A text that the user labelled keeps its label.
    given = dict(zip(examples.rows.texts, examples.rows.labels, strict=True))
    for row, text in enumerate(traffic.texts):
        if text in given:
            label[row], doubt[row] = given[text], -np.inf
    return Familiarity(label, doubt, gap, class_scores)
