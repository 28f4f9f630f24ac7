import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from bolt_core import BoltError
from bolt_workflow import ClassDiscoverer, OpenSetClassifier


@pytest.mark.slow
def test_a_pipeline_cross_validates(demo):
    frame = pd.DataFrame(demo.labelled, columns=["body", "label"])
    pipeline = make_pipeline(
        FunctionTransformer(lambda f: f["body"]), OpenSetClassifier(false_reject=0)
    )
    assert cross_val_score(pipeline, frame[["body"]], frame["label"], cv=3).mean() > 0.65


@pytest.mark.slow
def test_number_labels_stay_numbers_and_minus_one_may_mark_unknowns(demo):
    texts = [text for text, _ in demo.train]
    y = np.array(
        [demo.known.index(label) + 5 if label in demo.known else -1 for _, label in demo.train]
    )
    fitted = pickle.loads(pickle.dumps(OpenSetClassifier(unknown_label=-1).fit(texts, y)))
    assert fitted.classes_.tolist() == list(range(5, 14))
    assert (fitted.predict(texts) == y).mean() > 0.98
    assert (fitted.classes_[fitted.decision_function(texts).argmax(axis=1)] == y)[y > 0].all()


def test_a_clone_has_the_settings_and_not_the_fit(demo):
    fitted = OpenSetClassifier(encoder="tfidf", unknown_label="other").fit(
        *zip(*demo.labelled, strict=True)
    )
    assert fitted.predict([""]).tolist() == ["other"]
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(["hello"])


@pytest.mark.slow
def test_the_discoverer_takes_partial_labels(demo):
    texts = [text for text, _ in demo.train]
    y = [label if label in demo.known else None for _, label in demo.train]
    labels = make_pipeline(clone(ClassDiscoverer(n_classes=12))).fit_predict(texts, y)
    is_hidden = np.array([label is None for label in y])
    assert (labels[~is_hidden] < 9).all()
    assert (labels[is_hidden] >= 9).mean() > 0.7


@pytest.mark.slow
@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_missing_labels_are_unlabelled_and_numbers_keep_their_order(demo, gap):
    names = demo.hidden + demo.known
    texts = [text for text, _ in demo.train]
    y = pd.Series([names.index(label) for _, label in demo.train], dtype=object)
    y[::7] = gap
    assert OpenSetClassifier(random_state=None).fit(texts, y).classes_.tolist() == list(range(12))
    labels = ClassDiscoverer(random_state=np.int64(1)).fit_predict(texts, y)
    assert labels[y.notna()].tolist() == y.dropna().tolist()


def test_a_text_marker_may_stand_among_number_labels(demo):
    rows = [(text, demo.known.index(label)) for text, label in demo.labelled]
    texts, y = zip(*rows, ("what a lovely day", "unknown"), strict=True)
    fitted = OpenSetClassifier(encoder="tfidf", unknown_label="unknown").fit(texts, y)
    assert fitted.classes_.tolist() == list(range(9))
    assert fitted.predict(texts[:1]).tolist() == [y[0]]


def rows_labelled(demo, labels):
    own = dict(zip(demo.known, labels, strict=False))
    return zip(*((text, own[label]) for text, label in demo.labelled if label in own), strict=True)


@pytest.mark.parametrize(
    ("labels", "unknown"),
    [([-1, 0, 1], -2), ([-1, 1], -2), ([-2.0, -1.0], -3.0), ([0, 1], -1), ([False, True], None)],
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_every_number_or_boolean_is_a_class(demo, labels, unknown, container):
    texts, y = rows_labelled(demo, labels)
    fitted = OpenSetClassifier(encoder="tfidf").fit(texts, container(y))
    assert fitted.classes_.tolist() == labels
    answers = fitted.predict([texts[0], ""]).tolist()
    assert list(map(repr, answers)) == [repr(y[0]), repr(unknown)]
    assert fitted.score([texts[0], ""], y[:2]) == 0.5


def test_a_refused_fit_names_the_users_labels_and_leaves_nothing_fitted(demo):
    texts, y = rows_labelled(demo, [-1, 1])
    classifier = OpenSetClassifier(encoder="tfidf", unknown_label=-1)
    with pytest.raises(BoltError, match=r"unknown label -1, and y has \[1\]"):
        classifier.fit(texts, y)
    for method in (classifier.predict, classifier.decision_function, classifier.unknown_score):
        with pytest.raises(NotFittedError):
            method(["hello"])


@pytest.mark.parametrize("estimator", [OpenSetClassifier, ClassDiscoverer])
def test_a_bare_string_and_a_short_y_are_explained(estimator):
    with pytest.raises(BoltError, match="Put it in a list"):
        estimator().fit("Where is my parcel?", ["a"])
    with pytest.raises(BoltError, match="2 texts but 1 labels"):
        estimator().fit(["one", "two"], ["a"])


def test_the_discoverer_does_not_guess_whether_minus_one_is_a_class(demo):
    texts, y = rows_labelled(demo, [-1, 1, None])
    with pytest.raises(BoltError, match="could be a class"):
        ClassDiscoverer(encoder="tfidf").fit(texts, y)
    fitted = ClassDiscoverer(encoder="tfidf", unlabeled_label=None).fit(texts, y)
    assert fitted.classes_.tolist() == [-1, 1]
