import asyncio
import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from threading import Event
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bolt_core import BoltError, load_dataset
from bolt_core.caching import cache_root
from bolt_workflow import distill, fit, predict, serve
from bolt_workflow.serving.batcher import Batcher

pytestmark = pytest.mark.slow

DEMO = load_dataset("demo")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "model"
    fit(DEMO.train.texts, DEMO.train.labels, out=folder, turns=0)
    return folder


@pytest.fixture(scope="module")
def url(model, bolt_server):
    with bolt_server("serve", model, "--max-body=20000", "--max-batch=50") as server:
        yield server.url


def cached():
    return {f: f.stat().st_mtime_ns for f in cache_root().glob("embeddings/*/*.sqlite")}


def metrics(http, url):
    families = text_string_to_metric_families(http(f"{url}/metrics")[1])
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_concurrent_clients_get_what_predict_gives(model, url, http):
    texts = [
        *DEMO.test.texts,
        " Where’s my order? ",
        "",
        "half an emoji \ud83d",
        "Who won the cup?",
    ]
    requests = [{"texts": texts[start : start + 2]} for start in range(0, len(texts), 2)]
    with ThreadPoolExecutor(32) as clients:
        answers = list(clients.map(lambda body: http(f"{url}/predict", body)[1], requests))
    served = [row for answer in answers for row in json.loads(answer)["predictions"]]
    assert served == [pytest.approx(row, abs=2e-4) for row in predict(model, texts)]
    counted = metrics(http, url)
    assert counted["bolt_unknown_rate",] == sum(row["is_unknown"] for row in served) / len(texts)
    assert counted["bolt_requests_total", "200"] == len(requests)
    assert counted["bolt_queued_texts",] == 0


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        ({"texts": []}, {}, 200),
        ({"texts": ["a"] * 51}, {}, 413),
        ({"texts": ["a" * 20_000]}, {}, 413),
        ([b'{"texts": ["', b"a" * 20_000, b'"]}'], {}, 413),
        ({"texts": "one"}, {}, 422),
        ({"texts": [None]}, {}, 422),
        ({"texts": ["a"], "topk": 3}, {}, 422),
        ({"texts": ["a"], "top_k": 0}, {}, 422),
        ({"texts": ["a"], "top_k": True}, {}, 422),
        ({"texts": ["a"], "false_reject": 1}, {}, 422),
        (b'{"texts": ["a"], "false_reject": NaN}', {}, 422),
        ({"texts": ["a"], "min_confidence": 90}, {}, 422),
        ({"texts": ["a"] * 25, "explain": True}, {}, 200),
        ({"texts": ["a"] * 26, "explain": True}, {}, 413),
        ({"texts": ["a"] * 26, "top_k": 10**9}, {}, 413),
        ({"texts": ["a"], "\ud83d": 3}, {}, 422),
        (b"{not json", {}, 422),
        ({"texts": ["a"]}, {"Content-Type": "text/plain"}, 415),
        ({"texts": ["a"]}, {"Origin": "https://example.org"}, 403),
        ({"texts": ["a"]}, {"Host": "example.org"}, 403),
    ],
)
def test_limits_and_refusals(url, http, body, headers, status):
    assert http(f"{url}/predict", body, headers)[0] == status


def test_an_option_that_it_lacks_is_not_ignored(url, http):
    assert "topk" in http(f"{url}/predict", {"texts": [], "topk": 3})[1]
    assert http(f"{url}/predict?top_k=3", {"texts": []})[0] == 422


def test_requests_set_their_own_options_over_the_server_s(model, bolt_server, http, tmp_path):
    labelled = tmp_path / "labelled.jsonl"
    rows = zip(DEMO.train.texts, DEMO.train.labels, strict=True)
    labelled.write_text("\n".join(json.dumps({"text": t, "label": label}) for t, label in rows))
    texts, defaults = (
        [*DEMO.test.texts[:6], "", "我的快递 \ud83d"],
        {"false_reject": 0.6, "top_k": 2},
    )
    asked = [{}, {"false_reject": 0, "min_confidence": 0.9}, {"top_k": 1}, {"explain": True}] * 2
    flags = ["--false-reject=0.6", "--top-k=2", "--labeled", labelled]
    with bolt_server("serve", model, *flags) as server, ThreadPoolExecutor(8) as clients:
        bodies = [{"texts": texts, **own} for own in asked]
        answers = list(clients.map(http, [f"{server.url}/predict"] * 8, bodies))
    for own, (_, answer) in zip(asked, answers, strict=True):
        examples = labelled if "explain" in own else None
        expected = predict(model, texts, **defaults | own, labeled=examples)
        assert json.loads(answer)["predictions"] == [pytest.approx(r, abs=2e-4) for r in expected]
    assert len({answer for _, answer in answers[:4]}) == 4


def test_health_and_openapi(url, http):
    assert http(f"{url}/health") == (200, '{"status":"ok"}')
    schemas = json.loads(http(f"{url}/openapi.json")[1])["components"]["schemas"]
    assert "is_unknown" in schemas["Prediction"]["properties"]


def test_a_full_queue_refuses_and_then_recovers(model, bolt_server, http):
    body = {"texts": [f"{n} {' '.join(DEMO.test.texts[:6])}" for n in range(40)]}
    with bolt_server("serve", model, "--max-batch=40", "--max-queue=40") as server:
        with ThreadPoolExecutor(8) as clients:
            answers = list(clients.map(http, [f"{server.url}/predict"] * 8, [body] * 8))
        assert {status for status, _ in answers} == {200, 503}
        assert http(f"{server.url}/predict", body)[0] == 200


def test_a_token_a_clean_stop_and_no_trace_of_the_text(model, bolt_server, http):
    before = cached()
    body = json.dumps({"texts": [f"private {os.urandom(8).hex()}"]}).encode()
    with bolt_server("serve", model, env={**os.environ, "BOLT_TOKEN": "secret"}) as server:
        assert http(f"{server.url}/health")[0] == 200
        assert http(f"{server.url}/metrics")[0] == 401
        assert http(f"{server.url}/predict", body, {"Authorization": "Bearer wrong"})[0] == 401
        address = urlsplit(server.url)
        with socket.create_connection((address.hostname, address.port)) as client:
            client.sendall(
                b"POST /predict HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer secret\r\n"
                b"Content-Type: application/json\r\nExpect: 100-continue\r\n"
                b"Content-Length: %d\r\n\r\n" % len(body)
            )
            assert b"100 Continue" in client.recv(100)
            server.terminate()
            with pytest.raises(OSError):
                while True:
                    http(f"{server.url}/health")
            client.sendall(body)
            assert b'"predictions"' in client.makefile("rb").read()
        assert (server.communicate(), server.returncode) == (("", ""), 0)
    assert cached() == before


def test_what_stops_it_from_starting(model, url, monkeypatch):
    with pytest.raises(BoltError, match="needs a token"):
        serve(model, host="0.0.0.0")
    with pytest.raises(BoltError, match="Cannot listen"):
        serve(model, port=urlsplit(url).port)
    with pytest.raises(BoltError, match="`bolt distill` made"):
        serve(model, port=0, teacher=model)
    with pytest.raises(BoltError, match="Add --teacher"):
        serve(model, port=0, doubtful=0.2)
    monkeypatch.setattr("bolt_core.registry.find_spec", lambda name: None)
    with pytest.raises(BoltError, match=r"pip install '\.\[serve\]'"):
        serve(model)


def test_what_arrives_meanwhile_is_batched_and_a_failure_passes():
    batches, release = [], Event()

    def answer(texts):
        release.wait()
        batches.append("".join(texts))
        return [{"inverse": 1 / int(text)} for text in texts]

    async def clients():
        batcher = Batcher(answer, batch=3)
        first = asyncio.create_task(batcher(["0"], 1))
        await asyncio.sleep(0.01)
        others = [asyncio.create_task(batcher([*texts], len(texts))) for texts in ("1", "24", "5")]
        await asyncio.sleep(0)
        release.set()
        return await asyncio.gather(first, *others, return_exceptions=True), batcher.queued

    (failed, *answers), queued = asyncio.run(clients())
    assert (batches, queued, type(failed)) == (["0", "124", "5"], 0, ZeroDivisionError)
    assert [[row["inverse"] for row in rows] for rows in answers] == [[1], [0.5, 0.25], [0.2]]


def test_the_server_says_which_model_it_has(model, url, http):
    manifest = json.loads((model / "model.json").read_bytes())
    id_, created = manifest["checksum"], manifest["notes"]["provenance"]["created"]
    assert json.loads(http(f"{url}/model")[1]) == {
        "id": id_,
        "made_by": "fit",
        "created": created,
        "training_checksum": None,
        "parent": None,
        "method": "ostc-fast",
        "encoder": "minilm",
        "classes": sorted(DEMO.classes),
    }
    assert metrics(http, url)["bolt_model_info", created, id_, "ostc-fast"] == 1
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request(
            "POST", "/predict", '{"texts": []}', {"Content-Type": "application/json"}
        )
        assert connection.getresponse().headers["Bolt-Model"] == id_


def test_a_student_s_teacher_answers_as_in_predict(model, bolt_server, http, tmp_path):
    student = distill(model, DEMO.train.texts, out=tmp_path / "student")
    texts = [f"{text} Thanks." for text in DEMO.test.texts[:60]]
    asked, before = [{}, {"false_reject": 0.6, "min_confidence": 0.5, "top_k": 2}], cached()
    with bolt_server("serve", tmp_path / "student", "--teacher", model, "--doubtful=0.4") as server:
        answers = [http(f"{server.url}/predict", {"texts": texts, **own})[1] for own in asked]
        served = json.loads(http(f"{server.url}/model")[1])
    assert cached() == before
    assert (served["id"], served["teacher"]["id"]) == (student.id, student.provenance.parent)
    for own, answer in zip(asked, answers, strict=True):
        expected = predict(student, texts, teacher=model, doubtful=0.4, **own)
        assert {row["answered_by"] for row in expected} == {"student", "teacher"}
        assert json.loads(answer)["predictions"] == [pytest.approx(r, abs=2e-4) for r in expected]
