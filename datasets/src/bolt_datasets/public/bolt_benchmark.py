"""The BOLT paper's twelve datasets, with its authors' folds and label flags.

Chuan Qin, Xi Chen, Jinpeng Li and Hengshu Zhu prepared these datasets for *BOLT: Benchmarking
Open-World Learning for Text Classification*. They are downloaded from the authors' repository,
`CNIC-DSL/BOLT`.

At the known-class ratios 0.25, 0.5 and 0.75, and the labelled ratios 0.1, 0.5 and 1, the authors'
own files choose the known classes and the labelled rows. Their `similarity` folds hold classes with
similar names. Their choices of labelled rows are not nested, so a row that is labelled at 0.1 may
be unlabelled at 0.5. Other ratios follow the same rules as any dataset.

| Dataset | Train, dev and test rows | Dataset | Train, dev and test rows |
| --- | --- | --- | --- |
| `20ng` | 6,430 / 943 / 2,000 | `mcid` | 1,198 / 170 / 331 |
| `20ng-paper`, `dbpedia`, `yahoo` | 7,000 / 1,000 / 2,000 | `ecdt` | 2,099 / 200 / 770 |
| `banking` | 9,003 / 1,000 / 3,080 | `thucnews` | 7,000 / 1,000 / 1,421 |
| `clinc` | 18,000 / 2,250 / 2,250 | `trec` | 4,849 / 532 / 490 |
| `stackoverflow` | 11,996 / 1,998 / 5,991 | `x-topic` | 5,954 / 866 / 1,767 |
| `hwu` | 7,712 / 933 / 1,032 | | |

- `20ng-paper` is as published. Each text starts with its label, and 388 test texts are also in
  train, so use it only to compare with the paper.
- `20ng` drops the label and the document id from the start of each text. It then drops from train
  every text that is in dev or test, and from dev every text that is in test. The posts hold real
  names and email addresses.
- `trec` has its real label names, which are reconstructed from TREC's two label lists, because 44
  of the 47 published names are wrong. `other` and `desc` each span several coarse types, so they
  have no prefix.
- `x-topic` is as published. Thirty of its labels are Spanish, Japanese or Greek names of its 19
  topics, so an "unknown" class can be a known one in another language. Eight English names appear
  to be wrong.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from bolt_core.arrays import Flags
from bolt_core.dataset import Rows
from bolt_datasets.folds import FoldedDataset
from bolt_datasets.public.catalogue import BOLT_DATASETS, BOLT_ROOT
from bolt_datasets.public.download import checksums, fetch_rows, fetch_text
from bolt_datasets.public.repairs import TREC_NAMES, unseen_rows, without_newsgroup_header

_FOLD_FOLDERS = {"fold5": "fold5", "fold10": "fold10", "similarity": "imbalance_fold5"}


@dataclass(frozen=True, kw_only=True)
class BenchmarkDataset(FoldedDataset):
    """Reads the published file for a ratio that has one, and follows the same rules otherwise.

    `renamed` maps stored labels to ours. `kept` says which stored rows of a part remain.
    """

    root: str
    renamed: Mapping[str, str] = field(default_factory=dict)
    kept: Mapping[str, Sequence[int]] = field(default_factory=dict)

    def known_classes(self, sampling: str, fold: int, kcr: float) -> Sequence[str]:
        path = f"{self.root}/label/{_FOLD_FOLDERS[sampling]}/part{fold}/label_known_{kcr}.list"
        if path not in checksums():
            return super().known_classes(sampling, fold, kcr)
        return _read_labels(path, self.renamed)

    def flags(self, part: Literal["train", "dev"], lar: float) -> Flags:
        path = f"{self.root}/labeled_data/{float(lar)}/{part}.tsv"
        if path not in checksums():
            return super().flags(part, lar)
        flagged = np.array([flag == "True" for _, flag in fetch_rows(path)[1:]])
        return flagged[list(self.kept[part])] if part in self.kept else flagged


def load(name: str) -> BenchmarkDataset:
    entry = BOLT_DATASETS[name]
    root = f"{BOLT_ROOT}/{entry.folder}"
    renamed = TREC_NAMES if name == "trec" else {}

    def read(part: str) -> Rows:
        texts, labels = zip(*fetch_rows(f"{root}/origin_data/{part}.tsv")[1:], strict=True)
        return Rows(texts, tuple(renamed.get(label, label) for label in labels))

    dataset = BenchmarkDataset(
        name=name,
        train=read("train"),
        dev=read("dev"),
        test=read("test"),
        classes=_read_labels(f"{root}/label/label.list", renamed),
        language=entry.language,
        root=root,
        renamed=renamed,
    )
    return _without_leaks(dataset) if name == "20ng" else dataset


def _read_labels(path: str, renamed: Mapping[str, str]) -> list[str]:
    return [renamed.get(label, label) for label in fetch_text(path).splitlines()]


def _without_leaks(dataset: BenchmarkDataset) -> BenchmarkDataset:
    train, dev, test = map(without_newsgroup_header, (dataset.train, dataset.dev, dataset.test))
    kept = {"train": unseen_rows(train, dev, test), "dev": unseen_rows(dev, test)}
    return replace(
        dataset,
        train=_take(train, kept["train"]),
        dev=_take(dev, kept["dev"]),
        test=test,
        kept=kept,
    )


def _take(rows: Rows, positions: Sequence[int]) -> Rows:
    return Rows([rows.texts[row] for row in positions], [rows.labels[row] for row in positions])
