from collections import Counter
from dataclasses import replace

import pytest

from bolt_core import BoltError, load_dataset
from bolt_datasets import table_writer


def save(path, rows):
    with table_writer(path) as writer:
        writer.write({"text": [row[0] for row in rows], "label": [row[1] for row in rows]})
    return path


def numbered(label, count, words="the message"):
    return [(f"{words} {label} {number}", label) for number in range(count)]


def test_one_file_is_split_by_class(tmp_path):
    rows = numbered("a", 20) + numbered("b", 3) + numbered("c", 2) + numbered("d", 1)
    data = load_dataset(save(tmp_path / "all.csv", [*rows, ("no label", None), ("", "a")]))
    assert Counter(data.train.labels) == {"a": 14, "b": 1, "c": 1, "d": 1}
    assert Counter(data.dev.labels) == {"a": 2, "b": 1}
    assert Counter(data.test.labels) == {"a": 4, "b": 1, "c": 1}
    assert (data.unlabelled, data.language) == (["no label"], "en")

    reordered = load_dataset(save(tmp_path / "reversed.jsonl", rows[::-1]))
    assert set(reordered.test.texts) == set(data.test.texts)
    assert reordered.classes == data.classes


def test_copies_of_a_text_stay_in_one_part(tmp_path):
    rows = numbered("a", 10) + numbered("b", 10)
    copies = [(text.upper(), label) for text, label in rows] + [(text, None) for text, _ in rows]
    data = load_dataset(save(tmp_path / "all.csv", rows + copies))
    for part in (data.train, data.dev, data.test):
        assert set(Counter(map(str.lower, part.texts)).values()) == {2}
    assert set(data.unlabelled) == set(map(str.lower, data.train.texts))


def test_a_folder_keeps_its_parts_and_gets_the_missing_one(tmp_path):
    save(tmp_path / "Train.csv", numbered("a", 10) + numbered("b", 10))
    save(tmp_path / "test.jsonl", [("late", "a"), ("new", "c"), ("odd", "other")])
    data = load_dataset(tmp_path, unknown_label="other")
    assert (len(data.train), len(data.dev), data.test.texts) == (18, 2, ("late", "new", "odd"))
    assert (sorted(data.classes), data.out_of_scope) == (["a", "b", "c"], "other")


def test_similarity_folds_group_classes_that_share_words(tmp_path):
    topics = {"a": "card payment", "b": "card payment", "c": "sunny weather", "d": "sunny weather"}
    rows = [row for label, words in topics.items() for row in numbered(label, 6, words)]
    data = replace(load_dataset(save(tmp_path / "all.csv", rows)), fold_encoder="tfidf")
    folds = {frozenset(data.known_classes("similarity", fold, 0.5)) for fold in range(5)}
    assert folds == {frozenset("ab"), frozenset("cd")}


def test_unusable_data_is_explained(tmp_path):
    one_class = save(tmp_path / "one.csv", numbered("other", 5))
    with pytest.raises(BoltError, match="only the label 'other'"):
        load_dataset(one_class)
    with pytest.raises(BoltError, match="Did you mean 'other'"):
        load_dataset(one_class, unknown_label="Other")
    with pytest.raises(BoltError, match="has no train file"):
        load_dataset(tmp_path)
    for name in ("train.csv", "train.tsv"):
        save(tmp_path / name, numbered("a", 2))
    with pytest.raises(BoltError, match="several train files"):
        load_dataset(tmp_path)


def test_the_command_tells_files_from_names(bolt, tmp_path):
    assert "no file or folder" in bolt("run", "-d", "gone.csv", status=2, cwd=tmp_path).stderr
    assert "Did you mean 'banking'" in bolt("run", "-d", "bankin", status=2, cwd=tmp_path).stderr


def test_the_command_scores_a_file(bolt, tmp_path):
    demo = load_dataset("demo").train
    with table_writer(tmp_path / "mine.xlsx") as writer:
        writer.write({"Words": demo.texts, "Queue": demo.labels})
    columns = ("--text-column", "words", "--label-column", "queue")
    done = bolt(
        "run", "-d", tmp_path / "mine.xlsx", "-m", "ostc-fast", "-e", "tfidf", *columns, "--json"
    )
    assert done.records[0]["rows"]["test"] == 12 * 6
