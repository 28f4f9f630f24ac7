"""Workbooks other than .xlsx: .ods, .xls and .xlsb."""

import datetime
import struct
import tracemalloc
import zipfile

import pytest
import xlwt

from bolt_core import BoltError
from bolt_datasets import open_table

NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "style", "table", "text")
)
HIDDEN = """<office:automatic-styles><style:style style:name="hidden" style:family="table">
<style:table-properties table:display="false"/></style:style></office:automatic-styles>"""
DAY, MOMENT = datetime.date(2024, 3, 15), datetime.datetime(2024, 3, 15, 9, 30)
TAKEN = datetime.timedelta(hours=30)
VALUES = ["00501", "00501-0001", 7, 0.5, True, DAY, MOMENT, MOMENT.time(), TAKEN]


def cell(shown, kind="string", attributes=""):
    start = f'<table:table-cell office:value-type="{kind}" {attributes}>'
    return f"{start}<text:p>{shown}</text:p></table:table-cell>"


def row(*cells, times=1):
    start = f'<table:table-row table:number-rows-repeated="{times}">'
    return f"{start}{''.join(cells)}</table:table-row>"


def gap(width):
    return f'<table:table-cell table:number-columns-repeated="{width}"/>'


def read_ods(folder, *rows):
    tables = (
        f'<table:table table:name="B" table:style-name="hidden">{row(cell("text"), times=3)}'
        f'</table:table><table:table table:name="A">{"".join(rows)}</table:table>'
    )
    with zipfile.ZipFile(folder / "data.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {NAMESPACES}>{HIDDEN}<office:body><office:spreadsheet>"
            f"{tables}</office:spreadsheet></office:body></office:document-content>",
        )
    return open_table(folder / "data.ods").read()


def test_ods_values_keep_their_zeros_and_types(tmp_path):
    cells = [
        cell("00501", "float", 'office:value="501"'),
        cell("00501-0001", "float", 'office:value="5010001"'),
        cell("7.00", "float", 'office:value="7"'),
        cell("50%", "percentage", 'office:value="0.5"'),
        cell("WAHR", "boolean", 'office:boolean-value="true"'),
        cell("15.03.24", "date", 'office:date-value="2024-03-15"'),
        cell("15.03.24", "date", 'office:date-value="2024-03-15T09:30:00"'),
        cell("09:30", "time", 'office:time-value="PT09H30M00S"'),
        cell("30:00", "time", 'office:time-value="PT30H00M00S"'),
    ]
    rows = [row(cell("text"), cell("value")), *(row(cell("a"), each) for each in cells)]
    assert read_ods(tmp_path, *rows).columns["value"] == VALUES


def test_an_ods_text_has_its_spaces_and_lines_and_not_its_comment(tmp_path):
    text = cell('a<text:s text:c="2"/><text:span>b</text:span>c</text:p><text:p>d<text:tab/>e')
    comment = "<office:annotation><text:p>a note</text:p></office:annotation>"
    noted = text.replace("<text:p>", f"{comment}<text:p>", 1)
    assert read_ods(tmp_path, row(cell("text")), row(noted, times=2)).texts == ["a  bc\nd\te"] * 2


def test_a_far_cell_in_ods_costs_no_memory(tmp_path):
    rows = [row(cell("text")), row(cell("hi"), gap(16_383))]
    read_ods(tmp_path, *rows)
    tracemalloc.start()
    far = [row(gap(16_384), times=1_048_573), row(gap(16_383), cell("stray"))]
    batch = read_ods(tmp_path, *rows, *far)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert batch.columns == {"text": ["hi", None], "column_2": [None, "stray"]}
    assert batch.row_numbers == [2, 1_048_576]
    assert peak < 8_000_000, "the 30 rows that may hold the header take 4 MB at this width"


def test_an_ods_cell_that_is_stored_once_counts_each_time(tmp_path):
    wide = cell("1", "float", 'office:value="1" table:number-columns-repeated="16384"')
    with pytest.raises(BoltError, match="over the limit"):
        read_ods(tmp_path, row(cell("text")), row(wide, times=10**6))


def test_xls_values_keep_their_zeros_and_types(tmp_path):
    cells = [(501, "00000"), (5010001, r"00000\-0000"), (7, "0.00"), (0.5, "0%"), (True, "General")]
    cells += [(DAY, "yyyy-mm-dd"), (MOMENT, "yyyy-mm-dd hh:mm"), (MOMENT.time(), "hh:mm")]
    cells += [(1.25, "[h]:mm:ss"), (10**12, "yyyy-mm-dd")]
    book = xlwt.Workbook()
    sheet, hidden = book.add_sheet("A"), book.add_sheet("B")
    hidden.visibility = 1
    for each in (sheet, hidden):
        each.write(0, 0, "text")
        each.write(0, 2, "value")
        for number, (value, layout) in enumerate(cells, 1):
            each.write(number, 0, "é")
            each.write(number, 2, value, xlwt.easyxf(num_format_str=layout))
    book.save(tmp_path / "data.xls")
    columns = open_table(tmp_path / "data.xls").read().columns
    assert columns == {"text": ["é"] * 10, "value": [*VALUES, 10**12]}


@pytest.mark.parametrize(("layout", "message"), [("00000", "leading zeros"), ("00.0", "workbook")])
def test_xlsb_is_refused_if_it_would_lose_zeros(tmp_path, layout, message):
    text = layout.encode("utf-16-le")
    with zipfile.ZipFile(tmp_path / "data.xlsb", "w") as archive:
        record = struct.pack("<BBHI", 44, 6 + len(text), 164, len(layout)) + text
        archive.writestr("xl/styles.bin", record)
    with pytest.raises(BoltError, match=message):
        open_table(tmp_path / "data.xlsb")
