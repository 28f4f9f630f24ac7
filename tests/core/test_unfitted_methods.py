import pytest

from bolt_core import BoltError, OstcMethod, Settings, create_encoder, list_installed
from bolt_core.building import create_method, method_spec


@pytest.mark.parametrize("name", [method["name"] for method in list_installed("methods")])
def test_every_method_says_that_it_has_not_been_fitted(name):
    with pytest.raises(BoltError, match=r"has (not been|to be) fitted"):
        create_method(method_spec(name), "tfidf").predict(["Where is my parcel?"])


@pytest.mark.slow
def test_so_does_one_whose_encoder_needs_no_fit():
    with pytest.raises(BoltError, match="has not been fitted"):
        create_method(method_spec("ostc-fast"), "minilm").predict(["Where is my parcel?"])


def test_a_fault_after_the_fit_keeps_its_own_error():
    class Misspelt(OstcMethod):
        def fit(self, data):
            self.centres = []

        def predict(self, texts):
            return self.centers

    method = Misspelt(Settings(), create_encoder("tfidf"))
    method.fit(None)
    with pytest.raises(AttributeError, match="centers"):
        method.predict(["hello"])
