import datetime
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bolt_core import BoltError
from bolt_datasets import add_columns, open_table, table_writer

SUFFIXES = [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"]
RISKY = ["=1+1", "+cmd", "-a", "@x", "\t=1", " =1", "'=1", "-5", "'-5", "{=1}", "<r><f>1</f></r>"]


def write(path, *batches, **options):
    with table_writer(path, **options) as writer:
        for batch in batches:
            writer.write(batch)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_is_written_reads_back(tmp_path, suffix):
    texts = [*RISKY, "é 中文", 'a,"b"\tc', "two\nlines", "bare\rreturn", "007", "\x1b[0m"]
    rows = {"text": texts, "=sum": ["x"] * len(texts)}
    path = write(tmp_path / f"out{suffix}", rows, rows)
    assert open_table(path).read().columns == {name: rows[name] * 2 for name in rows}
    assert list(tmp_path.iterdir()) == [path]


@given(st.lists(st.text("'=-+@1.e, \t\r\n\"a;é"), min_size=1), st.sampled_from([".csv", ".tsv"]))
def test_any_text_survives_csv(tmp_path_factory, texts, suffix):
    rows = {"text": texts, "id": list(map(str, range(len(texts))))}
    path = write(tmp_path_factory.getbasetemp() / f"any{suffix}", rows)
    assert open_table(path).read().columns == rows


def test_formulas_are_guarded_and_numbers_are_not(capsys):
    write("-", {"=a": ["=1+1", "-5", -0.25, "-1e-05", "-1+2", "+44", "@me"]})
    assert capsys.readouterr().out == "'=a\n'=1+1\n-5\n-0.25\n-1e-05\n'-1+2\n+44\n'@me\n"


def test_a_workbook_holds_no_formula(tmp_path):
    with zipfile.ZipFile(write(tmp_path / "out.xlsx", {"=text": RISKY})) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    assert b"=1+1" in sheet
    assert b"<f>" not in sheet


def test_workbook_values_keep_their_types(tmp_path):
    values = [True, -3, 0.5, datetime.date(2024, 3, 15), None, 12345678901234567]
    path = write(tmp_path / "out.xlsx", {"text": list("abcdef"), "value": values})
    assert open_table(path).read().columns["value"] == [*values[:-1], "12345678901234567"]


def test_a_text_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(BoltError, match="32,767 characters in a cell, and row 2"):
        write(tmp_path / "out.xlsx", {"text": ["x" * 40_000]})
    assert not list(tmp_path.iterdir())


def test_csv_is_marked_for_excel_when_it_needs_to_be(tmp_path):
    assert write(tmp_path / "a.csv", {"text": ["a"]}).read_bytes() == b"text\na\n"
    marked = write(tmp_path / "b.csv", {"text": ["a"]}, {"text": ["é"]})
    assert marked.read_bytes() == b"\xef\xbb\xbftext\na\n\xc3\xa9\n"


def test_parquet_types_may_change_between_batches(tmp_path):
    path = write(
        tmp_path / "out.parquet",
        {"text": [None], "number": [1], "mixed": [1]},
        {"text": ["a"], "number": [0.5], "mixed": ["x"]},
    )
    expected = {"text": [None, "a"], "number": [1.0, 0.5], "mixed": ["1", "x"]}
    assert open_table(path).read().columns == expected


def test_json_lines_are_valid_json(tmp_path):
    rows = {"score": np.array([np.nan]), "flag": [np.True_], "text": ["\ud83d"]}
    line = write(tmp_path / "out.jsonl", rows).read_text()
    assert json.loads(line) == {"score": None, "flag": True, "text": "\ud83d"}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interruption_leaves_the_old_file(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), table_writer(path) as writer:
        writer.write({"text": ["new"]})
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_never_replaced(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("text\na\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("in.csv", "soft.csv", "hard.csv", "new/../in.csv"):
        with pytest.raises(BoltError, match="also the input"):
            write(tmp_path / name, {"text": ["b"]}, inputs=[None, source])
    assert source.read_text() == "text\na\n"


def test_unusable_targets(tmp_path):
    with pytest.raises(BoltError, match="is a folder"):
        write(tmp_path)
    with pytest.raises(BoltError, match=r"one of \.csv"):
        write(tmp_path / "out.doc")


def test_input_columns_are_never_lost():
    merged = add_columns({"score": [1], "input_score": [2], "Nearest": [3]}, {"score": [4]})
    assert merged == {"input_score_2": [1], "input_score": [2], "Nearest": [3], "score": [4]}
    assert add_columns({"Score": [1]}, {"score": [2]}) == {"input_Score": [1], "score": [2]}
