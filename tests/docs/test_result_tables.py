"""The tables in the README and docs/results/ are those that the files in results/ give."""

import json
import re
import runpy
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def renderer(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    return import_module("render_results")


@pytest.fixture
def record(renderer, tmp_path, monkeypatch):
    """Writes lines to a file of an otherwise empty results folder."""
    monkeypatch.setattr("result_tables.records.RESULTS", tmp_path)

    def write(name, lines):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))

    return write


def run(method, score, **fields):
    task = method.partition("-")[0]
    about = {"task": task, "method": method, "dataset": "hwu", "encoder": "minilm", "access": []}
    place = {"kcr": 0.5, "lar": 0.1, "fold": 0, "seed": 0, "seconds": 2.0, "changed": {}}
    hardware = {"cpu": "A chip", "threads": 1, "gpu": None}
    metrics = {"acc" if task == "gcd" else "f1": score}
    return about | place | {"metrics": metrics, "hardware": hardware} | fields


def rendered(renderer, name):
    return renderer.render(f"<!-- {name} -->\n<!-- end -->")


def test_the_pages_show_the_committed_results(renderer):
    for page in renderer.PAGES:
        text = page.read_text("utf-8")
        assert text == renderer.render(text), "Run python docs/render_results.py"


def test_the_section_has_each_table_once_and_shows_every_file(renderer):
    section = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/results/*.md"))
    markers = re.findall(r"^<!-- (?!end )(.*) -->$", section, re.MULTILINE)
    assert sorted([*markers, "headline"]) == sorted(renderer.BLOCKS)
    assert [f.name for f in ROOT.glob("results/*") if f"`results/{f.name}`" not in section] == []


def test_a_block_is_replaced_and_the_prose_is_kept(renderer, record):
    record("promotion", [{"dataset": "sara_chatbot", "promoted": 50, "true_labels": 62.54}])
    assert renderer.render("Before\n<!-- promoting -->\nstale\n<!-- end -->\nAfter\n") == (
        "Before\n<!-- promoting -->\n\n"
        "| Set | F1 from clusters | F1 from true labels |\n"
        "| --- | --: | --: |\n"
        "| Sara | 50.0 | 62.5 |\n\n"
        "From `results/promotion.jsonl`.\n\n<!-- end -->\nAfter\n"
    )


def test_seeds_give_a_mean_and_a_standard_deviation(renderer, record):
    assert "`results/seeds.jsonl` has not been recorded." in rendered(renderer, "seeds")
    record("seeds", [run("gcd-fast", acc, seed=seed) for seed, acc in enumerate([70, 72, 74])])
    assert "| `hwu` | 0.5 / 0.1 | 3 | 72.0 | 2.00 |" in rendered(renderer, "seeds")


def test_a_fast_method_stands_beside_a_tuned_one_on_its_cells_only(renderer, record):
    record("tuned", [run("gcd-tuned", 80, seconds=60), run("ostc-tuned", 90, seconds=30)])
    others = [run("gcd-fast", 0, fold=1), run("gcd-fast", 0, encoder="mpnet")]
    record("fast", [run("gcd-fast", 70), run("ostc-fast", 85), *others])
    assert re.findall(r"^\| `.*", rendered(renderer, "tuned"), re.MULTILINE) == [
        "| `ostc-fast` | - | - | 85.0 | - | - | 85.0 | 2 |",
        "| `ostc-tuned` | - | - | 90.0 | - | - | 90.0 | 30 |",
        "| `gcd-fast` | - | - | 70.0 | - | - | 70.0 | 2 |",
        "| `gcd-tuned` | - | - | 80.0 | - | - | 80.0 | 60 |",
    ]


def test_tools_are_compared_on_the_sets_that_they_share(renderer, record):
    def line(side, name, seconds):
        figures = {"labelled": 100, "macro_f1": 60, "auroc": 70, "fit_seconds": seconds}
        return {"side": side, "set": name, **figures, "hardware": run("", 0)["hardware"]}

    jira, sara = "jira_bugs", "sara_chatbot"
    times = [("bolt", jira, 2), ("bolt", sara, 4), ("autointent", jira, 10)]
    times += [("autointent", sara, 30), ("setfit", sara, 50)]
    record("fitting-peers", [line(*each) for each in times])
    assert rendered(renderer, "fitting").splitlines()[4:9] == [
        "| Jira, Sara | 100 | `bolt fit` | 60.0 | 70.0 | 3.0 |",
        "| Jira, Sara | 100 | AutoIntent | 60.0 | 70.0 | 20.0 |",
        "| Sara | 100 | `bolt fit` | 60.0 | 70.0 | 4.0 |",
        "| Sara | 100 | AutoIntent | 60.0 | 70.0 | 30.0 |",
        "| Sara | 100 | SetFit | 60.0 | 70.0 | 50.0 |",
    ]
    assert [row[1:] for row in import_module("result_tables.headline")._fitting()] == [
        ["60.0 in 4.0 s", "60.0 in 30.0 s", "AutoIntent", 7.5],
        ["60.0 in 4.0 s", "60.0 in 50.0 s", "SetFit", 12.5],
    ]


def test_the_real_sets_scores_replace_only_what_was_measured_again(tmp_path):
    def printed(rows, means):
        table = pd.DataFrame(rows).groupby(["set", "system"]).mean()
        return f"{table.to_string(na_rep='')}\n{json.dumps(means)}\n"

    update = runpy.run_path(str(ROOT / "benchmarks/real_data.py"))["update"]
    (file := tmp_path / "real-data.jsonl").touch()
    rows = [
        {"set": "a_long_name", "system": "bolt", "auroc": 80.5, "rejected": 4.0, "found": 9.5},
        {"set": "a_long_name", "system": "embedding", "auroc": 70.5, "found": 100.0},
        {"set": "a_long_name", "system": "tfidf", "auroc": 75.5},
    ]
    update(file, printed(rows, {"bolt": {"auroc": 80.5}}), traffic=False, curated=False)
    again = printed([rows[0] | {"auroc": 81.5}], {"bolt": {"auroc": 81.5}, "best baseline": {}})
    update(file, again, traffic=False, curated=False)
    update(file, again, traffic=True, curated=True)

    lines = map(json.loads, file.read_text().splitlines())
    stored = {(x.pop("command"), x.pop("labels"), x.pop("set")): x for x in lines}
    ours = {"auroc": 81.5, "rejected": 4.0}
    assert stored["fit", "sample", "a_long_name"] == {
        "bolt": ours,
        "best baseline": {"auroc": 75.5},
    }
    assert stored["fit", "sample", "mean"] == {"bolt": {"auroc": 81.5}}
    assert stored["discover", "sample", "a_long_name"]["best baseline"] == {"found": 100.0}
    assert stored["fit --unlabeled", "tidy", "a_long_name"] == {"bolt": ours}
