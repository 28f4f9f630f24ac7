import gzip
import io
import json
import os
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from xlsxwriter import Workbook

from bolt_core import BoltError
from bolt_datasets import limits, open_table

CLEAN = 'text,label\n"Où est ma carte, déjà payée?",NA\n"say ""no""",007\nfees; why,\n'
TEXTS = ["Où est ma carte, déjà payée?", 'say "no"', "fees; why"]
LABELS = ["NA", "007", None]
RECORDS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
TABBED = 'text\tlabel\nOù est ma carte, déjà payée?\tNA\nsay "no"\t007\nfees; why\t\n'
SEMICOLONS = 'text;label\nOù est ma carte, déjà payée?;NA\n"say ""no""";007\n"fees; why";\n'
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAME_TABLE = {
    "clean.csv": CLEAN.encode(),
    "marked.CSV": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r").encode(),
    "unicode.txt": TABBED.encode("utf-16"),
    "tabs.tsv": TABBED.encode(),
    "comma-in-name.tsv": TABBED.replace("label", "label\tnotes, misc").encode(),
    "tabs.xls": TABBED.encode(),
    "semicolons.csv": SEMICOLONS.encode(),
    "hint.csv": f"sep=;\n{SEMICOLONS}".encode(),
    "title.csv": f"Tickets, March\n\n{SEMICOLONS}".encode(),
    "title-word.csv": f"Messages\n{CLEAN}".encode(),
    "gaps.csv": CLEAN.replace("007\n", "007\n\n  \n,\n").encode(),
    "capitals.csv": CLEAN.replace("text,label", " Message ,INTENT").encode(),
    "trailing.csv": CLEAN.replace("\n", ",\n").encode(),
    "short-row.csv": CLEAN.replace("why,", "why").encode(),
    "decomposed.csv": CLEAN.replace("é", "e\u0301").replace("NA", " NA ").encode(),
    "curly.csv": CLEAN.replace('""no""', "“no”").replace("ma c", "ma\xa0c").encode(),
    "no-suffix": CLEAN.encode(),
    "lines.jsonl": JSON_LINES.encode(),
    "lines.json": JSON_LINES.encode("utf-8-sig"),
    "array.json": json.dumps(RECORDS, indent=2).encode(),
    "columns.json": json.dumps({"text": TEXTS, "label": LABELS}).encode(),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def pairs(source, **options):
    batch = open_table(source, **{"labels": "optional", **options}).read()
    return batch.texts, batch.labels


@pytest.mark.parametrize("name", SAME_TABLE)
def test_files_as_people_save_them(saved, name):
    assert pairs(saved(SAME_TABLE[name], name)) == (TEXTS, LABELS)


@pytest.mark.parametrize("content", [CLEAN, TABBED, JSON_LINES])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    table = open_table("-", labels="required")
    assert (table.name, table.path) == ("standard input", None)
    assert table.read().texts == TEXTS
    assert table.read().labels == LABELS


@pytest.mark.parametrize(
    "make", [list, pd.DataFrame, pa.Table.from_pylist, lambda _: {"Text": TEXTS, "class": LABELS}]
)
def test_python_objects(make):
    assert pairs(make(RECORDS)) == (TEXTS, LABELS)


@pytest.mark.parametrize("make", [list, tuple, iter, pd.Series, np.array])
def test_bare_texts_keep_their_empty_rows(make):
    assert open_table(make(["a", None, "", "b"])).read().texts == ["a", "", "", "b"]


def test_numeric_labels_with_gaps():
    frame = pd.DataFrame({"text": ["a", "b", "c"], "label": [0, None, 7]})
    assert pairs(frame)[1] == ["0", None, "7"]


def test_parquet(tmp_path):
    pd.DataFrame(RECORDS).assign(id=[1, 2, 3]).to_parquet(tmp_path / "data.parquet")
    assert pairs(tmp_path / "data.parquet") == (TEXTS, LABELS)
    assert open_table(tmp_path / "data.parquet").read().columns["id"] == [1, 2, 3]


def test_workbook_with_notes_a_title_and_a_margin(tmp_path):
    with Workbook(tmp_path / "data.xlsx") as workbook:
        workbook.add_worksheet("Notes").write(0, 0, "Exported on Monday")
        sheet = workbook.add_worksheet("Tickets")
        sheet.write("B1", "Tickets")
        sheet.write_row("B3", ["Text", "Label"])
        sheet.write_row("B4", ["first", 7])
        sheet.write_row("B6", ["second", "007", "a remark"])
    batch = open_table(tmp_path / "data.xlsx", labels="required").read()
    assert batch.columns == {
        "Text": ["first", "second"],
        "Label": [7, "007"],
        "column_3": [None, "a remark"],
    }
    assert (batch.labels, batch.row_numbers) == (["7", "007"], [4, 6])


def test_two_sheets_of_texts_are_ambiguous(tmp_path):
    with Workbook(tmp_path / "data.xlsx") as workbook:
        for title in ("May", "June"):
            workbook.add_worksheet(title).write_column(0, 0, ["text", "hello"])
    with pytest.raises(BoltError, match=r"several sheets.*'May'.*'June'"):
        open_table(tmp_path / "data.xlsx")


def test_plain_lines_are_not_split_or_unquoted(saved):
    lines = ["Hello, question, about fees", '"quoted" start', "help, message", "a\u2028b", "x"]
    batch = open_table(saved("\n\n".join(lines), "data.txt")).read()
    assert (batch.texts, batch.row_numbers) == (lines, [1, 3, 5, 7, 9])


def test_a_single_column_needs_no_quotes(saved):
    path = saved('text\nhi, there; you\n""\nbye\nhelp, question\n')
    assert pairs(path)[0] == ["hi, there; you", "", "bye", "help, question"]


def test_other_columns_stay_as_typed(saved):
    batch = open_table(saved(',note,Text,note\n007,"a\r\nb", hi ,1.50\n')).read()
    assert batch.columns == {
        "column_1": ["007"],
        "note": ["a\r\nb"],
        "Text": [" hi "],
        "note_2": ["1.50"],
    }


def test_keys_that_appear_late_are_kept(saved):
    table = open_table(saved('{"text": "a"}\n\n{"text": "b\\ud83d", "id": 4}\n', "data.jsonl"))
    first, second = table.batches(1)
    assert first.columns == {"text": ["a"], "id": [None]}
    assert (second.texts, second.row_numbers) == (["b?"], [3])


def test_named_columns(saved):
    path = saved("Ticket Body;text;Queue\nhello;x;sales\n")
    assert pairs(path, text_column="ticket_body", label_column="queue") == (["hello"], ["sales"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(saved, encoding):
    content = "text\n" + f"{'plain words ' * 99}\n" * 2000 + "the café charged £5\n"
    assert pairs(saved(content.encode(encoding)))[0][-1] == "the café charged £5"


def test_chinese_windows_encoding(saved):
    path = saved("文本,标签\n今天天气怎么样,天气\n".encode("gbk"))
    assert pairs(path) == (["今天天气怎么样"], ["天气"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.txt", "\n \n", "has no rows"),
        ("a.csv", "\ufeff\n", "has no rows"),
        ("a.csv", "text,label\n", "a header but no rows"),
        ("a.csv", "text,message,label\na,b,c\n", "could hold the text: 'text', 'message'"),
        ("a.csv", "text,text,label\na,b,c\n", "several columns called 'text'"),
        ("a.csv", "text,label,intent\na,b,c\n", "--label-column"),
        ("a.csv", "text,id\na,1\n", "usual name for the label"),
        ("a.csv", "my card,cards\nmy loan,loans\n", "'my card', 'cards'.*add a header row"),
        ("a.csv", "kind,words\nmessage,hi\ncall,bye\n", "columns are 'kind', 'words'"),
        ("a.txt", "id,words\n1,hi there\n", "columns are 'id', 'words'"),
        ("a.csv", "text,label\na,b\nhi, there,c\n", "Row 3 .* has 3 cells"),
        ("a.csv", 'text,label\n"a\nb",c\n"open,d\nmore,e\n', "quote on line 4"),
        ("a.csv", 'text,label\n"open,d\n"more",e\n', "quote on line 2"),
        ("a.csv", "```csv\ntext,label\na,b\n```\n", "code fence"),
        ("a.csv", gzip.compress(b"text\n", mtime=0)[:-9], "Cannot unpack"),
        ("a.csv", bytes(range(256)) * 9, "is not text"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "Line 2 .* not valid JSON"),
        ("a.jsonl", '{"text": "a", "label": ["x", "y"]}\n', "Row 1 .* has 2 labels"),
        ("a.json", "[1, 2]", "Row 1 .* of type int"),
        ("a.parquet", "PAR1 cut short", "cannot be read as Parquet"),
        ("a.xlsx", b"PK\x03\x04 cut short", "cannot be read as a workbook"),
    ],
)
def test_bad_files_name_the_cause(saved, name, content, message):
    with pytest.raises(BoltError, match=message) as raised:
        pairs(saved(content, name), labels="required")
    assert str(raised.value).count("\n") <= 1


@given(
    st.lists(st.sampled_from([*",;\t\"'\n\r {}[]:\0é", "text", "label", "a"]), max_size=25),
    st.sampled_from([".csv", ".txt", ".json", ".jsonl"]),
)
def test_any_file_is_read_or_refused(tmp_path_factory, pieces, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_bytes("".join(pieces).encode())
    with suppress(BoltError):
        batch = open_table(path, labels="optional").read()
        assert {len(values) for values in batch.columns.values()} == {len(batch)}


def test_slips_get_a_suggestion(saved):
    path = saved(CLEAN, "tickets.csv")
    with pytest.raises(BoltError, match=r"Did you mean '.*tickets.csv'"):
        open_table(path.with_name("tikets.csv"))
    with pytest.raises(BoltError, match="Did you mean 'text'"):
        open_table(path, text_column="txet")


def test_doubtful_rows_and_labels_get_a_warning(saved, caplog):
    pairs(saved("text,label\na,Billing\nb,billing\nc\nTotal,\n"))
    assert "'Billing' and 'billing'" in caplog.text
    assert "Row 4" in caplog.text
    assert "row 5 looks like totals" in caplog.text


def test_long_texts_are_read_up_to_the_limit(saved):
    assert len(pairs(saved(f"text,label\n{'x' * 800_000},a\n"))[0][0]) == 800_000
    too_long = "x" * (limits.MAX_TEXT_CHARACTERS + 1)
    for source in (saved(f"text\n{too_long}\n"), [too_long]):
        with pytest.raises(BoltError, match="limit of 10,000,000 characters"):
            pairs(source)


def test_file_size_limits(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LOADED_BYTES", 10)
    table = open_table(saved(CLEAN))
    assert sum(map(len, table.batches())) == 3
    with pytest.raises(BoltError, match="must be read whole"):
        table.read()
    monkeypatch.setattr(limits, "MAX_STREAMED_BYTES", 10)
    with pytest.raises(BoltError, match="over the limit"):
        open_table(saved(CLEAN))


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [("a.csv", "text,id\n", "{},1\n"), ("a.jsonl", "", '{{"text":"{}"}}\n'), ("a.txt", "", "{}\n")],
)
def test_batches_hold_little_of_the_file(saved, name, head, line):
    table = open_table(saved(head + line.format("word " * 200) * 5000, name))
    tracemalloc.start()
    rows = sum(map(len, table.batches(100)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 5000
    assert peak < 1_000_000


def test_listing_and_reading_csv_import_nothing_heavy(saved):
    script = (
        "import sys, bolt_datasets.plugin; "
        f"bolt_datasets.open_table({str(saved(CLEAN))!r}).read(); "
        "print({'numpy', 'pandas', 'pooch', 'pyarrow', 'python_calamine'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_piped_rows_that_a_kill_left_go_with_the_next_pipe(tmp_path):
    def piped(then):
        code = f"import os, bolt_datasets; table = bolt_datasets.open_table('-'); {then}"
        environment = {**os.environ, "TMPDIR": str(tmp_path)}
        subprocess.run([sys.executable, "-c", code], input=b"a secret\n", env=environment)
        return [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]

    assert b"a secret\n" in piped("os._exit(9)")
    assert piped("table.read()") == []
