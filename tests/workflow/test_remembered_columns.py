import pytest

from bolt_core import BoltError
from bolt_workflow import Classifier, fit, predict
from bolt_workflow.text_columns import open_like


@pytest.mark.parametrize(
    ("remembered", "columns", "read"),
    [
        (["summary", "details"], ["details", "id", "summary"], ["summary", "details"]),
        (["summary", "details"], ["text", "details", "summary"], ["summary", "details"]),
        (["title", "text"], ["title", "body"], ["title", "body"]),
        (["title", "text"], ["message"], ["message"]),
        (["text"], ["title", "text"], ["text"]),
        (["text"], ["subject", "body"], ["body"]),
        ([], ["title", "text"], ["text"]),
    ],
)
def test_a_table_is_read_as_the_training_file_was(remembered, columns, read):
    rows = [dict.fromkeys(columns, "hello")]
    assert open_like(remembered, iter(rows)).text_columns == read
    assert open_like(remembered, rows, columns[0]).text_columns == columns[:1]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (("mail", "kind"), "usual name for the label"),
        (("post", "label"), "usual name for the text"),
    ],
)
def test_the_column_that_is_missing_is_the_one_named(header, cause, write_csv, tmp_path):
    file = write_csv(tmp_path / "in.csv", [("hello there", "a"), ("good bye", "b")], header)
    with pytest.raises(BoltError, match=cause):
        open_like(["mail"], file, labels="required")


@pytest.mark.slow
def test_fit_names_its_columns_and_weakest_classes(demo, bolt, write_csv, tmp_path):
    rows = [(text[:12], text[12:], label) for text, label in demo.labelled]
    rows += [("Anything", "else at all", "rare"), ("A quite", "different matter", "rare")]
    file = write_csv(tmp_path / "in.csv", rows, ("first", "rest", "label"))
    named = ["--text-column=first", "--text-column=rest"]
    printed = bolt("fit", file, "-o", tmp_path / "model", *named, "--turns=0").stdout
    assert "from the columns 'first', 'rest'" in printed
    classifier = Classifier.load(tmp_path / "model")
    weakest = classifier.expectations["weakest_classes"]
    assert [each["recall"] for each in weakest] == sorted(each["recall"] for each in weakest)
    assert printed.split("Weakest classes\n")[1].splitlines()[1].startswith(weakest[0]["label"])
    joined = predict(classifier, [f"{a.strip()}\n{b.strip()}" for a, b, _ in rows])
    assert [row["score"] for row in predict(classifier, file)] == [row["score"] for row in joined]


def test_a_missing_title_is_named(write_csv, tmp_path, caplog):
    rows = [{"title": word, "text": "help", "label": word[0]} for word in ("pay", "post", "bill")]
    classifier = fit(rows, encoder="tfidf", turns=0)
    predict(classifier, write_csv(tmp_path / "in.csv", [["help"]], ["text"]))
    assert "fitted on 'title', 'text', and reads 'text' here" in caplog.text
