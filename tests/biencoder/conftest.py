import pytest

from bolt_core import load_dataset
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.transformer import export


@pytest.fixture(scope="module")
def tiny_encoder(tiny_transformer, tmp_path_factory):
    """A tiny transformer that torch runs, since each export takes seconds, and a new cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOLT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(export, "_trace", lambda *_: None)
        yield tiny_transformer()


@pytest.fixture(scope="session")
def half_known():
    """The demo with half of its classes known, for the given access."""
    return lambda *access: make_split(load_dataset("demo"), Protocol(0.5, 1.0), access)
