import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("package", [ROOT / "core", ROOT / "datasets", *ROOT.glob("plugins/*")])
def test_a_distribution_has_the_licence_and_a_typing_marker(package):
    assert (package / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    assert len(list(package.glob("src/*/py.typed"))) == 1


def test_the_workflow_extra_brings_parquet_as_it_did():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    brought = Requirement(project["optional-dependencies"]["workflow"][0])
    assert (brought.name, "parquet" in brought.extras) == (project["name"], True)
