"""The size of an exported model, and what its server takes to give a first answer."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urljoin
from urllib.request import Request, urlopen

import psutil
from measuring import as_table, emit
from workflow_quality import shuffled_rows

from bolt_workflow import export, fit

ROWS, STARTS = 2000, 5
QUESTION = json.dumps({"texts": ["Where is my parcel?"]}).encode()


def first_answer(model: Path) -> tuple[float, int]:
    """The server's CPU seconds and megabytes, once it has answered."""
    line = [sys.executable, "-m", "bolt_core", "serve", model, "--port=0", "--json"]
    with psutil.Popen(line, stdout=subprocess.PIPE) as server:
        try:
            url = urljoin(json.loads(server.stdout.readline())["url"], "/predict")
            urlopen(Request(url, QUESTION, {"Content-Type": "application/json"})).close()
            return round(sum(server.cpu_times()[:2]), 2), server.memory_info().rss // 10**6
        finally:
            server.terminate()


if __name__ == "__main__":
    for name in ("banking", "clinc"):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "exported")
            model = export(fit(as_table(shuffled_rows(name, 0)[:ROWS]), turns=0), folder)
            size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            starts = [first_answer(folder) for _ in range(STARTS)]
        seconds, megabytes = map(median, zip(*starts, strict=True))
        emit(
            dataset=name,
            rows=ROWS,
            classes=len(model.classes),
            folder_megabytes=round(size / 10**6),
            cpu_seconds=seconds,
            megabytes=megabytes,
        )
