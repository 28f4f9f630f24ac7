import shutil
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from bolt_core import BoltError, load_dataset
from bolt_datasets.public import download

PATH = "owner/repo/0123456789abcdef/data/train.tsv"
CONTENT = b"text\tlabel\nhello\tgreet\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    file = tmp_path / "site" / PATH
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    monkeypatch.setitem(download.checksums(), PATH, sha256(CONTENT).hexdigest())
    return tmp_path / "site"


@pytest.fixture
def server(site, empty_cache, monkeypatch):
    requested = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as running:
        Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        running.requested = requested
        monkeypatch.setenv("BOLT_DATA_MIRROR", f"http://127.0.0.1:{running.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield running
        running.shutdown()


def test_a_file_is_downloaded_once(server):
    assert download.fetch_rows(PATH) == [["text", "label"], ["hello", "greet"]]
    assert download.fetch_text(PATH) == CONTENT.decode()
    assert server.requested == [f"/{PATH}"]


def test_a_damaged_cached_copy_is_replaced(server, empty_cache):
    download.fetch_text(PATH)
    (kept,) = empty_cache.rglob("train.tsv")
    kept.write_bytes(CONTENT[:5])
    assert download.fetch_text(PATH) == CONTENT.decode()
    assert kept.read_bytes() == CONTENT


def test_a_corrupt_download_is_not_kept(server, site, empty_cache):
    (site / PATH).write_bytes(b"<html>Sign in to the network</html>")
    with pytest.raises(BoltError, match="does not match its checksum"):
        download.fetch_text(PATH)
    assert not list(empty_cache.glob("datasets/*/data/*"))


def test_a_server_that_is_down(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(BoltError, match=r"connection failed.\n.*BOLT_DATA_MIRROR"):
        download.fetch_text(PATH)


def test_the_command_reports_a_missing_file(server, bolt):
    done = bolt("run", "-d", "mcid", status=2)
    assert "the server answered 404" in done.stderr


def test_a_whole_dataset_over_http(mirror, server, site):
    (folder,) = mirror.glob("CNIC-DSL/*/*/data/mcid")
    shutil.copytree(folder, site / folder.relative_to(mirror))
    assert len(load_dataset("mcid").test) == 331
    assert len(server.requested) == 4


def test_a_folder_mirror_is_checked_too(site, monkeypatch):
    monkeypatch.setenv("BOLT_DATA_MIRROR", str(site))
    assert download.fetch_text(PATH) == CONTENT.decode()
    (site / PATH).write_bytes(CONTENT.replace(b"\n", b"\r\n"))
    with pytest.raises(BoltError, match="does not match its checksum"):
        download.fetch_text(PATH)
    with pytest.raises(BoltError, match="BOLT_DATA_MIRROR has no"):
        load_dataset("banking")
