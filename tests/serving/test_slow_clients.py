"""Half-sent requests do not keep other clients out."""

import resource
import socket
import sys
from contextlib import ExitStack
from subprocess import PIPE, Popen
from time import sleep
from urllib.parse import urlsplit

import pytest

from bolt_core import load_dataset
from bolt_workflow import discover, fit

HEAD = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
HALVES = [b"", HEAD, HEAD + b'Content-Length: 99\r\n\r\n{"texts"']


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder, train = tmp_path_factory.mktemp("slow"), load_dataset("demo").train
    fit(train.texts[::4], train.labels[::4], out=folder / "serve", encoder="tfidf", turns=0)
    discover(train.texts[::4], out=folder / "review", encoder="tfidf")
    return folder


@pytest.fixture
def connect():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 4096), limits[1]))
    with ExitStack() as clients:

        def connect(url, sent):
            address = urlsplit(url)
            client = socket.create_connection((address.hostname, address.port), timeout=30)
            clients.enter_context(client).sendall(sent)
            return client

        yield connect
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "path", "open_files"),
    [("serve", "/health", 4096), ("serve", "/health", 1024), ("review", "/", 4096)],
)
def test_a_crowd_of_half_sent_requests_makes_room(
    folders, bolt_server, http, connect, command, path, open_files
):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (open_files, open_files))

    with bolt_server(command, folders / command, preexec_fn=limit_files) as server:
        url = server.url.partition("/#")[0]
        http(url + path)
        crowd = [connect(url, HALVES[number % 3]) for number in range(1300)]
        assert http(url + path)[0] == 200
        for client in crowd:
            client.close()
        server.terminate()
        assert server.communicate()[1] == ""


def test_a_silent_client_is_closed_and_a_slow_one_is_answered(folders, connect):
    script = (
        "import sys, bolt_workflow.web.connection as c; from bolt_workflow import serve\n"
        "c._SECONDS_OF_SILENCE = 1; serve(sys.argv[1], port=0)"
    )
    with Popen([sys.executable, "-uc", script, folders / "serve"], stdout=PIPE) as server:
        try:
            url, body = server.stdout.readline().decode().strip(), b'{"texts": ["hello"]}'
            silent = [connect(url, half) for half in HALVES]
            slow = connect(url, HEAD + b"Content-Length: %d\r\n\r\n" % len(body))
            for byte in body:
                sleep(0.1)
                slow.sendall(bytes([byte]))
            assert slow.recv(100).startswith(b"HTTP/1.1 200")
            assert [client.recv(100) for client in silent] == [b""] * 3
        finally:
            server.kill()
