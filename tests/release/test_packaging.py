from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("package", [ROOT / "core", ROOT / "datasets", *ROOT.glob("plugins/*")])
def test_a_distribution_has_the_licence_and_a_typing_marker(package):
    assert (package / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    assert len(list(package.glob("src/*/py.typed"))) == 1
