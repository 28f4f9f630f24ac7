import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bolt_core import BoltError, Labelled, assert_contract, cache, load_dataset, run
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.training.loop import Loop
from bolt_encoders.training.trainer import Trainer
from bolt_gcd.published.clustering import Clustering
from bolt_gcd.published.method import PretrainedMethod
from bolt_llm.discovery import alup, loop

pytestmark = pytest.mark.slow

BOTH = pytest.mark.parametrize("name", ["loop", "alup"])
DEMO = load_dataset("demo")
QUICK = {"epochs": 2, "restarts": 1, "round-epochs": 1, "neighbours": 10, "batch-size": 128}


def by_length(prompt):
    return str(1 + len(prompt) % 2)


@pytest.fixture
def options(endpoint, tiny_transformer, no_export):
    def make(name, **settings):
        own = {"shortlist": 60} if name == "loop" else {}
        llm = {"llm": "fake", "llm-url": endpoint.url}
        return {"encoder": tiny_transformer(), "settings": {**QUICK, **llm, **own, **settings}}

    return make


@pytest.fixture
def score(options):
    return lambda name, data=DEMO, **settings: run(data, name, lar=0.5, **options(name, **settings))


def test_loop_asks_about_rows_on_both_lists_and_offers_two_clusters():
    features = np.array([[0.0], [1], [4.5], [5.4], [9], [10]])
    found = Clustering(np.array([[0.0], [10]]), np.array([0, 0, 0, 1, 1, 1]))
    # Rows 2 and 3 are the most ambiguous. Rows 3 and 5 have the most strangers.
    neighbours = np.array([[1, 2, 3], [0, 2, 3], [1, 0, 3], [2, 4, 1], [5, 3, 2], [0, 1, 2]])
    assert loop.doubtful_rows(features, found, neighbours, 2).tolist() == [3]
    rng = np.random.default_rng(0)
    (question,) = loop.partner_questions(np.array([3, 5]), found.clusters, neighbours, rng)
    assert question.row == 3 and question.options in [(4, 1), (4, 2)]


def test_loops_answer_is_the_training_partner(score, endpoint, monkeypatch):
    partners, train = {}, Trainer.train

    def watched(trainer, stage, dev_rows=None):
        def loss(batch):
            partners.update(zip(*batch[:2], strict=False))
            return stage.loss(batch)

        train(trainer, replace(stage, loss=loss) if stage.memory else stage, dev_rows)

    monkeypatch.setattr(Trainer, "train", watched)
    questions = []
    for choice in (0, 1):
        endpoint.reply = lambda prompt, choice=choice: f"Option {choice + 1}"
        result = score("loop", llm=f"says-{choice}", **{"round-epochs": 5})
        (lines,) = result.details["llm-transcript"]["rounds"]
        lines = np.array([line.split() for line in lines.split(",")], dtype=int)
        assert len(set(lines[:, 0])) == len(lines) == result.details["llm-calls"] > 0
        assert [partners[row] for row in lines[:, 0]] == lines[:, 2 + choice].tolist()
        questions.append(lines[:, [0, 2, 3]])
    assert np.array_equal(*questions)


def test_alups_answer_spreads_to_a_close_ambivalent_neighbour_only():
    features, centres = np.array([[0.0], [10], [4.9], [5.2], [9.5]]), np.array([[0.0], [10]])
    found = Clustering(centres, np.array([0, 1, 0, 1, 1]))
    doubt = alup.Uncertainty.of(features, centres, np.array([2, 3, 4]))
    assert doubt.near[0].tolist() == [3, 4]
    assert doubt.similarity[0] == pytest.approx(np.exp([-0.1 * 0.3**2, -0.1 * 4.6**2]))
    assert doubt.followers(2, label=0).tolist() == [3]
    rows = doubt.most_uncertain(found.clusters)
    assert alup.category_questions(rows, features, found, 2) == [(2, (0, 1)), (3, (1, 0))]


def test_alups_examples_are_one_match_and_two_abstentions():
    train = Labelled(tuple(f"{c}{n}" for c in "abcde" for n in "01"), np.arange(10) // 2)
    examples = alup.worked_examples(train, np.random.default_rng(0)).split("\n\n")
    for example, is_match in zip(examples, (False, True, False), strict=True):
        query, *offered = (text[0] for text in example.split('"')[1::2])
        assert (query in offered) == is_match
        assert example.endswith(f"Answer: {offered.index(query) + 1 if is_match else 'none'}")


def test_alup_asks_once_a_cluster_and_abstentions_label_nothing(score, endpoint):
    endpoint.reply = lambda prompt: "None."
    result = score("alup")
    assert 0 < result.details["llm-questions"] <= 2 * len(DEMO.classes)
    assert result.details["labelled-rows"] == result.rows["train"]
    assert result.details["llm-unparsable"] == 0
    endpoint.reply = by_length
    assert score("alup", llm="other").details["labelled-rows"] > result.rows["train"]


@BOTH
def test_contract(name, options, endpoint):
    endpoint.reply = by_length
    assert_contract(name, **options(name, **{"full-dev": True}))


@BOTH
def test_a_second_run_asks_the_same_and_test_rows_are_in_no_prompt(name, score, endpoint):
    split = make_split(DEMO, Protocol(0.5, 0.5), ())
    score(name)
    first = sorted(endpoint.prompts)
    endpoint.requests.clear()
    cache(clear=True, kind="llm")
    score(name)
    assert first and sorted(endpoint.prompts) == first
    assert not any(json.dumps(text) in prompt for text in split.texts for prompt in first)


@BOTH
def test_a_rerun_is_free_and_a_result_replays_without_the_llm(name, score, endpoint, tmp_path):
    endpoint.reply = by_length
    first, again = score(name), score(name)
    calls = len(endpoint.requests)
    assert (first.details["llm-calls"], again.details["llm-calls"]) == (calls, 0)
    assert first.details["llm-prompt-tokens"] == 7 * first.details["llm-questions"]
    line = json.dumps(first.as_dict())
    assert not any(text in line for text in DEMO.train.texts)

    file = tmp_path / "results.jsonl"
    file.write_text(f'{{"error": "Its process died."}}\n{line}\n')
    cache(clear=True)
    replaying = {"llm": None, "llm-url": None, "replay": str(file)}
    replayed = score(name, **replaying)
    assert first.metrics == again.metrics == replayed.metrics
    assert first.details["training"] == replayed.details["training"]
    assert (replayed.details["llm"], len(endpoint.requests)) == ("fake", calls)
    with pytest.raises(BoltError, match="ends after round 2"):
        score(name, **replaying, epochs=3)
    with pytest.raises(BoltError, match="no transcript of this run"):
        score({"loop": "alup", "alup": "loop"}[name], **replaying)
    file.write_text(line.replace('"rounds": ["', '"rounds": ["9999'))
    with pytest.raises(BoltError, match="damaged"):
        score(name, **replaying)


@BOTH
def test_a_transcript_of_the_first_release_is_found_and_read_whole(name, mirror, monkeypatch):
    file = Path(__file__).parents[2] / "results/published-runs.jsonl"
    stored = next(
        record["details"]
        for record in map(json.loads, file.read_text().splitlines())
        if (record["method"], record["encoder"], record["fold"]) == (name, "minilm", 0)
    )
    transcript = stored["llm-transcript"]

    def replay_without_training(method, data):
        method.adviser.plan(0, options=len(transcript["rounds"][0].split(",")[0].split()) - 2)
        for _ in transcript["rounds"]:
            method.adviser.consult([], None)
        assert method.adviser.conclude()["llm-transcript"] == transcript
        raise StopIteration

    monkeypatch.setattr(PretrainedMethod, "fit", replay_without_training)
    with pytest.raises(StopIteration):
        run("mcid", name, encoder="minilm", kcr=0.5, lar=0.1, settings={"replay": str(file)})


@BOTH
def test_a_resumed_run_keeps_its_whole_transcript(name, score, endpoint, monkeypatch):
    endpoint.reply = by_length
    whole, update = score(name), Loop._update

    def interrupted(training, *rest):
        training._save()
        if (training._stage.name, training._at.epochs, training._at.updates) == ("clusters", 1, 1):
            raise KeyboardInterrupt
        update(training, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "_update", interrupted)
        score(name)
    resumed = score(name)
    assert resumed.metrics == whole.metrics
    assert resumed.details["llm-transcript"] == whole.details["llm-transcript"]


def test_the_plan_is_shown_and_the_budget_holds(score, endpoint, caplog):
    replies = iter(["Certainly! Here is a poem.", "", "1", "2", "2"])
    endpoint.reply = lambda prompt: next(replies)
    with caplog.at_level(logging.INFO, "bolt"):
        details = score("loop", **{"llm-budget": 5}).details
    assert "at most 120 questions to fake" in caplog.text
    assert (len(endpoint.requests), details["llm-calls"], details["llm-unparsable"]) == (5, 5, 2)
    assert details["llm-over-budget"] > 0


@pytest.mark.parametrize(("reply", "words"), [((500, {}), "500"), ("Hello!", "None of fake's")])
@pytest.mark.parametrize("budget", [3, 5_000])
def test_a_run_without_answers_is_not_scored(score, endpoint, reply, words, budget):
    endpoint.reply = lambda prompt: reply
    with pytest.raises(BoltError, match=words):
        score("alup", **{"llm-retries": 0, "llm-budget": budget})
