"""The BED study's three datasets, which come with rows that belong to no class.

Louis Owen, Biddwan Ahmed and Abhay Kumar used `clinc150`, `rostd` and `snips` in *BED:
Bi-Encoder-Based Detectors for Out-of-Distribution Detection*. They are downloaded from
`yellowmessenger/ood-detection`. Each has rows that belong to no class, which are called out of
scope, so an OSTC run keeps every class known by default. A method sees the out-of-scope training
rows only with `unknown-train` or `unlabelled` access.

| Dataset | Train, dev and test rows | Of which out of scope |
| --- | --- | --- |
| `clinc150` | 15,100 / 3,100 / 5,500 | 100 / 100 / 1,000 |
| `rostd` | 30,521 / 5,681 / 11,711 | 0 / 1,500 / 3,090 |
| `snips` | 13,084 / 700 / 700 | 1,847 / 100 / 107 |

- `clinc150` and `clinc` split the same texts differently, so do not train on one and test on the
  other.
- `rostd` has no out-of-scope training rows, because BED's optional ones are the very rows of its
  dev and test files. 2,283 of its test texts are also in train.
- `snips` is BED's split `75_0`, in which `SearchCreativeWork` is out of scope.
"""

import json
from collections.abc import Callable

from bolt_core.dataset import Rows
from bolt_datasets.folds import FoldedDataset, shuffled_classes
from bolt_datasets.public.catalogue import BED_DATASETS, BED_ROOT
from bolt_datasets.public.download import fetch_rows, fetch_text

# Train, dev and test, each as rows that start with a text and its label.
_Parts = list[list[list[str]]]


def load(name: str) -> FoldedDataset:
    read, out_of_scope = _READERS[name]
    train, dev, test = (
        Rows([row[0] for row in rows], [row[1] for row in rows])
        for rows in read(f"{BED_ROOT}/{BED_DATASETS[name].folder}")
    )
    return FoldedDataset(
        name=name,
        train=train,
        dev=dev,
        test=test,
        classes=shuffled_classes(train.labels, out_of_scope),
        out_of_scope=out_of_scope,
    )


def _clinc150(root: str) -> _Parts:
    parts = json.loads(fetch_text(f"{root}/data_full.json"))
    return [parts[part] + parts[f"oos_{part}"] for part in ("train", "val", "test")]


def _rostd(root: str) -> _Parts:
    # OODrelease.tsv is left out: it holds exactly the out-of-scope rows of dev and test.
    return [
        [[text, label] for label, _, text, _ in fetch_rows(f"{root}/{part}.tsv")]
        for part in ("OODRemovedtrain", "eval", "test")
    ]


def _snips(root: str) -> _Parts:
    return [fetch_rows(f"{root}/snips_{part}_75_0.csv")[1:] for part in ("train", "val", "test")]


_READERS: dict[str, tuple[Callable[[str], _Parts], str]] = {
    "clinc150": (_clinc150, "oos"),
    "rostd": (_rostd, "outOfDomain"),
    "snips": (_snips, "SearchCreativeWork"),
}
