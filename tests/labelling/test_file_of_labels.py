"""What `label` writes, what it refuses to replace, and what a spreadsheet may do to it."""

import csv
import shlex

import pytest

from bolt_core.errors import BoltError
from bolt_datasets import open_table
from bolt_workflow import Classifier, fit, label
from bolt_workflow.examples import read_examples

INBOX = ["where is my parcel", "pay a bill", "a gift voucher"]


def save_as_excel(path, change, **dialect):
    """Semicolons, Windows-1252 and CRLF, as a German Excel saves a file."""
    with path.open(newline="", encoding="utf-8-sig") as stream:
        rows = change(list(csv.DictReader(stream)))
    with path.open("w", newline="", encoding="cp1252") as stream:
        writer = csv.DictWriter(stream, rows[0], delimiter=";", **dialect)
        writer.writeheader()
        writer.writerows(rows)


def test_a_new_run_goes_on_where_the_last_one_stopped(start, truth, answer, out):
    unbroken = [question.text for question in answer(start(list(truth)), truth, 26)]
    out.unlink()
    resumed = [each.text for _ in range(2) for each in answer(start(list(truth)), truth, 13)]
    assert resumed == unbroken


def test_undo_restores_the_file(start, saved, out):
    session = start(INBOX)
    first = session.question()
    session.answer(first, "a")
    before = out.read_bytes()
    session.answer(second := session.question(), None)
    assert saved("label", "status") == [("a", ""), ("", "skipped")]
    assert session.undo().text == session.question().text == second.text
    assert out.read_bytes() == before
    assert session.undo().text == first.text
    assert not out.exists()


def test_a_slip_of_the_hand_makes_no_new_class(start, saved):
    session = start([*INBOX, "hello"])
    for name in ("Card fee", " card_fee. ", "None of these", "=SUM(A1)"):
        session.answer(session.question(), name)
    assert saved("label") == ["Card fee", "Card fee", "none of these", "'=SUM(A1)"]
    assert start(INBOX).belief.lesson.classes[-1] == "=SUM(A1)"


def test_an_answer_is_not_given_twice(start, saved):
    session = start(INBOX)
    session.answer(question := session.question(), "a")
    with pytest.raises(BoltError, match="answered elsewhere"):
        session.answer(question, "b")
    assert saved("label") == ["a"]


def test_edits_in_a_spreadsheet_are_kept_while_it_runs(start, saved, out):
    inbox = ["Größe ändern;\nbitte", "=1+1 für zwei", '@hilfe "schnell"', "Paket verloren"]
    session = start(inbox)
    asked = [question.text for question in session.add_questions(3)]

    def edit(rows):
        names = ["Größe", "NONE OF THESE", ""]
        return [
            row | {"text": row["text"].replace("\n", "\r\n"), "label": name, "note": "geprüft"}
            for row, name in zip(rows, names, strict=True)
        ][::-1]

    save_as_excel(out, edit)
    session.refresh()
    assert session.question().key == " ".join(asked[2].casefold().split())
    for name in ("größe", "Paket"):
        session.answer(session.question(), name)
    assert session.question() is None
    assert saved("label", "note") == [
        ("Größe", "geprüft"),
        ("none of these", "geprüft"),
        ("Größe", "geprüft"),
        ("Paket", ""),
    ]
    assert not [text for text in saved("text") if text[0] in "=@"]


def test_a_header_that_was_tidied_is_still_ours(start, saved, out):
    out.write_text("Label,Text,Chosen as,My note\nbill,pay a bill,random,fine\n")
    session = start(["pay a bill", "my parcel"])
    session.answer(session.question(), "parcel")
    rows = [("pay a bill", "bill", "fine"), ("my parcel", "parcel", "")]
    assert saved("text", "label", "My note") == rows


def test_a_file_that_cannot_be_read_is_not_written_over(start, out):
    session = start(INBOX)
    session.answer(session.question(), "a")
    out.write_text(broken := out.read_text() + 'an "open,"quote\n')
    with pytest.raises(BoltError, match=r"labels\.csv"):
        session.refresh()
    assert out.read_text() == broken


@pytest.mark.parametrize("content", ["text,label\nmy bill,billing\n", "a,b\n1,2\n", "\0\1\2"])
def test_someone_elses_file_is_left_alone(out, content):
    out.write_text(content)
    with pytest.raises(BoltError, match="give it as --labeled"):
        label(INBOX, out=out, table=1, encoder="tfidf")
    assert out.read_text() == content


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inbox.csv -o inbox.csv", "also the input"),
        ("inbox.csv -o link.csv", "also the input"),
        ("inbox.csv --labeled old.csv -o old.csv", "also the input"),
        ("inbox.csv -o new.xlsx", ".csv or .tsv"),
        ("inbox.csv -o -", ".csv or .tsv"),
        ("inbox.csv -o new.csv --table 0", "at least 1"),
        ("inbox.csv -o new.csv --unknown-label other", "--labeled"),
        ("blank.csv -o new.csv", "no row with a text"),
    ],
)
def test_bad_requests_change_nothing(bolt, tmp_path, arguments, message):
    files = {"inbox": "text\nmy bill\n", "old": "text,label\nhi,a\n", "blank": "id,text\n1,\n"}
    for name, content in files.items():
        (tmp_path / f"{name}.csv").write_text(content)
    (tmp_path / "link.csv").symlink_to("inbox.csv")
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    assert message in bolt("label", *arguments.split(), cwd=tmp_path, status=2).stderr
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before


def test_given_rows_are_copied_once_and_a_correction_stands(out, saved):
    given = {"text": ["my bill", "my parcel", "the cup"], "label": ["bill", "parcel", "other"]}
    options = {"out": out, "labeled": given, "unknown_label": "other", "encoder": "tfidf"}
    label(INBOX, table=1, **options)
    out.write_text(out.read_text().replace("my bill,bill", "my bill,invoice"))
    labels = label(INBOX, table=1, **options)
    assert (labels.classes, labels.none_of_these) == ({"invoice": 1, "parcel": 1}, 1)
    assert labels.waiting == len(set(saved("text")) & set(INBOX)) == 2


def test_a_text_too_long_for_a_cell_is_cut(start, saved):
    start(["<p>" + "😀 word " * 9000 + "</p>", "my bill"]).add_questions(2)
    longest = max(saved("text"), key=len)
    assert longest.startswith("😀 word 😀")
    assert 30_000 < len(longest.encode("utf-16-le")) // 2 <= 32_767


def test_titles_stay_titles(start, out):
    inbox = {"subject": ["Bill", "", "Parcel"], "body": ["too high\nagain", "hi \nthere", ""]}
    session = start(inbox)
    for name in "aba":
        session.answer(session.question(), name)
    table = open_table(out)
    assert sorted(table.read().texts) == ["Bill\ntoo high\nagain", "Parcel", "hi \nthere"]
    assert fit(out, encoder="tfidf").text_columns == ["title", "text"]


def test_from_class_names_through_a_spreadsheet_to_a_model(bolt, tmp_path, truth, out):
    known = sorted(set(truth.values()))[:9]
    (tmp_path / "classes.csv").write_text("\n".join(["label", *known]))
    with (tmp_path / "my inbox.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([["id", "wording"], *enumerate(truth)])
    command = ["label", "my inbox.csv", "--labeled=classes.csv", "--text-column=wording"]

    def fill_in(row):
        name = row["label"] or truth[row["text"]]
        return row | {"label": name if name in known else "none of these"}

    for _ in range(2):
        done = bolt(*command, "-o", out.name, "--table=80", "-e", "tfidf", cwd=tmp_path)
        assert "80 rows wait for a label" in done.stdout
        save_as_excel(out, lambda rows: list(map(fill_in, rows)), quoting=csv.QUOTE_ALL)
    advice = shlex.split(done.stdout.partition("To fit a model: bolt ")[2])
    assert "--unknown-label" not in advice
    bolt(*advice, "-e", "tfidf", "--turns=0", cwd=tmp_path)
    model = Classifier.load(tmp_path / "model")
    assert list(model.classes) == known
    assert model.model.notes["rows"]["unknown"] > 10


def test_an_older_copy_loses_no_answer_however_often_it_is_saved(start, saved, out):
    session = start([*INBOX, "hello", "goodbye"])
    session.answer(session.question(), "a")
    session.add_questions(1)
    older = out.read_text()
    session.answer(session.question(), "b")
    session.answer(session.question(), None)
    session.answer(session.question(), "c")
    session.answer(session.entries[-1], "d")
    session.answer(session.question(), "taken back")
    session.undo()
    for name in ("edited", "again"):
        out.write_text(older.replace(",a,,", f",{name},,"))
        session.refresh()
        assert saved("label", "status") == [
            (name, ""),
            ("b", ""),
            ("", "skipped"),
            ("d", "checked"),
        ]


def test_what_is_removed_from_a_current_copy_stays_removed(start, out):
    session = start(INBOX)
    for name in "abc":
        session.answer(session.question(), name)
    save_as_excel(out, lambda rows: [rows[1] | {"label": ""}, rows[2] | {"label": "renamed"}])
    session.refresh()
    assert [entry.label for entry in session.entries] == ["", "renamed"]


def test_an_older_copy_is_mended_when_the_page_is_stopped(monkeypatch, saved, out):
    def serve(session, *_):
        session.answer(session.question(), "a")
        older = out.read_bytes()
        session.answer(session.question(), "b")
        out.write_bytes(older)

    monkeypatch.setattr("bolt_workflow.labelling.routes.serve_session", serve)
    assert label(INBOX, out=out, encoder="tfidf").classes == {"a": 1, "b": 1}
    assert saved("label") == ["a", "b"]


@pytest.mark.parametrize("unknown_label", [None, "None of these"])
def test_none_of_these_is_no_class_in_any_case(unknown_label):
    rows = {"text": [*INBOX, "hello"], "label": ["a", "None of these", "b", "none of these"]}
    examples = read_examples(rows, unknown_label=unknown_label)
    assert (examples.classes, examples.unknown) == (("a", "b"), ("pay a bill", "hello"))


@pytest.mark.parametrize(("reason", "is_bound"), [("doubtful", True), ("random", False)])
def test_the_accuracy_on_hard_texts_is_a_lower_bound(bolt, tmp_path, truth, out, reason, is_bound):
    with out.open("w", newline="", encoding="utf-8") as stream:
        rows = [(text, name, reason) for text, name in list(truth.items())[::4]]
        csv.writer(stream).writerows([("text", "label", "Chosen as"), *rows])
    printed = bolt("fit", out, "-o", tmp_path / "model", "-e", "tfidf", "--turns=0").stdout
    expected = Classifier.load(tmp_path / "model").expectations
    assert expected["accuracy_is_lower_bound"] == is_bound
    assert (f"at least {expected['accuracy']:.1%}" in printed) == is_bound
