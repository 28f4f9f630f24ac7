from collections import Counter
from dataclasses import replace

import pytest

from bolt_core import Dataset, load_dataset
from bolt_core.protocol import Protocol, make_split

# Classes, then train, dev and test rows, as their makers publish them.
SIZES = {
    "20ng-paper": (20, 7000, 1000, 2000),
    "thucnews": (14, 7000, 1000, 1421),
    "yahoo": (10, 7000, 1000, 2000),
    "x-topic": (49, 5954, 866, 1767),
    "banking": (77, 9003, 1000, 3080),
    "clinc": (150, 18000, 2250, 2250),
    "stackoverflow": (20, 11996, 1998, 5991),
    "hwu": (64, 7712, 933, 1032),
    "trec": (47, 4849, 532, 490),
    "ecdt": (31, 2099, 200, 770),
    "mcid": (16, 1198, 170, 331),
    "dbpedia": (219, 7000, 1000, 2000),
    "clinc150": (150, 15100, 3100, 5500),
    "rostd": (3, 30521, 5681, 11711),
    "snips": (6, 13084, 700, 700),
}


@pytest.mark.parametrize("name", SIZES)
def test_sizes_folds_and_flags(mirror, name):
    data = load_dataset(name)
    assert (len(data.classes), len(data.train), len(data.dev), len(data.test)) == SIZES[name]
    assert set(data.classes) == set(data.train.labels) - {data.out_of_scope}
    assert data.flags("train", 0.1).mean() == pytest.approx(0.1, abs=0.01)
    for sampling, fold in (("fold5", 4), ("fold10", 9)):
        by_rule = Dataset.known_classes(data, sampling, fold, 0.75)
        assert data.known_classes(sampling, fold, 0.75) == by_rule


@pytest.mark.parametrize(("lar", "rows"), [(0.1, (229, 28)), (1, (2303, 258))])
def test_banking_uses_the_authors_flags(mirror, lar, rows):
    training = make_split(load_dataset("banking"), Protocol(0.25, lar), ()).training
    assert (len(training.train), len(training.dev)) == rows


def test_similarity_folds_are_the_published_ones(mirror):
    (file,) = mirror.glob("CNIC-DSL/*/*/data/mcid/label/imbalance_fold5/part3/*_0.25.list")
    assert (
        load_dataset("mcid").known_classes("similarity", 3, 0.25) == file.read_text().splitlines()
    )


def test_unpublished_ratios_follow_the_rules(mirror):
    data = load_dataset("mcid")
    assert data.known_classes("fold5", 1, 0.125) == data.classes[3:5]
    assert data.flags("train", 0.3).mean() == pytest.approx(0.3, abs=0.01)


def test_20ng_loses_its_leak_and_its_twins(mirror):
    paper, fair = load_dataset("20ng-paper"), load_dataset("20ng")
    assert all(text.startswith("Newsgroup:") for text in paper.test.texts)
    assert fair.test.labels == paper.test.labels
    train, dev, test = (set(part.texts) for part in (fair.train, fair.dev, fair.test))
    assert {text[:5] for text in train | dev | test} == {"From:", "Subje"}
    assert not (train & test or train & dev or dev & test)

    flagged = [t for t, on in zip(paper.dev.texts, paper.flags("dev", 0.1), strict=True) if on]
    kept = [t for t, on in zip(fair.dev.texts, fair.flags("dev", 0.1), strict=True) if on]
    assert len(kept) > 80
    assert all(any(original.endswith(text) for original in flagged) for text in kept)


def test_trec_has_its_real_names(mirror):
    data = load_dataset("trec")
    rows = list(zip(data.train.texts, data.train.labels, strict=True))
    for opening, expected in (("How many", "NUM:count"), ("Who ", "HUM:ind"), ("When", "NUM:date")):
        labels = Counter(label for text, label in rows if text.startswith(opening))
        assert labels.most_common(1)[0][0] == expected
    assert set(data.known_classes("similarity", 0, 0.5)) < set(data.classes)


@pytest.mark.parametrize(
    ("name", "counts"),
    [("clinc150", [100, 100, 1000]), ("rostd", [0, 1500, 3090]), ("snips", [1847, 100, 107])],
)
def test_out_of_scope_rows(mirror, name, counts):
    data = load_dataset(name)
    parts = (data.train, data.dev, data.test)
    assert [part.labels.count(data.out_of_scope) for part in parts] == counts


def test_demo_is_balanced_and_has_no_repeats():
    data = load_dataset("demo")
    for part, size in ((data.train, 28), (data.dev, 6), (data.test, 16)):
        assert Counter(part.labels) == dict.fromkeys(data.classes, size)
    assert len({*data.train.texts, *data.dev.texts, *data.test.texts}) == 600


def test_computed_similarity_folds_are_nested_and_differ():
    data = replace(load_dataset("demo"), fold_encoder="tfidf")
    folds = [data.known_classes("similarity", fold, 0.25) for fold in range(5)]
    assert [fold[0] for fold in folds] == data.classes[:10:2]
    assert data.known_classes("similarity", 2, 0.5)[:3] == folds[2]
