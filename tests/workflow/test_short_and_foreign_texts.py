"""No rule outside the method may throw away a text that means something."""

from bolt_workflow import discover, fit, predict

POLISH = ["Gdzie jest moja paczka", "Gdzie jest moja przesylka", "Czy paczka juz wyszla"]
GERMAN = ["Zahlung fehlgeschlagen", "Zahlung wurde abgelehnt", "Kartenzahlung fehlgeschlagen"]


def test_discover_keeps_polish_and_german_in_ascii():
    found = discover(POLISH + GERMAN, classes=2, min_size=1, encoder="tfidf")
    assert found.rows["unassigned"] == 0
    assert len({*found.cluster[:3]}) == len({*found.cluster[3:]}) == 1


def test_english_examples_do_not_turn_other_languages_into_gibberish(demo):
    texts, labels = zip(*demo.labelled, strict=True)
    model = fit(texts, labels, encoder="tfidf", false_reject=0, turns=0)
    foreign = [POLISH[0], GERMAN[0]]
    by_method = model.model.method.predict(foreign)
    assert model.decide(foreign).is_unknown.tolist() == by_method.is_unknown.tolist()
    assert model.decide(foreign).score.tolist() == by_method.score.tolist()


def test_the_users_own_examples_need_no_letter():
    examples = {
        "yes": ["yes", "yes please", "sure", "of course", "👍"],
        "pick_1": ["the first one", "option one", "number one", "first please", "1"],
    }
    rows = [(text, label) for label, texts in examples.items() for text in texts]
    model = fit(*zip(*rows, strict=True), encoder="tfidf", turns=0)
    answers = predict(model, ["👍", "1", " "])
    assert [answer["prediction"] for answer in answers] == ["yes", "pick_1", None]


def test_fit_and_discover_load_no_dataset(monkeypatch):
    monkeypatch.setattr("bolt_core.registry.Registry.dataset", None)
    assert fit(POLISH + GERMAN, list("aaabbb"), encoder="tfidf", turns=0).classes == ["a", "b"]
    assert discover(POLISH + GERMAN, min_size=1, encoder="tfidf").clusters
