"""Kills, rival commands and a real Dask cluster."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from bolt_core import BoltError, bench
from bolt_core.benchmark.store import Store

pytestmark = pytest.mark.slow

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
PLAIN_METRIC = """
from bolt_core import MetricSpec, hookimpl

def right(outcome):
    return int((outcome.prediction.nearest == outcome.truth).sum())

@hookimpl
def register_metrics():
    yield MetricSpec(name="right", task="ostc", summary="", target=right)
"""


@pytest.fixture
def plain_metric(tmp_path, monkeypatch):
    """Hides bolt-ostc behind a plugin of one metric, so that no worker waits for scikit-learn."""
    (metadata := tmp_path / "site/bolt_ostc-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: bolt-ostc\nVersion: 1")
    (metadata / "entry_points.txt").write_text("[bolt]\nbolt-ostc = plain_metric")
    (tmp_path / "site/plain_metric.py").write_text(PLAIN_METRIC)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)


def sound_records(folder):
    """The finished records, each checked against its saved predictions."""
    records = [json.loads(file.read_text()) for file in folder.glob("cells/*.json")]
    for record in records:
        outcome = Store(folder).outcome(record)
        assert record["metrics"] == {"right": sum(outcome.prediction.nearest == outcome.truth)}
    return {record["cell"]: record for record in records}


def test_twenty_kills_lose_and_damage_nothing(command, plain_metric, tmp_path):
    rng, reported, workers = random.Random(0), {}, []
    command += ["--fold", "all", "--seed", "0-39", "-j", "2"]
    for _ in range(20):
        with subprocess.Popen(command, **PIPES) as process:
            for line in process.stdout:
                record = json.loads(line)
                if record["cell"] not in reported:
                    reported[record["cell"]] = record
                    break
            children = psutil.Process(process.pid).children()
            time.sleep(rng.uniform(0, 0.02))
            process.kill()
            workers += children
            whole_lines = process.stdout.read().split("\n")[:-1]
            reported |= {record["cell"]: record for record in map(json.loads, whole_lines)}
        stored = sound_records(tmp_path / "runs")
        assert reported.items() <= stored.items()
        reported = stored

    subprocess.run(command, check=True, **PIPES)
    final = sound_records(tmp_path / "runs")
    assert len(final) == 200
    assert reported.items() < final.items()
    left = psutil.wait_procs(workers, timeout=1)[1]
    assert workers and all(each.status() == psutil.STATUS_ZOMBIE for each in left)


def test_two_commands_on_one_folder_do_no_harm(command, plain_metric, tmp_path):
    rivals = [subprocess.Popen([*command, "--seed", "0-39"], **PIPES) for _ in range(2)]
    outputs = [rival.communicate()[0].splitlines() for rival in rivals]
    stored = {cell: each["metrics"] for cell, each in sound_records(tmp_path / "runs").items()}
    assert [rival.returncode for rival in rivals] == [0, 0]
    assert len(stored) == 40
    for lines in outputs:
        assert {record["cell"]: record["metrics"] for record in map(json.loads, lines)} == stored


def test_ctrl_c_stops_a_long_cell(command):
    pipes = {**PIPES, "stderr": subprocess.PIPE, "start_new_session": True}
    # A shell's background job ignores SIGINT, and the command would inherit that.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*command, "--set", "pause=0,600"], **pipes) as process:
        try:
            process.stdout.readline()
            os.killpg(process.pid, signal.SIGINT)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in errors


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, which have a folder and a cache of their own."""
    dask, home = Path(sys.executable).with_name("dask"), tmp_path / "elsewhere"
    home.mkdir()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", home / "scheduler.json"]
    environment = {**os.environ, "BOLT_CACHE": str(home), "TMPDIR": str(home)}
    worker = ["worker", "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        processes = []
        for role in (["scheduler", "--port", "0"], worker, worker):
            started = subprocess.Popen([dask, *role, *local], cwd=home, env=environment, **PIPES)
            processes.append(stack.enter_context(started))
            stack.callback(started.kill)
        from distributed import Client

        with Client(scheduler_file=home / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, *processes


def test_dask_matches_a_serial_run_though_a_worker_is_killed(cluster, toy, tmp_path):
    address, scheduler, *workers = cluster
    data = tmp_path / "own.csv"
    rows = (f"{'word ' * (n % 13)}row {n},class{n % 10}\n" for n in range(300))
    data.write_text("text,label\n" + "".join(rows))
    options = {"dataset": f"demo,{data}", "method": str(toy), "fold": "all", "seed": "0-2"}
    serial = bench(out=tmp_path / "serial", **options)

    seen = set()

    def kill_one_and_hide_the_files(record):
        data.unlink(missing_ok=True)
        toy.unlink(missing_ok=True)
        if len(seen) == 2:
            workers[0].kill()
        seen.add(record["details"]["process"])

    files = {file: file.read_text() for file in (data, toy)}
    options |= {"scheduler": address, "settings": {"pause": 0.05}}
    spread = bench(out=tmp_path / "dask", on_record=kill_one_and_hide_the_files, **options)
    assert seen == {worker.pid for worker in workers}
    assert workers[0].wait(timeout=60) == -signal.SIGKILL
    assert [record["metrics"] for record in spread] == [record["metrics"] for record in serial]

    for file, text in files.items():
        file.write_text(text)
    with pytest.raises(BoltError, match="run again to resume"):
        bench(out=tmp_path / "lost", on_record=lambda record: scheduler.kill(), **options)


@pytest.mark.parametrize("scheme", ["tcp", "nonsense"])
def test_a_wrong_scheduler_gives_a_short_error(scheme, bolt_process, command, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.2s")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}"
        (line,) = bolt_process(*command[1:], "--scheduler", address, status=2).stderr.splitlines()
    assert line.startswith(f"Error: No Dask scheduler at {address}")


def test_a_worker_that_grows_by_400_mb_a_cell_keeps_its_dataset(bolt, command):
    done = bolt(*command[1:], "--set", "fault=grow", "--set", "pause=1.1", "--fold", "0-2")
    assert [record["status"] for record in done.records] == ["done"] * 3
    assert len({record["details"]["process"] for record in done.records}) == 1
