import numpy as np
import pytest

from bolt_core import NONE, BoltError, assert_contract, create_method, run
from bolt_core.building import method_spec
from bolt_encoders.training.tokens import Tokens
from bolt_gcd.tuned import belong_together, thinned
from bolt_workflow import discover


def test_neighbours_attract_unless_two_labels_disagree():
    neighbours, labels = np.array([[1], [2], [1], [2]]), np.array([0, 1, NONE, 0])
    assert belong_together(np.arange(4), neighbours, labels).astype(int).tolist() == [
        [1, 0, 0, 1],
        [0, 1, 1, 0],
        [0, 1, 1, 1],
        [1, 0, 1, 1],
    ]


def test_thinning_drops_only_inner_tokens():
    ids = thinned(Tokens.of([[7], list(range(200))]), np.array([1]), np.random.default_rng(0)).ids
    assert (ids[0], ids[-1]) == (0, 199)
    assert 155 < len(ids) < 185
    assert (np.diff(ids) > 0).all()


def test_it_keeps_the_contract(tiny_transformer, easy_dataset, no_export):
    options = {"encoder": tiny_transformer(), "dataset": easy_dataset, "settings": {"epochs": 2}}
    assert_contract("gcd-tuned", **options)


def test_it_estimates_the_class_count_as_gcd_fast_does(tiny_transformer, easy_dataset, no_export):
    options = {"encoder": tiny_transformer(), "estimate_classes": True}
    fast, tuned = (run(easy_dataset, name, **options) for name in ("gcd-fast", "gcd-tuned"))
    assert tuned.details["estimated-classes"] == fast.details["estimated-classes"]
    assert tuned.metrics["acc"] > 80


@pytest.mark.parametrize("rows", [3, 200])
def test_it_discovers_without_labels(rows, tiny_transformer, easy_dataset, no_export):
    texts = easy_dataset.train.texts[:rows]
    options = {"encoder": tiny_transformer(), "classes": min(rows - 1, 8), "min_size": 1}
    found = discover(texts, method="gcd-tuned", **options)
    assert len(found.clusters) == options["classes"]


def test_a_saved_model_finds_its_student_again(tiny_transformer, easy_dataset, no_export):
    settings = {"epochs": 1, "student": tiny_transformer(layers=3)}
    options = {"encoder": tiny_transformer(), "dataset": easy_dataset, "settings": settings}
    assert_contract("gcd-tuned", **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "names"), [("en", ("mpnet", "minilm")), ("zh", ("multilingual", None))]
)
def test_by_default_only_english_has_a_smaller_student(language, names):
    method = create_method(method_spec("gcd-tuned"), language=language)
    method._choose_student()
    assert (method.encoder.name, method.details.get("student")) == names


def test_it_needs_a_transformer():
    with pytest.raises(BoltError, match="needs a transformer"):
        run("demo", "gcd-tuned", encoder="tfidf")
