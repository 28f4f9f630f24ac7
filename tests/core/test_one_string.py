"""One string is a sequence of texts to Python, and a slip to everybody else."""

import pytest

from bolt_core import BoltError, create_encoder, list_installed
from bolt_core.building import method_spec

TEXT = "Where is my parcel?"


def assert_refused(function):
    with pytest.raises(BoltError, match="takes a list of texts"):
        function(TEXT)
    with pytest.raises(BoltError, match="takes a list of texts"):
        function(texts=TEXT)


@pytest.mark.parametrize("name", ["minilm", "tfidf", "words"])
def test_every_encoder_refuses_it(name):
    assert_refused(create_encoder(name).encode)
    assert_refused(create_encoder(name).encode_layers)


@pytest.mark.parametrize("name", [method["name"] for method in list_installed("methods")])
def test_every_method_refuses_it(name):
    method = method_spec(name).load()
    assert_refused(method.__new__(method).predict)
