"""Chooses the texts whose labels would teach a model most.

A quick classifier is fitted again after each answer, on at most 1,500 labelled rows. A text is
worth a question if that model doubts it, above all if it may be of a class with few labels. It is
worth more if it lies nearer to other such texts than any labelled one does, which is the greedy
gain of facility location. Until there are 15 labels, only that second part counts, so the first
questions are the centres of the largest clusters.

Every fifth text is drawn at random. Only those are used for the page's accuracy curve, because the
others were chosen for being hard. All come from a sample of 20,000 distinct texts.
"""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from bolt_core.arrays import Floats
from bolt_datasets.cells import text_key
from bolt_workflow.label_columns import Reason
from bolt_workflow.labelling.learner import Belief
from bolt_workflow.labelling.sheet import Entry
from bolt_workflow.labelling.space import TextSpace, kernel

# Only texts that are drawn at random can measure the model.
_RANDOM_EVERY = 5
_LEAST_LABELS_TO_DOUBT = 15
_POWER_OF_DOUBT, _POWER_OF_COVERAGE = 0.6, 0.5
_SHARE_UNFAMILIAR = 0.25
_TINY = 1e-6


class Chooser:
    def __init__(self, space: TextSpace, seed: int) -> None:
        self._space = space
        self.row_of = {text_key(text): row for row, text in enumerate(space.texts)}
        self._lots = np.random.default_rng(seed).random(len(space.texts))

    def questions(self, entries: Sequence[Entry], belief: Belief) -> Iterator[Entry]:
        """The texts to ask about after `entries`. Each is chosen to differ from those before it."""
        space, closest, worth = self._space, belief.closest.copy(), _worth(belief)
        is_open = np.ones(len(space.texts), dtype=bool)
        is_open[[self.row_of[entry.key] for entry in entries if entry.key in self.row_of]] = False
        for number in count(1 + sum(entry.reason != "given" for entry in entries)):
            if not is_open.any():
                return
            is_random = number % _RANDOM_EVERY == 0
            if is_random:
                scores = self._lots
            else:
                gains = (space.likeness - closest[space.neighbours]).clip(min=0)
                coverage = (gains * worth[space.neighbours]).sum(axis=1)
                scores = worth * (coverage + _TINY) ** _POWER_OF_COVERAGE
            row = int(np.where(is_open, scores, -1).argmax())
            reason = "random" if is_random else _reason(belief, row)
            likeliest = self.ranking(space.texts[row], belief)
            yield Entry(space.texts[row], suggestion=next(iter(likeliest), ""), reason=reason)
            is_open[row] = False
            np.maximum(closest, kernel(space.inbox[[row]], space.inbox)[0], out=closest)

    def ranking(self, text: str, belief: Belief) -> list[str]:
        """The classes, with the likeliest for a text of the inbox first."""
        classes, row = belief.lesson.classes, self.row_of.get(text_key(text))
        return classes if row is None else [classes[at] for at in np.argsort(-belief.chances[row])]


def _can_doubt(belief: Belief) -> bool:
    return len(belief.lesson.labels) >= _LEAST_LABELS_TO_DOUBT and len(belief.lesson.classes) > 1


def _worth(belief: Belief) -> Floats:
    """How close each text's two best chances are, times the expected rarity of its class."""
    if not _can_doubt(belief):
        return np.ones_like(belief.closest)
    second, first = np.partition(belief.chances, -2, axis=1)[:, -2:].T
    rarity = belief.chances @ (1 / np.bincount(belief.lesson.labels)).astype(np.float32)
    worth: Floats = (1 - (first - second) + _TINY) ** _POWER_OF_DOUBT * rarity
    return worth


def _reason(belief: Belief, row: int) -> Reason:
    is_far = belief.closest[row] <= np.quantile(belief.closest, _SHARE_UNFAMILIAR)
    if is_far or not _can_doubt(belief):
        return "unfamiliar"
    sizes = np.bincount(belief.lesson.labels)
    return "rare" if sizes[belief.chances[row].argmax()] < np.median(sizes) else "doubtful"
