import json
from itertools import product

import pytest


def make_record(method="mine", score=50.0, **fields):
    """A made-up result in which every metric has the value `score`."""
    names = ("acc", "k-acc", "n-acc") if fields.get("task") == "gcd" else ("f1", "k-f1", "n-f1")
    place = {"task": "ostc", "dataset": "own", "kcr": 0.25, "lar": 0.1, "fold": 0, "seed": 0}
    result = {"seconds": 1.0, "metrics": dict.fromkeys(names, score), "status": "done"}
    return {**place, "method": method, "encoder": "minilm", "access": [], **result, **fields}


@pytest.fixture
def record():
    return make_record


@pytest.fixture
def results_file(tmp_path):
    """Two made-up methods on part of the paper's grid. One has curves and a hostile name."""
    stage = {"losses": [2.0, 1.0, 0.5], "dev-scores": [60, 70, 75]}
    names = {"steady": 70, '=<a href="//x">$a_b|&</a></script><img src=x onerror=alert(1)>': 40}
    records = [
        make_record(
            method,
            base + 20 * lar - 8 * kcr + fold,
            **{"dataset": dataset, "kcr": kcr, "lar": lar, "fold": fold, "seconds": 9000 / base},
            details={"training": {"head": stage, "tail": {"losses": [3.0, 2.5]}}}
            if base < 50
            else {},
        )
        for (method, base), dataset, kcr, lar, fold in product(
            names.items(), ("banking", "mcid"), (0.25, 0.5), (0.1, 1.0), range(5)
        )
    ]
    file = tmp_path / "results.jsonl"
    file.write_text("".join(json.dumps(each) + "\n" for each in records))
    return file
