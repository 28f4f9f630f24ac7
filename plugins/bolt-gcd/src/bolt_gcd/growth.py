"""Grows clusters to hold their whole topics, by a regression that learns them from each other."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.fold_ridge import FoldRidge
from bolt_encoders.vectors import membership

_TEMPERATURE = 0.07
# Outputs are divided by this power of a class's size, against that of a tenth of the rows.
_SIZE_POWER, _USUAL_SHARE = 0.2, 0.1


@dataclass(frozen=True, eq=False)
class Growth:
    """Each row's `chances` of the known classes and then of the new clusters.

    The first rows have `labels`. Such a row teaches its own class with the weight `own_weight`,
    and counts against a new cluster that claims it with the weight `against`. A row's `lean` and
    the `bias` are added to its outputs for the new clusters.
    """

    ridge: FoldRidge
    labels: Ints
    chances: Floats
    own_weight: float = 1
    against: float = 0
    lean: Floats | float = 0
    bias: float = 0

    @property
    def n_known(self) -> int:
        return int(self.labels.max(initial=-1)) + 1

    @property
    def n_new(self) -> int:
        return int(self.chances.shape[1]) - self.n_known

    @property
    def choice(self) -> Ints:
        """Each row's likeliest class or cluster. A labelled row may be in a new cluster."""
        return np.asarray(self.chances.argmax(axis=1))

    def members(self) -> csr_array:
        """A row for each new cluster, with a 1 for each row whose `choice` it is."""
        return membership(self.choice, self.chances.shape[1])[self.n_known :]

    def sizes(self) -> tuple[Floats, Floats]:
        """How many labelled rows and how many unlabelled ones each new cluster has."""
        members, labelled = self.members(), len(self.labels)
        return members[:, :labelled].sum(axis=1), members[:, labelled:].sum(axis=1)

    def targets(self) -> Floats:
        labelled, known = len(self.labels), self.n_known
        targets = self.chances.astype(np.float32)
        targets[:labelled, :known] = self.own_weight * np.eye(known)[self.labels]
        targets[:labelled, known:] *= -self.against
        targets /= (np.abs(targets).mean(axis=0) / _USUAL_SHARE + 1e-3) ** _SIZE_POWER
        targets[:, known:] += self.lean
        return targets

    def outputs(self) -> Floats:
        """Each row's outputs by a regression that has learned all the other rows."""
        outputs = self.ridge.leave_one_out(self.targets())
        outputs[:, self.n_known :] += self.bias
        return outputs

    def grown(self) -> Self:
        return replace(self, chances=softmax(self.outputs() / _TEMPERATURE, axis=1))

    def keeping(self, is_kept: Flags) -> Self:
        """Only these new clusters. The rows of the others then teach little, until `settled`."""
        columns = np.r_[np.ones(self.n_known, dtype=bool), is_kept]
        return replace(self, chances=self.chances[:, columns] + 1e-30)

    def settled(self) -> Self:
        """Give the rows of the clusters that were dropped to their next choices."""
        return replace(self, chances=self.chances / self.chances.sum(axis=1, keepdims=True))

    def confusions(self) -> Floats:
        """For two classes or clusters, how much output the rows of each get for the other."""
        members = np.eye(self.chances.shape[1], dtype=np.float32)[self.choice]
        members[: len(self.labels)] = np.eye(members.shape[1], dtype=np.float32)[self.labels]
        between = members.T @ self.ridge.leave_one_out(members)
        symmetric: Floats = (between + between.T) / 2
        return symmetric

    def merged(self, above: float, most: int) -> Self:
        """Join the new clusters whose `overlaps` are `above` a limit.

        While there are more than `most`, the closest are joined in any case.
        """
        confusions = self.confusions()
        owner = np.arange(len(confusions))
        is_free = owner >= self.n_known
        for count in range(self.n_new, 1, -1):
            pairs = np.where(np.triu(np.outer(is_free, is_free), 1), overlaps(confusions), -np.inf)
            kept, gone = divmod(int(pairs.argmax()), len(pairs))
            if count <= most and pairs[kept, gone] <= above:
                break
            is_free[gone] = False
            confusions[kept] += confusions[gone]
            confusions[:, kept] += confusions[:, gone]
            owner[owner == gone] = kept
        joining = (owner[:, None] == np.unique(owner)).astype(np.float32)
        return replace(self, chances=self.chances @ joining)


def overlaps(confusions: Floats) -> Floats:
    """Confusions on a scale from about 0, for distinct topics, to 1, for two halves of one."""
    own = np.sqrt(confusions.diagonal().clip(min=1))
    scaled: Floats = confusions / own / own[:, None]
    return scaled
