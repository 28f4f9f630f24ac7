"""What a grid expands to. Nothing here runs a cell."""

import json
from collections import Counter
from pathlib import Path

import pytest

from bolt_core import BoltError, bench
from bolt_core.benchmark import local
from bolt_core.benchmark.grid import combinations, read_grids, values
from bolt_core.registry import installed


@pytest.fixture
def planned(tmp_path):
    def dry_run(grid=None, **options):
        records = bench(grid, out=tmp_path / "runs", dry_run=True, **options)
        assert not (tmp_path / "runs").exists()
        return records

    return dry_run


def size(grid):
    methods = values(grid, "method")
    return len(list(combinations(grid))) * len(values(grid, "dataset")) * len(methods)


@pytest.mark.parametrize(
    ("preset", "cells"),
    [
        ("bolt", 540),
        ("bolt-ostc", 15 * 540),
        ("bolt-gcd", 7 * 540),
        ("bolt-backbones", 3 * 540),
        ("bolt-sampling", 17 * 12 * 5 * 2),
        ("bed", 3),
        ("bed-main", (10 + 7 * 3) * 3),
    ],
)
def test_a_preset_has_its_papers_cells(preset, cells):
    assert sum(map(size, read_grids(preset, {}))) == cells


@pytest.mark.parametrize("preset", [preset.name for preset in installed().presets()])
def test_a_preset_names_real_datasets(preset):
    names = {spec.name for spec in installed().datasets()}
    assert all(set(values(grid, "dataset")) <= names for grid in read_grids(preset, {}))


@pytest.mark.parametrize("name", ["published", "biencoder"])
def test_a_committed_grid_has_the_cells_of_its_committed_results(name, planned, mirror):
    def cells(records):
        place = ("method", "dataset", "encoder", "kcr", "lar", "fold", "seed", "access")
        return sorted(str([record[key] for key in place]) for record in records)

    root = Path(__file__).parents[2]
    lines = (root / f"results/{name}-runs.jsonl").read_text().splitlines()
    assert cells(planned(root / f"benchmarks/{name}_runs.toml")) == cells(map(json.loads, lines))


def test_a_method_keeps_to_the_table_that_lists_it():
    grids = read_grids("bolt-ostc", {"method": "adb,llm-msp"})
    assert [(grid["method"], grid["encoder"]) for grid in grids] == [
        (["adb"], None),
        (["llm-msp"], "meta-llama/Llama-3.1-8B-Instruct"),
    ]


def test_options_override_the_file(planned, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    records = planned("examples/sweep.toml", fold="4", seed="1,2")
    assert {(record["fold"], record["split"]) for record in records} == {(4, "dev")}
    assert Counter(str(record["changed"]) for record in records) == {
        "{'reject': 0.05}": 2,
        "{'reject': 0.3}": 2,
        "{'encoder.dimensions': 64}": 2,
        "{'encoder.dimensions': 256}": 2,
    }


def test_a_setting_goes_only_to_the_methods_that_have_it(planned):
    records = planned(encoder="tfidf", settings={"rounds": "7,8,8"}, transductive=True)
    assert [(r["method"], r["changed"], "test-texts" in r["access"]) for r in records] == [
        ("ostc-fast", {}, False),
        ("gcd-fast", {"rounds": 7}, True),
        ("gcd-fast", {"rounds": 8}, True),
    ]


def test_cells_with_the_same_rows_are_neighbours(planned, tmp_path):
    file = tmp_path / "grid.toml"
    file.write_text('fold = "0-1"\n[[grid]]\nmethod = "ostc-fast"\n[[grid]]\nmethod = "kmeans"')
    assert [record["fold"] for record in planned(file, encoder="tfidf")] == [0, 0, 1, 1]


def test_all_folds_follow_the_sampling(planned, toy):
    records = planned(method=str(toy), fold="all", sampling="fold5,fold10")
    assert Counter(record["sampling"] for record in records) == {"fold5": 5, "fold10": 10}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("kcr = 25", "For 25%, give 0.25"),
        ('kcr = "half"', "--kcr takes numbers"),
        ('fold = "3-1"', "--fold takes whole numbers"),
        ("fold = 5", "from 0 to 4"),
        ("fold = []", "is empty"),
        ('seed = "0-99999999"', "200,000 cells"),
        ('datasets = "demo"', "Did you mean 'dataset'"),
        ('method = "ostc-fats"', "Did you mean 'ostc-fast'"),
        ("set.rige = 1", "Did you mean 'ridge'"),
        ("set = 1", r"\[set\] table"),
        ('transductive = "no"', "true or false"),
        ("[grid]\nkcr = 0.5", r"\[\[grid\]\]"),
        ('extends = "blot"', "Did you mean 'bolt'"),
        ("kcr = ", "not TOML"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(content, message, planned, tmp_path):
    (tmp_path / "grid.toml").write_text(content)
    with pytest.raises(BoltError, match=message):
        planned(tmp_path / "grid.toml", encoder="tfidf")


@pytest.mark.parametrize(
    ("jobs", "gpus", "per_gpu", "shares"),
    [
        (3, "", 1, [("2", None)] * 3),
        (20, "", 1, [("1", None)] * 8),
        (4, "2,5", 1, [("4", "2"), ("4", "5")]),
        (4, "2,5", 2, [("2", "2"), ("2", "5")] * 2),
    ],
)
def test_jobs_share_cores_and_gpus(jobs, gpus, per_gpu, shares, monkeypatch):
    monkeypatch.setattr(local, "cpu_count", lambda: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", gpus)
    environments = local.share_machine(jobs, per_gpu)
    assert [(e["OMP_NUM_THREADS"], e.get("CUDA_VISIBLE_DEVICES")) for e in environments] == shares
