"""The files of Rasa, fastText, Hugging Face and annotation tools."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from bolt_core import BoltError, load_dataset
from bolt_datasets import open_table

NLU = """\
version: "3.1"
nlu:
- intent: no
  examples: |
    - no
    # kept for the old bot

    - 007: not [me](person)
- synonym: savings
  examples: |
    - pink pig
- regex: account
  examples: |
    - \\d{10}
- lookup: banks
  examples: |
    - First Bank
- intent: faq/travel
  metadata: &tone
    tone: calm
  examples:
  - text: |
      to [LA]{"entity": "city", "role": "to"} from [NYC](city:New York)
    metadata:
      <<: *tone
      seen: yes
  - text: my [phone][{"entity":"a"},{"entity":"b"}] shows x[1][2] [sic]
stories:
- story: refuses
  steps:
  - intent: no
"""
NLU_ROWS = [
    ("no", "no"),
    ("007: not me", "no"),
    ("to LA from NYC", "faq/travel"),
    ("my phone shows x[1][2] [sic]", "faq/travel"),
]
RASA_JSON = {
    "rasa_nlu_data": {
        "regex_features": [{"name": "zip", "pattern": "[0-9]{5}"}],
        "entity_synonyms": [{"value": "NYC", "synonyms": ["big apple"]}],
        "common_examples": [
            {"text": "hey", "intent": "greet", "entities": []},
            {"text": "in Rome", "entities": [{"start": 3, "end": 7, "entity": "city"}]},
        ],
    }
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return save


def rows(source, labels="required", **options):
    batch = open_table(source, labels=labels, **options).read()
    return list(zip(batch.texts, batch.labels, strict=True))


def save_shard(path, texts, labels, names=("no", "yes"), wrap=lambda feature: feature):
    """A Parquet file with the metadata that `datasets` writes."""
    features = {
        "text": {"dtype": "string", "_type": "Value"},
        "label": wrap({"names": list(names), "_type": "ClassLabel"}),
    }
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table({"text": texts, "label": labels}, metadata=metadata), path)
    return path


class HuggingFaceRows(list):
    """Rows with the `features.arrow_schema` that a `datasets.Dataset` has."""

    def __init__(self, table, number):
        super().__init__({**row, "label": number(row["label"])} for row in table.to_pylist())
        self.features = SimpleNamespace(arrow_schema=table.schema)


def test_a_hugging_face_object_gives_the_names_that_its_file_gives(tmp_path):
    table = parquet.read_table(save_shard(tmp_path / "a.parquet", ["a", "b", "c"], [1, 0, -1]))
    expected = [("a", "yes"), ("b", "no"), ("c", None)]
    for source in (table, HuggingFaceRows(table, int), HuggingFaceRows(table, np.int64)):
        assert rows(source) == expected


def test_objects_without_class_names_keep_their_numbers():
    columns = {"text": ["a", "b"], "label": [1, 0], "features": [1, 2], "schema": [3, 4]}
    for source in (pa.table(columns), pd.DataFrame(columns)):
        assert rows(source) == [("a", "1"), ("b", "0")]


@pytest.mark.parametrize("name", ["nlu.yml", "nlu.YAML", "piped"])
def test_rasa_yaml_gives_its_examples_without_markup(saved, name):
    assert rows(saved(NLU, name)) == NLU_ROWS
    metadata = open_table(saved(NLU, name)).read().columns["metadata"]
    assert metadata == [None, None, {"tone": "calm", "seen": "yes"}, {"tone": "calm"}]


def test_rasa_json_gives_its_examples(saved):
    assert rows(saved(RASA_JSON, "nlu.json")) == [("hey", "greet"), ("in Rome", None)]


def test_what_rasa_would_skip_is_named(saved, caplog):
    text = "nlu:\n- intent: a\n  examples: |\n    - one\n    two\n- intent: b\n"
    assert rows(saved(text, "nlu.yml")) == [("one", "a")]
    assert "skipped, as in Rasa: 'two'" in caplog.text
    assert "has no examples" in caplog.text


def test_a_rasa_project_is_one_table(saved, tmp_path):
    saved(NLU, "data/nlu.yml")
    saved(RASA_JSON, "data/more/old.json")
    saved('version: "3.1"\nnlu:\n- lookup: a\n  examples: |\n    - b\n', "data/lookups.yml")
    saved('version: "3.1"\nrules:\n- rule: a\n', "data/rules.yml")
    saved("", "data/empty.yml")
    saved(NLU, "tests/test_nlu.yml")
    expected = [("hey", "greet"), ("in Rome", None), *NLU_ROWS]
    assert rows(tmp_path) == rows(tmp_path / "data") == expected


def test_the_parts_that_rasa_splits_off_are_never_joined(saved, tmp_path):
    for name in ("training_data.yml", "test_data.yml"):
        saved(NLU, name)
    assert len(load_dataset(tmp_path).test) == len(NLU_ROWS)
    with pytest.raises(BoltError, match=r"one of its parts: .*training_data.yml or"):
        open_table(tmp_path)


@pytest.mark.parametrize("name", ["cooking.train", "train.txt", "train.tsv", "train.csv"])
def test_fasttext_labels_stand_anywhere_in_a_line(saved, name):
    text = 'a message, unlabelled\n__label__no\t"never, ever\n\nat  last __label__007\n'
    lines = "__label__a/b hello, text\n" + text
    assert rows(saved(lines, name)) == [
        ("hello, text", "a/b"),
        ("a message, unlabelled", None),
        ('"never, ever', "no"),
        ("at  last", "007"),
    ]
    assert open_table(saved(lines, name)).read().row_numbers == [1, 2, 3, 5]


@pytest.mark.parametrize("separator", ",\t")
def test_a_table_with_fasttext_labels_stays_a_table(saved, separator):
    text = "label,text,id\n__label__a,hi there,1\n__label__b,bye now,2\n".replace(",", separator)
    assert rows(saved(text, "data.csv")) == [("hi there", "__label__a"), ("bye now", "__label__b")]


def test_texts_by_class_in_yaml_json_and_python(saved):
    expected = [("no", "no"), ("007", "no"), ("1:30", "007"), ("a: b", "007")]
    typed = "# classes\nno:\n- no\n- 007\n007: [1:30, 'a: b']\nunused:\n"
    document = {"no": ["no", "007"], "007": ["1:30", "a: b"]}
    for source in (saved(typed, "a.yml"), saved(typed, "piped"), saved(document, "a.json")):
        assert rows(source) == expected
    assert rows(document) == expected


@pytest.mark.parametrize("name", ["feedback", "items", "text"])
def test_a_class_may_have_the_name_of_a_column(saved, name):
    document = {key: [f"{key} one", f"{key} two"] for key in [name, *"abcdefgh"]}
    assert rows(saved(document, "a.json"))[1:3] == [(f"{name} two", name), ("a one", "a")]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"Words": ["a", "b", "c"], "Queue": ["x", "y", "x"]}, "--text-column"),
        ({"text": ["a", "b"], "Queue": ["x", "y"]}, "--label-column"),
        ({"text": ["a", "b"], "label": ["x"]}, "differ in length"),
    ],
)
def test_columns_are_not_taken_for_classes(saved, document, message):
    with pytest.raises(BoltError, match=message):
        rows(saved(document, "a.json"))


def test_columns_without_labels_stay_columns(saved):
    path = saved({"question": ["a", "b"], "answer": ["c", "d"]}, "a.json")
    assert rows(path, labels="ignored") == [("a", None), ("b", None)]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text(), min_size=1, max_size=4))
def test_yaml_gives_back_any_text(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("yaml") / "rows.yml"
    path.write_text(yaml.safe_dump([{"text": text} for text in texts]))
    assert open_table(path).read().columns["text"] == texts


def test_labels_in_lists_of_one(saved):
    records = [{"text": "a", "labels": cell} for cell in (["x"], [], [7, 7], "y")]
    expected = [("a", "x"), ("a", None), ("a", "7"), ("a", "y")]
    assert rows(saved("\n".join(map(json.dumps, records)), "a.jsonl")) == expected
    assert rows(pd.DataFrame({"text": ["a"], "label": [np.array(["x"])]})) == expected[:1]


def test_several_labels_matter_only_where_labels_are_read(saved):
    path = saved("__label__a one\n__label__a __label__b two\n", "a.txt")
    assert rows(path, labels="ignored") == [("one", None), ("two", None)]
    with pytest.raises(BoltError, match=r"Row 2 of .* has 2 labels: 'a', 'b'"):
        rows(path)


ALIASES = "a0: &a0 [text, text]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yml", ALIASES, "aliases make it over 10 times as large"),
        ("a.yml", "a: &a [*a]", r"\*a names nothing"),
        ("a.yml", "- " * 60 + "a", "nested more than 50 deep"),
        ("a.yml", "a: [one]\nb: [two]\na: [three]", "Line 3 .* 'a' is given twice"),
        ("a.json", '{"a": ["one"], "b": ["two"], "a": ["three"]}', "has 'a' twice"),
        ("a.yml", "a:\n- one\n- Error: declined\nb:\n- two", "in quotes if it has a colon"),
        ("a.yml", "a:\n- one\n\t- two", "Line 3 .* cannot be read as YAML"),
        ("a.yml", "a: [one]\n---\nb: [two]", "several documents"),
        ("a.yml", "a: [\x07]", "cannot be read as YAML"),
        ("a.yml", "# nothing yet", "has no rows"),
        ("a.yml", "nlu:\n- intent: a\n  examples:\n  - Error: declined", "examples: \\|"),
        ("a.json", '{"nlu": [{"intent": "a", "examples": 5}]}', "are not texts"),
        ("stories.yml", 'version: "3.1"\nstories:\n- story: a', "no 'nlu' section"),
        ("nlu.md", "## intent:greet\n- hey", "Markdown of Rasa 1"),
    ],
    ids=lambda value: value[:20],
)
def test_unreadable_documents_are_explained(saved, name, content, message):
    with pytest.raises(BoltError, match=message):
        rows(saved(content, name))


def test_yaml_tags_run_nothing(saved, tmp_path):
    text = f"a: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']\nb: [two]"
    assert len(rows(saved(text, "a.yml"))) == 2
    assert not (tmp_path / "made").exists()


def test_parquet_class_numbers_become_names(tmp_path):
    path = tmp_path / "a.parquet"
    expected = [("a", "yes"), ("b", None), ("c", "no")]
    assert rows(save_shard(path, [*"abc"], [1, -1, 0])) == expected
    for wrap in (lambda f: [f], lambda f: {"feature": f, "_type": "List"}):
        assert rows(save_shard(path, [*"abc"], [[1], [], [0]], wrap=wrap)) == expected
    assert rows(save_shard(path, ["a"], ["renamed"])) == [("a", "renamed")]
    with pytest.raises(BoltError, match="has the number 2, but names 2 classes"):
        rows(save_shard(path, ["a"], [2]))


def test_a_split_is_all_of_its_shards(tmp_path, caplog):
    first = save_shard(tmp_path / "data/train-00000-of-00002-9f3a.parquet", ["a"], [0])
    with pytest.raises(BoltError, match="'train' has 2 shards, but"):
        rows(tmp_path)
    save_shard(tmp_path / "data/train-00001-of-00002-77c1.parquet", ["b"], [1])
    train = [("a", "no"), ("b", "yes")]
    assert rows(tmp_path) == train
    save_shard(tmp_path / "data/validation-00000-of-00001.parquet", ["c"], [1])
    save_shard(tmp_path / "data/test-00000-of-00001.parquet", ["d", "e"], [0, -1])

    assert rows(tmp_path / "train") == rows(tmp_path / "data/train") == train
    data = load_dataset(tmp_path)
    assert (data.train.texts, data.dev.labels, data.test.texts) == (("a", "b"), ("yes",), ("d",))
    with pytest.raises(BoltError, match=r"one of its parts: .*test or .*train or .*validation"):
        rows(tmp_path)
    assert rows(first) == train[:1]
    assert f"To read them all, give {tmp_path / 'data/train'}" in caplog.text


def save_as(kind, folder, pairs):
    """Labelled rows in a peer's format. Returns the path to give to a command."""
    folder.mkdir()
    names = sorted({label for _, label in pairs})
    by_class = {name: [text for text, label in pairs if label == name] for name in names}
    if kind == "shards":
        for index in range(2):
            texts, labels = zip(*pairs[index::2], strict=True)
            path = folder / f"data/train-0000{index}-of-00002.parquet"
            save_shard(path, texts, list(map(names.index, labels)), names)
        return folder / "train"
    blocks = [
        {"intent": name, "examples": "".join(f"- {text}\n" for text in texts)}
        for name, texts in by_class.items()
    ]
    name, content = {
        "rasa": ("nlu.yml", yaml.safe_dump({"nlu": blocks})),
        "fasttext": ("a.txt", "\n".join(f"__label__{label} {text}" for text, label in pairs)),
        "classes": ("a.json", json.dumps(by_class)),
        "lists": ("a.json", json.dumps([{"text": t, "label": [label]} for t, label in pairs])),
    }[kind]
    (folder / name).write_text(content)
    return folder if kind == "rasa" else folder / name


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["rasa", "fasttext", "classes", "lists", "shards"])
def test_every_command_reads_them(bolt, tmp_path, kind):
    demo = load_dataset("demo")
    pairs = list(zip(demo.train.texts, demo.train.labels, strict=True))
    known = [pair for pair in pairs if pair[1] in demo.classes[:3]]
    labelled = save_as(kind, tmp_path / "labelled", known)
    inbox = save_as(kind, tmp_path / "inbox", [p for p in pairs if p[1] in demo.classes[:5]])
    model, found, fast = tmp_path / "model", tmp_path / "found", ("-e", "tfidf")

    bolt("fit", labelled, "-o", model, *fast)
    answers = bolt("predict", model, labelled, "--json").records
    assert {(row["text"], row["nearest"]) for row in answers} == set(known)
    scores = bolt("evaluate", model, inbox, "--json").records[0]
    assert scores["rows"] == {"known": len(known), "unknown": len(known) * 2 // 3}
    bolt("audit", labelled)
    bolt("run", "-d", inbox, "-m", "ostc-fast", *fast)
    bolt("discover", inbox, "--labeled", labelled, "--classes", 5, "-o", found, *fast)
    clusters = pd.read_csv(found / "clusters.csv").query("is_new").cluster
    (found / "decisions.csv").write_text(
        f"cluster,decision,name,into,text\n{clusters.iloc[0]},accept,fresh,,\n"
    )
    bolt("promote", found, "--model", model, "--labeled", labelled, "-o", tmp_path / "next")
    enlarged = {label for _, label in rows(tmp_path / "next-training.csv")}
    assert enlarged == {*demo.classes[:3], "fresh"}


def test_no_output_replaces_a_shard(bolt, tmp_path):
    demo = load_dataset("demo").train
    split = save_as(
        "shards", tmp_path / "set", list(zip(demo.texts, demo.labels, strict=True))[:60]
    )
    shard = split.parent / "data/train-00001-of-00002.parquet"
    model = tmp_path / "model"
    bolt("fit", split, "-o", model, "-e", "tfidf")
    for command in (
        ("predict", model, split, "-o"),
        ("evaluate", model, split, "--errors"),
        ("audit", split, "-o"),
    ):
        assert "is also the input" in bolt(*command, shard, status=2).stderr
