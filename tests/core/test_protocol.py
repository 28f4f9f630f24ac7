import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bolt_core import Access, BoltError, Dataset, Rows, load_dataset
from bolt_core.digest import content_key
from bolt_core.protocol import Protocol, make_split


def rows(part, per_class, classes="abcdefghij"):
    labels = [name for name in classes for _ in range(per_class)]
    return Rows([f"{part} {name} {n}" for n, name in enumerate(labels)], labels)


TOY = Dataset(
    name="toy",
    train=rows("train", 20),
    dev=rows("dev", 10),
    test=rows("test", 3),
    classes="abcdefghij",
)


@pytest.mark.parametrize(
    ("sampling", "fold", "kcr", "known"),
    [
        ("fold5", 0, 0.25, "ab"),  # 2.5 rounds to even
        ("fold5", 4, 0.75, "ijabcdef"),  # and so does 7.5
        ("fold10", 9, 0.5, "jabcd"),
        ("fold5", 1, 0.01, "c"),
    ],
)
def test_folds_are_cyclic_windows(sampling, fold, kcr, known):
    assert "".join(TOY.known_classes(sampling, fold, kcr)) == known


@pytest.mark.parametrize(("per_class", "most"), [(20, 16), (2, 6)])
def test_an_estimate_may_reach_a_class_for_twelve_rows_or_one_new_class(per_class, most):
    dataset = replace(TOY, train=rows("train", per_class))
    assert make_split(dataset, Protocol(0.5, 0.1), ()).training.most_classes == most


@pytest.mark.parametrize(("out_of_scope", "count"), [(None, 10), ("other", 11)])
def test_out_of_scope_rows_count_as_one_class(out_of_scope, count):
    dataset = replace(TOY, out_of_scope=out_of_scope)
    assert make_split(dataset, Protocol(0.5, 1), {Access.CLASS_COUNT}).training.class_count == count


def test_rows_are_labelled_or_unlabelled_and_never_both():
    data = make_split(TOY, Protocol(0.5, 0.1), {Access.UNLABELLED}).training
    assert (len(data.train), len(data.dev), len(data.unlabelled)) == (10, 5, 190)
    assert sorted(data.train.texts + data.unlabelled) == sorted(TOY.train.texts)


@pytest.mark.parametrize(
    "name", ["unlabelled", "label_names", "unknown_dev", "unknown_train", "test_texts"]
)
def test_what_was_not_declared_cannot_be_read(name):
    data = make_split(TOY, Protocol(0.5, 0.5), set()).training
    assert data.granted == {}
    with pytest.raises(BoltError, match="access"):
        getattr(data, name)


def test_full_dev_ignores_the_flags_but_not_the_known_classes():
    assert len(make_split(TOY, Protocol(0.5, 0.1), {Access.FULL_DEV}).training.dev) == 50


def test_scoring_on_dev_hides_the_whole_dev_file():
    split = make_split(TOY, Protocol(0.5, 1.0, split="dev"), {Access.FULL_DEV, Access.UNLABELLED})
    assert sorted(split.texts) == sorted(TOY.dev.texts)
    assert (len(split.training.train), len(split.training.dev)) == (90, 10)
    assert all(
        t.startswith("train") for t in split.training.labelled.texts + split.training.unlabelled
    )


@given(st.integers(0, 1000))
def test_row_order_does_not_betray_hidden_labels(seed):
    def shuffled(part):
        pairs = random.Random(seed).sample(
            list(zip(part.texts, part.labels, strict=True)), len(part)
        )
        return Rows(*zip(*pairs, strict=True))

    other = replace(TOY, train=shuffled(TOY.train), test=shuffled(TOY.test))
    first, second = (make_split(d, Protocol(0.5, 1.0), {Access.UNLABELLED}) for d in (TOY, other))
    assert first.training.unlabelled == second.training.unlabelled
    assert first.texts == second.texts
    assert np.array_equal(np.minimum(first.truth, 5), np.minimum(second.truth, 5))


@given(st.integers(0, 1000), st.sets(st.sampled_from(Access)))
def test_hidden_labels_change_nothing_that_a_method_is_given(seed, access):
    protocol, rng = Protocol(0.5, 0.5), np.random.default_rng(seed)

    class SameFlags(Dataset):
        def flags(self, part, lar):
            return TOY.flags(part, lar)

    def scrambled(part, *groups):
        labels = np.array(part.labels)
        for is_hidden in groups:
            labels[is_hidden] = rng.permutation(labels[is_hidden])
        return Rows(part.texts, labels.tolist())

    def hidden(name):
        # An access reveals at most whether a row is of a known class, so that much is kept.
        part = getattr(TOY, name)
        is_known = np.isin(part.labels, list("abcde"))
        is_shown = TOY.flags(name, protocol.lar) | (name == "dev" and Access.FULL_DEV in access)
        return scrambled(part, ~is_known, is_known & ~is_shown)

    test = scrambled(TOY.test, np.ones(len(TOY.test), dtype=bool))
    other = SameFlags(
        name="toy", train=hidden("train"), dev=hidden("dev"), test=test, classes=TOY.classes
    )
    assert other.train.labels != TOY.train.labels
    first, second = (make_split(each, protocol, access) for each in (TOY, other))
    assert content_key(first.training) == content_key(second.training)
    assert first.texts == second.texts


@pytest.mark.parametrize(("lar", "counts"), [(0.1, (229, 28)), (1.0, (2303, 258))])
def test_banking_matches_the_papers_table(mirror, lar, counts):
    data = make_split(load_dataset("banking"), Protocol(0.25, lar), set()).training
    assert (len(data.train), len(data.dev)) == counts
