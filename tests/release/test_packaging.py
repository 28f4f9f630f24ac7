import re
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PACKAGES = [ROOT / "core", ROOT / "datasets", *sorted(ROOT.glob("plugins/*"))]


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_distribution_has_the_licence_and_a_typing_marker(package):
    assert (package / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    assert len(list(package.glob("src/*/py.typed"))) == 1


def test_the_workflow_extra_brings_parquet_as_it_did():
    brought = Requirement(project(ROOT)["optional-dependencies"]["workflow"][0])
    assert (brought.name, "parquet" in brought.extras) == (project(ROOT)["name"], True)


def test_every_package_and_pin_has_the_changelogs_newest_version():
    version = re.search(r"^## ([\d.]+)$", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[1]
    assert {project(folder)["version"] for folder in [ROOT, *PACKAGES]} == {version}
    needs = [Requirement(need) for each in PACKAGES for need in project(each)["dependencies"]]
    assert {str(need.specifier) for need in needs if "bolt-" in need.name} == {f"=={version}"}
