import sys

import pytest

from bolt_core import BoltError
from bolt_datasets import open_table, table_writer


def test_parquet_without_its_library_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    (tmp_path / "in.parquet").write_bytes(b"PAR1")
    with pytest.raises(BoltError, match=r"pip install '\.\[parquet\]'"):
        open_table(tmp_path / "in.parquet")
    with pytest.raises(BoltError, match=r"\[parquet\]"), table_writer(tmp_path / "out.parquet"):
        pass
    assert not (tmp_path / "out.parquet").exists()
