"""Files that invite a wrong guess give the right rows, or a message that names the cause."""

import bz2
import datetime
import gzip
import json
import lzma
import subprocess
import sys
import tracemalloc

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from xlsxwriter import Workbook

from bolt_core import BoltError
from bolt_datasets import find_parts, limits, open_table, table_writer

ROWS = [{"text": "hello", "label": "a"}, {"text": "bye", "label": "b"}]
LEGEND = [["Category", "Description"], ["bill", "About money"], ["ship", "About parcels"]]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def book(tmp_path):
    def save(**sheets):
        with Workbook(tmp_path / "data.xlsx") as workbook:
            for title, rows in sheets.items():
                sheet = workbook.add_worksheet(title)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / "data.xlsx"

    return save


def texts(source, **options):
    return open_table(source, **options).read().texts


def in_python(code):
    """Run `code` in a process that is stopped if it takes far too long."""
    return subprocess.check_output([sys.executable, "-c", code], text=True, timeout=30).strip()


@pytest.mark.parametrize("count", [1, 9])
def test_a_legend_is_not_taken_for_the_texts(book, count):
    path = book(Tickets=[["Customer message"], *[["hi"]] * count], Legend=LEGEND)
    with pytest.raises(BoltError, match=r"'Tickets' has 'Customer message'.*\n.*--text-column"):
        open_table(path)
    assert texts(path, text_column="customer message") == ["hi"] * count


def test_a_legend_does_not_rival_a_column_called_text(book):
    assert texts(book(Legend=LEGEND, Tickets=[["Text"], ["hi"]])) == ["hi"]


def test_a_one_line_note_does_not_rival_any_text_column(book):
    assert texts(book(Note=[["From Monday"]], Tickets=[["Comment"], ["hi"]])) == ["hi"]


@pytest.mark.parametrize("name", ["reply.json", "reply"])
@pytest.mark.parametrize(
    "document",
    [
        {"message": "success", "data": ROWS},
        {"message": "success", "data": ["hello", "bye"]},
        {"message": "success", "data": {"total": 2, "items": ROWS}},
        {"count": 2, "tickets": ROWS, "links": [{"next": None}]},
        {"messages": ROWS},
        {"t1": ROWS[0], "t2": ROWS[1]},
    ],
)
def test_rows_inside_a_json_object(saved, name, document):
    assert texts(saved(json.dumps(document), name)) == ["hello", "bye"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"message": "success", "data": [{"id": 1, "words": "hi"}]}, "are 'id', 'words'"),
        ({"message": "success", "data": []}, "has no rows"),
        ({"text": "a ticket", "comments": ROWS}, "several places: 'text', 'comments'"),
        ({"train": ROWS, "test": ROWS}, "several places: 'train', 'test'"),
        ({"columns": ["text", "id"], "data": [["hi"]]}, "a value for each column"),
    ],
)
def test_unclear_json_objects(saved, document, message):
    with pytest.raises(BoltError, match=message):
        texts(saved(json.dumps(document), "data.json"))


def test_one_json_object_is_still_one_row(saved):
    row = {"message": "hi", "tags": ["a"], "user": {"id": 1}}
    assert texts(saved(json.dumps(row), "data.json")) == ["hi"]


@pytest.mark.parametrize("orient", [None, "index", "split", "table", "records"])
def test_the_layouts_of_pandas_json(saved, orient):
    path = saved(pd.DataFrame(ROWS, index=[7, 3]).to_json(orient=orient), "data.json")
    batch = open_table(path, labels="required").read()
    assert (batch.texts, batch.labels) == (["hello", "bye"], ["a", "b"])


def test_a_json_document_may_be_longer_than_a_line_may(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_CHARACTERS", 20)
    assert texts(saved(json.dumps({"text": ["hello"] * 9}), "data.json")) == ["hello"] * 9


@pytest.mark.parametrize(
    "content",
    [
        ",Customer wrote,Type\n0,How do I pay,Question\n1,It broke,Problem\n",
        ",Customer wrote,Type\n\n0,How do I pay,Question\n\n1,It broke,Problem\n",
        ",Customer wrote\n0,Question\n1,It broke\n",
        "Customer wrote,Type,\nHow do I pay,Question,x\nIt broke,Problem,y\n",
        "Customer wrote,Type\nIt broke,Problem\n\nHow do I pay,Question\nThanks,Praise\n",
        "Customer wrote\nIt broke\n\nfeedback\nThanks\n",
        "Customer wrote\nHello, question, about fees\nThanks\n",
    ],
)
def test_a_row_of_values_is_not_the_header(saved, book, content):
    sources = [saved(content)]
    if "Hello" not in content:
        sources.append(book(Tickets=[line.split(",") for line in content.splitlines()]))
    for source in sources:
        with pytest.raises(BoltError, match=r"Its columns are .*'Customer wrote'"):
            open_table(source)


@pytest.mark.parametrize("title", ["Export\n", "Export,,,\n,,,\n", "From,Ann\nOn,Monday\n\n"])
def test_a_header_below_a_title_is_still_found(saved, title):
    assert texts(saved(f"{title}id,day,Comment,user\n1,2,hi,x\n2,3,bye,y\n")) == ["hi", "bye"]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize(("name", "row"), [("a.csv", "{}\n"), ("a.jsonl", '"{}"\n')])
def test_one_stray_byte_in_utf8_is_named(saved, mark, name, row):
    good = mark + row.format("text") + row.format("Où est ma carte déjà payée") * 200
    with pytest.raises(BoltError, match="mixes encodings: line 202 is not UTF-8"):
        texts(saved(good.encode() + row.format("£5").encode("cp1252"), name))


@pytest.mark.parametrize("name", ["data.tsv", "data.txt"])
@pytest.mark.parametrize(
    "lines", [['"Help me', "plain", 'my TV is 55"'], ['"Hi" she said', "plain"], ['"open', "x"]]
)
def test_stray_quotes_in_a_tsv_are_text(saved, name, lines):
    assert texts(saved("text\tid\n" + "".join(f"{x}\t1\n" for x in lines), name)) == lines
    assert texts(saved("id\ttext\n" + "".join(f"1\t{x}\n" for x in lines), name)) == lines


@pytest.mark.parametrize("name", ["data.tsv", "data.txt"])
def test_stray_quotes_in_a_single_column_merge_no_rows(saved, name):
    unclear = 'text\n"Help me\nplain\nmy TV is 55"\n'
    with pytest.raises(BoltError, match=r"starts row 2 .* joins several lines"):
        texts(saved(unclear, name))
    assert texts(saved(unclear, "data.csv")) == ["Help me\nplain\nmy TV is 55"]
    assert texts(saved('text\n"Hi" she said, twice\nok\n', name)) == ['"Hi" she said, twice', "ok"]
    assert texts(saved('text\n"say ""no"""\nok\n', name)) == ['say "no"', "ok"]


def test_stray_quotes_in_an_uneven_tsv_are_named(saved):
    with pytest.raises(BoltError, match="quote on line 2"):
        texts(saved('text\tid\n"Help\t1\nTV 55"\t2\nshort\n', "data.tsv"))


def test_quoted_lines_in_a_tsv_stay_one_text(saved, tmp_path):
    wanted = ["It fails\n\tat main\n\tat run", 'say "no"']
    frame = pd.DataFrame({"id": [1, 2], "text": wanted})
    assert texts(saved(frame.to_csv(sep="\t", index=False), "data.tsv")) == wanted
    with table_writer(tmp_path / "out.tsv") as writer:
        writer.write({"text": ["a\tb\nc"], "id": [1]})
    assert texts(tmp_path / "out.tsv") == ["a\tb\nc"]


def test_a_space_in_a_single_column_is_a_row(saved, book):
    sheet = book(Tickets=[["text"], ["a"], [" "], ["b"]])
    for source in (saved("text\na\n \nb\n"), saved("text\na\n \nb\n", "data.txt"), sheet):
        assert texts(source) == ["a", "", "b"]


def test_a_nameless_last_column_is_kept_if_it_has_values(saved):
    assert open_table(saved("text,label,,\na,b,,\nc,d,e,\n")).read().columns == {
        "text": ["a", "c"],
        "label": ["b", "d"],
        "column_3": ["", "e"],
    }
    with pytest.raises(BoltError, match=r"Row 3 .* has 4 cells"):
        texts(saved("text,label,\na,b,\nhi, there,c,\n"))


@pytest.mark.parametrize(
    "content",
    [
        "text,label,notes; internal\nhi; you,a,x\n",
        "text,label,a|b|c|d\nhi; you,a,x\n",
        'text;label;"two\nlines, here"\n"hi; you";a;x\n',
        'notes; internal,text,label\nx,"hi; you",a\n',
    ],
)
def test_a_column_name_may_hold_another_separator(saved, content):
    batch = open_table(saved(content), labels="required").read()
    assert (batch.texts, batch.labels, len(batch.columns)) == (["hi; you"], ["a"], 3)


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files(saved, suffix, module, monkeypatch):
    path = saved(module.compress("words\ncafé\n".encode()), f"train.csv{suffix}")
    assert texts(path, text_column="words") == ["café"]
    assert find_parts(path.parent) == {"train": path}
    monkeypatch.setattr(limits, "MAX_STREAMED_BYTES", 1000)
    with pytest.raises(BoltError, match="over the limit"):
        open_table(saved(module.compress(b"text\n" * 999), f"large.csv{suffix}"))


def test_nanosecond_times_need_no_pandas(tmp_path):
    stamp = pa.timestamp("ns")
    table = {
        "text": ["a"],
        "whole": pa.array([2 * 10**9], stamp),
        "fine": pa.array([123], stamp),
        "taken": pa.array([5000], pa.duration("ns")),
        "nested": pa.array([{"at": [1]}], pa.struct({"at": pa.list_(pa.time64("ns"))})),
    }
    parquet.write_table(pa.table(table), tmp_path / "data.parquet")
    shown = in_python(
        "import sys; sys.modules['pandas'] = None; import bolt_datasets; "
        f"print(bolt_datasets.open_table({str(tmp_path / 'data.parquet')!r}).read().columns)"
    )
    assert shown == str(
        {
            "text": ["a"],
            "whole": [datetime.datetime(1970, 1, 1, 0, 0, 2)],
            "fine": ["1970-01-01 00:00:00.000000123"],
            "taken": [datetime.timedelta(microseconds=5)],
            "nested": [{"at": ["00:00:00.000000001"]}],
        }
    )


def test_a_workbook_keeps_the_zeros_that_it_shows(tmp_path):
    cells = [(501, "00000"), (123456, "00000"), (5010001, r"00000\-0000"), (7, "0"), (7, "0.00")]
    with Workbook(tmp_path / "data.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["text", "zip"])
        for row, (number, shown) in enumerate(cells, 1):
            sheet.write(row, 0, "a")
            sheet.write(row, 1, number, workbook.add_format({"num_format": shown}))
    columns = open_table(tmp_path / "data.xlsx").read().columns
    assert columns["zip"] == ["00501", "123456", "00501-0001", 7, 7]


def test_a_text_that_is_stored_once_counts_each_time(book, tmp_path, monkeypatch):
    column = ["x" * 32_000] * 100
    parquet.write_table(pa.table({"text": column}), tmp_path / "data.parquet")
    monkeypatch.setattr(limits, "MAX_LOADED_BYTES", 1_000_000)
    for source in (book(Tickets=[[x] for x in ["text", *column]]), tmp_path / "data.parquet"):
        with pytest.raises(BoltError, match="over the limit"):
            texts(source)


def test_a_far_cell_costs_no_memory(tmp_path):
    with Workbook(tmp_path / "data.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", ["text", "hi"])
        sheet.write("Z100000", "stray")
    open_table(tmp_path / "data.xlsx")
    tracemalloc.start()
    batch = open_table(tmp_path / "data.xlsx").read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert batch.columns == {"text": ["hi", None], "column_2": [None, "stray"]}
    assert peak < 3_000_000


def test_guarded_cells_are_counted(tmp_path, caplog):
    caplog.set_level("INFO", "bolt")
    for target in (tmp_path / "out.csv", "-"):
        caplog.clear()
        with table_writer(target) as writer:
            writer.write({"text": ["@a late again", "fine", "-5"]})
            writer.write({"text": ["@b thanks"]})
        assert "2 cells have an apostrophe" in caplog.text
        assert ".jsonl" in caplog.text


def test_a_long_run_of_digits_is_guarded_at_once():
    code = "from bolt_core.formulas import *; print(guard_formula('-' + '1' * 10**6 + 'x')[:3])"
    assert in_python(code) == "'-1"


def test_many_repeated_columns_are_named_at_once(saved):
    path = saved("text" + ",a" * 16_000 + "\nhi" + ",1" * 16_000 + "\n")
    code = f"import bolt_datasets; print(bolt_datasets.open_table({str(path)!r}).columns[-1])"
    assert in_python(code) == "a_16000"
