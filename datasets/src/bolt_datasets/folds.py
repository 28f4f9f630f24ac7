"""Folds for datasets that come without any."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.building import create_encoder
from bolt_core.dataset import Dataset, known_count
from bolt_core.digest import content_order

_TEXTS_PER_CLASS = 20


@dataclass(frozen=True, kw_only=True)
class FoldedDataset(Dataset):
    """A `Dataset` that also has folds of similar classes, for `--sampling similarity`.

    Such a fold holds the first class of the same `fold5` fold, and the classes whose texts are
    closest to it.

    Args:
        fold_encoder: The encoder that compares the classes. It does not depend on the method's
            encoder, so that all methods get the same folds.

    Example:
        >>> from bolt_datasets import FoldedDataset
        >>> from bolt_core import Rows
        >>> rows = Rows(["late parcel", "my bill", "lost parcel"], ["late", "bill", "lost"])
        >>> parts = {"train": rows, "dev": rows, "test": rows, "classes": rows.labels}
        >>> shop = FoldedDataset(name="shop", fold_encoder="tfidf", **parts)
        >>> shop.known_classes("similarity", fold=0, kcr=0.6)
        ['late', 'lost']
    """

    fold_encoder: str = "auto"

    def known_classes(self, sampling: str, fold: int, kcr: float) -> Sequence[str]:
        if sampling != "similarity":
            return super().known_classes(sampling, fold, kcr)
        names, centres = self._centres
        first = next(name for name in super().known_classes("fold5", fold, 1.0) if name in names)
        closest = np.argsort(-centres @ centres[names.index(first)], kind="stable")
        return [names[index] for index in closest[: known_count(len(self.classes), kcr)]]

    @cached_property
    def _centres(self) -> tuple[list[str], Floats]:
        """The classes that have training rows, and the direction of each one's texts."""
        samples = defaultdict(list)
        for row in content_order(self.train.texts):
            samples[self.train.labels[row]].append(self.train.texts[row])
        names = [name for name in self.classes if name in samples]
        groups = [samples[name][:_TEXTS_PER_CLASS] for name in names]
        texts = [text for group in groups for text in group]
        encoder = create_encoder(self.fold_encoder, language=self.language)
        encoder.fit(texts)
        starts = np.cumsum([0, *map(len, groups[:-1])])
        sums = np.add.reduceat(encoder.encode(texts), starts)
        return names, sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)


def shuffled_classes(labels: Iterable[str], out_of_scope: str | None = None) -> list[str]:
    """The classes in a random order that is the same on every machine and for any row order."""
    names = list(set(labels) - {out_of_scope})
    return [names[index] for index in content_order(names)]
