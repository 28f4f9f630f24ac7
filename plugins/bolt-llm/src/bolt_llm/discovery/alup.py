"""ALUP: an LLM labels each cluster's most uncertain row, and the label spreads from there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import entropy
from torch import Tensor, nn

from bolt_core import NONE, Labelled
from bolt_core.arrays import Floats, Ints
from bolt_encoders.neighbours import nearest, nearest_others
from bolt_encoders.training.loop import Stage
from bolt_gcd.metrics import accuracy, adjusted_rand_index, normalised_mutual_information
from bolt_gcd.published.batching import Pair, even_batches
from bolt_gcd.published.clustering import Clustering, squared_distances
from bolt_gcd.published.contrast import random_neighbours
from bolt_gcd.published.discovery import Discovery, Memory
from bolt_llm.chat.messages import Prompt
from bolt_llm.discovery.guided_method import GuidedMethod, neighbour_contrast, student_t
from bolt_llm.discovery.options import GuidedSettings
from bolt_llm.discovery.prompts import category_prompt, worked_example
from bolt_llm.discovery.transcript import Question

_REACH, _KERNEL_SCALE = 25, 0.1
_EXAMPLE_OPTIONS = 3


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """`shares` covers every row, and the rest only `rows`, the unlabelled ones, in order."""

    rows: Ints
    shares: Floats
    near: Ints
    similarity: Floats

    @classmethod
    def of(cls, features: Floats, centres: Floats, rows: Ints) -> Self:
        points = features[rows]
        # With one more column, the greatest inner product is the least distance.
        halves = (points**2).sum(axis=1, keepdims=True) / 2
        queries, keys = np.hstack([points, np.ones_like(halves)]), np.hstack([points, -halves])
        near, products = nearest(queries, keys, _REACH + 1)
        # The first on each list is the row itself.
        similarity = np.exp(-_KERNEL_SCALE * 2 * (halves - products[:, 1:]))
        return cls(rows, student_t(features, centres), rows[near[:, 1:]], similarity)

    def most_uncertain(self, clusters: Ints) -> Ints:
        """In each cluster, the row of highest entropy once its neighbours' is added."""
        own = entropy(self.shares, axis=1)
        borrowed = (self.similarity * own[self.near]).sum(axis=1) / max(self.near.shape[1], 1)
        ranked = self.rows[np.argsort(-own[self.rows] - borrowed, kind="stable")]
        return ranked[np.unique(clusters[ranked], return_index=True)[1]]

    def followers(self, row: int, label: int) -> Ints:
        """The row's neighbours for which its similarity tips the balance to `label`."""
        # A replayed row may already have a label here, and then it has no list.
        place = self.rows == row
        near = self.near[place].ravel()
        votes = self.shares[near]
        votes[:, label] += self.similarity[place].ravel()
        tipped: Ints = near[votes.argmax(axis=1) == label]
        return tipped


def category_questions(
    rows: Ints, features: Floats, found: Clustering, options: int
) -> list[Question]:
    """Each row against the most central row of each of its nearest clusters, nearest first."""
    distances = squared_distances(features, found.centres)
    offered = distances.argmin(axis=0)[np.argsort(distances[rows], axis=1)[:, :options]]
    return [Question(int(r), tuple(o)) for r, o in zip(rows, offered.tolist(), strict=True)]


def worked_examples(train: Labelled, rng: np.random.Generator) -> str:
    """One match between two abstentions, all from labelled rows."""

    def texts_of(label: int) -> list[str]:
        return [train.texts[row] for row in rng.permutation(np.flatnonzero(train.labels == label))]

    def example(has_match: bool) -> str:
        own, *others = rng.permutation(np.unique(train.labels))[: _EXAMPLE_OPTIONS + 1]
        classmates, options = texts_of(own), [texts_of(label)[0] for label in others]
        match = int(rng.integers(len(options))) if has_match else None
        if match is not None:
            options[match] = classmates[-1]
        return worked_example(classmates[0], options, match)

    return "\n\n".join(map(example, (False, True, False)))


class Alup(GuidedMethod[GuidedSettings]):
    def learn(self, run: Discovery, projection: nn.Module) -> None:
        settings, texts, labels = self.settings, run.texts, run.labels.copy()
        options = max(run.count // 2, 2)
        self.adviser.plan(self.rounds * run.count, options)
        examples = worked_examples(run.data.train, np.random.default_rng(self.seed))
        head = self.contrast_head()
        self._contrast(run, head, "neighbours", labels, lambda features: np.arange(len(texts)))
        centres = run.cluster(run.features()).centres

        def prompt_for(question: Question) -> Prompt:
            offered = [texts[row] for row in question.options]
            return category_prompt(settings.llm_topic, examples, texts[question.row], offered)

        def label_more(features: Floats) -> Ints:
            found = run.cluster(features, earlier=centres)
            centres[:] = found.centres
            doubt = Uncertainty.of(features, centres, np.flatnonzero(labels == NONE))
            rows = doubt.most_uncertain(found.clusters)
            questions = category_questions(rows, features, found, options)
            answers = self.adviser.consult(questions, prompt_for)
            for row, match in answers:
                labels[doubt.followers(row, found.clusters[match])] = found.clusters[match]
            for row, match in answers:
                labels[row] = found.clusters[match]
            return np.flatnonzero(labels != NONE)

        kept = (centres, *self.adviser.transcript.arrays)
        self._contrast(run, head, "clusters", labels, label_more, *kept)
        self.details["labelled-rows"] = int((labels != NONE).sum())

    def _contrast(
        self,
        run: Discovery,
        head: nn.Module,
        name: str,
        labels: Ints,
        choose_rows: Callable[[Floats], Ints],
        *kept: Floats | Ints,
    ) -> None:
        """Contrast with neighbours, among the rows that are chosen anew each round."""
        settings = self.settings
        neighbours = run.neighbour_table(settings.neighbours)

        def refresh(epoch: int) -> None:
            if epoch % settings.round_epochs == 0:
                features = run.features()
                rows = choose_rows(features)
                # As many neighbours among few rows would reach far into other classes.
                reach = max(neighbours.shape[1] * len(rows) // len(labels), 1)
                near = rows[nearest_others(features[rows], reach)[0]]
                neighbours[:] = NONE
                neighbours[rows, : near.shape[1]] = near

        def batches(rng: np.random.Generator) -> list[Pair]:
            rows = np.flatnonzero(neighbours[:, 0] != NONE)
            partners = random_neighbours(neighbours[rows][:, neighbours[rows[0]] != NONE], rng)
            epoch = even_batches(len(rows), settings.batch_size, rng)
            return [(rows[places], partners[places]) for places in epoch]

        def loss(batch: Pair) -> Tensor:
            views = head(run.network(run.views(*batch)))
            return neighbour_contrast(views, batch[0], neighbours, labels)

        run.trainer.train(
            Stage(
                name=name,
                model=nn.ModuleList([run.network, head]),
                plan=self.plan,
                batches=batches,
                loss=loss,
                dev_score=run.dev_clustering(
                    accuracy, adjusted_rand_index, normalised_mutual_information
                ),
                before_epoch=refresh,
                memory=Memory(neighbours, labels, *kept),
            )
        )
