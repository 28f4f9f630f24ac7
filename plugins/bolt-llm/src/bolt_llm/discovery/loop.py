"""LOOP: rows are contrasted with a neighbour, and for doubtful rows an LLM picks which."""

import numpy as np
from scipy.stats import entropy
from torch import Tensor, nn
from torch.nn import functional

from bolt_core import NONE
from bolt_core.arrays import Floats, Ints
from bolt_encoders.neighbours import nearest_others
from bolt_encoders.training.loop import Stage
from bolt_gcd.metrics import normalised_mutual_information
from bolt_gcd.published.batching import paired_batches
from bolt_gcd.published.clustering import Clustering
from bolt_gcd.published.contrast import random_neighbours
from bolt_gcd.published.discovery import Discovery, Memory
from bolt_llm.chat.messages import Prompt
from bolt_llm.discovery.guided_method import GuidedMethod, neighbour_contrast, student_t
from bolt_llm.discovery.options import LoopSettings
from bolt_llm.discovery.prompts import partner_prompt
from bolt_llm.discovery.transcript import Question

_LABELS_WEIGHT = 0.5


def doubtful_rows(features: Floats, found: Clustering, neighbours: Ints, shortlist: int) -> Ints:
    """Rows among the first both by entropy and by neighbours in other clusters, worst first."""
    shares = student_t(features, found.centres)
    by_entropy = np.argsort(-entropy(shares**2 / shares.sum(axis=0), axis=1), kind="stable")
    strangers = (found.clusters[neighbours] != found.clusters[:, None]).sum(axis=1)
    by_strangers = np.argsort(-strangers, kind="stable")
    return by_entropy[:shortlist][np.isin(by_entropy[:shortlist], by_strangers[:shortlist])]


def partner_questions(
    rows: Ints, clusters: Ints, neighbours: Ints, rng: np.random.Generator
) -> list[Question]:
    """For each row, a neighbour from each of two clusters: its own, and the next on its list."""
    questions = []
    for row in rows.tolist():
        theirs = clusters[neighbours[row]]
        rivals = [
            cluster for cluster in dict.fromkeys([clusters[row], *theirs]) if cluster in theirs
        ]
        if len(rivals) > 1:
            drawn = (rng.choice(neighbours[row][theirs == cluster]) for cluster in rivals[:2])
            questions.append(Question(row, tuple(map(int, drawn))))
    return questions


class Loop(GuidedMethod[LoopSettings]):
    def learn(self, run: Discovery, projection: nn.Module) -> None:
        settings, texts = self.settings, run.texts
        self.adviser.plan(self.rounds * min(settings.shortlist, len(texts)), options=2)
        head = self.contrast_head()
        neighbours = run.neighbour_table(settings.neighbours)
        chosen = np.full(len(texts), NONE)

        def prompt_for(question: Question) -> Prompt:
            options = [texts[row] for row in question.options]
            return partner_prompt(settings.llm_topic, texts[question.row], options)

        def refresh(epoch: int) -> None:
            if epoch % settings.round_epochs:
                return
            features, rng = run.features(), np.random.default_rng([self.seed, epoch])
            found = run.kmeans(features)
            neighbours[:] = nearest_others(features, settings.neighbours)[0]
            rows = doubtful_rows(features, found, neighbours, settings.shortlist)
            questions = partner_questions(rows, found.clusters, neighbours, rng)
            chosen[:] = NONE
            for row, partner in self.adviser.consult(questions, prompt_for):
                chosen[row] = partner

        def batches(rng: np.random.Generator) -> list[tuple[Ints, Ints, Ints]]:
            partners = np.where(chosen == NONE, random_neighbours(neighbours, rng), chosen)
            epoch = paired_batches(len(texts), len(run.data.train), settings.batch_size)(rng)
            return [(rows, partners[rows], labelled) for rows, labelled in epoch]

        def loss(batch: tuple[Ints, Ints, Ints]) -> Tensor:
            rows, partners, labelled = batch
            of_labelled, views = run.with_views(labelled, np.concatenate([rows, partners]))
            on_labels = functional.cross_entropy(
                run.classifier(of_labelled), run.tensor(run.labels[labelled])
            )
            contrast = neighbour_contrast(head(views), rows, neighbours, run.labels)
            return contrast + _LABELS_WEIGHT * on_labels

        run.trainer.train(
            Stage(
                name="clusters",
                model=nn.ModuleList([run.network, run.classifier, head]),
                plan=self.plan,
                batches=batches,
                loss=loss,
                dev_score=run.dev_clustering(normalised_mutual_information),
                before_epoch=refresh,
                memory=Memory(neighbours, chosen, *self.adviser.transcript.arrays),
            )
        )
