import random

import pytest

from bolt_core import Access, MethodSpec
from bolt_ostc.fast import OstcFast
from bolt_ostc.options import FastSettings
from bolt_workflow import fit, predict
from bolt_workflow.examples import read_examples
from bolt_workflow.fitted import FittedMethod
from bolt_workflow.promotion.comparing import cross_validated
from bolt_workflow.unlabelled import with_unlabelled


@pytest.fixture
def spy():
    """A method with access to unlabelled rows, and what each of its fits learned and scored."""
    fits = []

    class Spy(OstcFast):
        def fit_features(self, data, features):
            fits.append({"labelled": {*data.labelled.texts}, "unlabelled": data.unlabelled})
            super().fit_features(data, features.take(slice(len(data.labelled))))

        def predict_features(self, features):
            fits[-1]["scored"] = set(features.texts)
            return super().predict_features(features)

    options = {"settings": FastSettings, "access": frozenset({Access.UNLABELLED})}
    return MethodSpec(name="spy", task="ostc", summary="", target=Spy, **options), fits


def test_the_sample_is_bounded_distinct_and_free_of_the_row_order(monkeypatch):
    monkeypatch.setattr("bolt_workflow.unlabelled._MOST_SAMPLED", 200)
    examples = read_examples(["text 0", "text 1", "own", ""], ["a", "b", None, None])
    texts = [f"text {n}" for n in range(5_000)] + ["flood"] * 5_000 + [""]
    sampled = with_unlabelled(examples, iter(texts))
    assert (len(set(sampled.unlabelled)), sampled.counts()["unlabelled"]) == (200, 10_001)
    numbers = [int(text[5:]) for text in sampled.unlabelled if text.startswith("text")]
    assert sum(numbers) / len(numbers) == pytest.approx(2_500, abs=300)
    random.Random(0).shuffle(texts)
    assert with_unlabelled(examples, texts).unlabelled == sampled.unlabelled
    assert {*with_unlabelled(examples, ["text 1", "new"]).unlabelled} == {"own", "new"}


def test_refits_find_hidden_rows_in_their_traffic_and_never_score_those(demo, spy, monkeypatch):
    for module in ("fitted", "expectations"):
        monkeypatch.setattr(f"bolt_workflow.{module}.MOST_UNLABELLED_IN_A_REFIT", 50)
    (method, fits), traffic = spy, [text for text, _ in demo.test]
    rows = [{"note": text, "label": label} for text, label in [*demo.labelled, ("stray", None)]]
    backlog = {"id": traffic[::-1], "note": traffic}
    fit(rows, unlabeled=backlog, text_column="note", method=method, encoder="tfidf")
    whole, *turns = fits
    assert set(whole["unlabelled"]) == {*traffic, "stray"}
    assert len(turns) == 5
    for turn in turns:
        hidden, seen = whole["labelled"] - turn["labelled"], set(turn["unlabelled"])
        assert len(turn["unlabelled"]) == 50
        assert len(seen & hidden) == 50 * len(hidden) // len(demo.labelled)
        assert len(turn["scored"]) == len(hidden - seen)
        assert not turn["scored"] & seen


def test_a_promotions_comparison_takes_one_sample_of_the_traffic(demo, spy):
    (method, fits), traffic = spy, [f"text {n}" for n in range(600)]
    examples = with_unlabelled(read_examples(*zip(*demo.labelled[::5], strict=True)), traffic)
    fitted = FittedMethod.fit(method, examples, "tfidf", None, None, seed=0)
    cross_validated(fitted, examples, examples, set())
    assert [fit["unlabelled"] for fit in fits[1:]] == [examples.unlabelled[:500]] * 10


def test_the_language_of_the_traffic_counts(demo, caplog):
    german = [f"Wo bleibt eigentlich meine Bestellung mit der Nummer {n}?" for n in range(10)]
    german += [f"Ich warte seit {n} Tagen auf die Erstattung" for n in range(10)]
    options = {"unlabeled_text_column": "Notiz", "encoder": "tfidf", "method": "ostc-fast"}
    classifier = fit(
        *zip(*demo.labelled[::4], strict=True), unlabeled={"Notiz": german}, turns=0, **options
    )
    assert classifier.model.method.encoder.language == "mul"
    assert "ostc-fast does not learn from unlabelled rows" in caplog.text


def test_unlabelled_rows_choose_the_method_unless_one_is_named(demo, bolt, write_csv, tmp_path):
    rows, options = demo.labelled[::3], {"encoder": "tfidf", "turns": 0}
    traffic = [text for text, _ in demo.test]
    labelled = write_csv(tmp_path / "labelled.csv", rows)
    mixed = write_csv(tmp_path / "mixed.csv", rows + [(text, "") for text in traffic])
    assert fit(labelled, **options).model.spec.name == "ostc-fast"
    assert fit(labelled, unlabeled=labelled, **options).model.spec.name == "ostc-fast"
    assert fit(mixed, method="ostc-fast", **options).model.spec.name == "ostc-fast"

    flags = ["--unlabelled=-", "-e", "tfidf", "--turns=0", "--json", "-o", tmp_path / "model"]
    (report,) = bolt("fit", labelled, *flags, input="\n".join(traffic)).records
    assert (report["method"], report["unlabelled_learned"]) == ("ostc-semi", len(traffic))
    expected = predict(fit(mixed, **options), traffic)
    assert predict(tmp_path / "model", traffic) == [pytest.approx(r, abs=2e-4) for r in expected]


def test_fit_says_when_the_unlabelled_texts_were_not_used(demo, bolt, write_csv, tmp_path):
    rows = demo.labelled[::3] + [(text, "") for text, _ in demo.test[:5]]
    mixed = write_csv(tmp_path / "mixed.csv", rows)
    printed = bolt("fit", mixed, "-e", "tfidf", "--turns=0", "-o", tmp_path / "model").stdout
    assert "The unlabelled texts were not used" in printed
    assert "It learned from" not in printed
