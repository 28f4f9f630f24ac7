import runpy
from pathlib import Path

from bolt_core import create_encoder
from bolt_core.protocol import Protocol, make_split

EXAMPLE = Path(__file__).parents[2] / "examples/fine_tuning.py"


def test_the_example_tunes_the_top_two_blocks(tiny_transformer, easy_dataset):
    encoder = create_encoder(tiny_transformer(layers=3))
    data = make_split(easy_dataset, Protocol(0.5, 0.5), ()).training
    tuned = runpy.run_path(str(EXAMPLE))["fine_tune"](encoder, data, seed=0)
    assert {name.split(".")[3] for name in tuned.tuning.weights} == {"1", "2"}
