"""Names and keywords. The sample texts are model-written."""

import re
from statistics import mode

import numpy as np
import pytest

from bolt_workflow import Cluster, discover
from bolt_workflow.discovery import naming
from bolt_workflow.discovery.keywords import keywords, phrases_by_cluster
from bolt_workflow.discovery.traffic import Traffic
from bolt_workflow.discovery.words import clauses

OTHERS = [f"Where is the parcel that I sent on day {day}?" for day in range(30)]
THAI_OTHERS = [f"พัสดุของฉันยังไม่มาถึง {day}" for day in range(9)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@shop can't sign-in, see http://t.co/a now", [["can't", "sign", "in"], ["see"], ["now"]]),
        ("On XX/XX/XXXX I paid 20 dollars", [["On"], ["I", "paid"], ["dollars"]]),
        ("荷物がまだ届いていません。", [["荷物", "が", "まだ", "届いていません"]]),
        ("half \ud83d pair", [["half"], ["pair"]]),
        ("word " * 119 + "unfinished", [["word"] * 119]),
    ],
)
def test_clauses(text, expected):
    assert [[word.typed for word in run] for run in clauses(text)] == expected


@pytest.mark.parametrize(
    ("texts", "first"),
    [
        (["my stolen card", "Stolen card!", "it is a stolen card again"], "stolen card"),
        (["the bill is wrong", "explain my bill", "a bill came"], "bill"),
        (["Die Lampe ist aus", "Das ist eine defekte Lampe", "Es ist die Lampe"], "Lampe"),
        (["今天北京天气怎么样", "明天的天气好吗", "查一下天气"], "天气"),
        (["ฉันลืมรหัสผ่าน", "ขอเปลี่ยนรหัสผ่านใหม่", "รหัสผ่านไม่ถูกต้อง"], "รหัสผ่าน"),
        (["パスワードを忘れました", "パスワードが違います", "新しいパスワードです"], "パスワード"),
    ],
)
def test_the_first_keyword_in_each_script(texts, first):
    assert keywords(phrases_by_cluster([texts, OTHERS, THAI_OTHERS])[0])[0] == first


def name(groups, embed, taken=()):
    """Name clusters whose texts all have the vector (1, 0)."""
    cluster_of = {text: id_ for id_, texts in enumerate(groups) for text in texts}
    traffic = Traffic.of(list(cluster_of), {text: text for text in cluster_of}, set(), 0)
    clusters = [Cluster(i, True, 2, f"#{i}", [], "", None, 3, [], []) for i in range(len(groups))]
    ids = np.array([cluster_of[text] for text in traffic.texts])
    vectors = np.tile([1.0, 0.0], (len(traffic.sample), 1))
    return [c.name for c in naming.named(clusters, ids, traffic, vectors, embed, taken)]


def test_the_most_central_phrase_that_is_free_wins():
    distance = {"refund": 0, "voucher": 1, "parcel": 2}

    def embed(phrases):
        return np.array([[1.0, distance[phrase]] for phrase in phrases])

    groups = [[f"parcel, voucher, refund {end}" for end in ends] for ends in ("12", "34", "56")]
    assert name(groups, embed) == ["refund", "voucher", "parcel"]
    assert name(groups, embed, taken=["Refund"]) == ["voucher", "parcel", "#2"]


def test_few_phrases_are_encoded_and_no_text_again(monkeypatch):
    monkeypatch.setattr(naming, "MOST_PHRASES", 8)
    encoded = []

    def embed(phrases):
        encoded.extend(phrases)
        return np.tile([1.0, 9.0], (len(phrases), 1))

    fruit = "apples, pears, plums, figs, limes, melons, grapes, lemons, mangoes, cherries"
    assert name([[fruit, f"{fruit}!"], ["refund", "a refund"]], embed)[1] == "refund"
    assert len(encoded) == 4


@pytest.mark.slow
def test_the_demo_is_named_by_phrases_of_its_texts(demo):
    texts = [text for text, _ in demo.train]
    found = discover(texts, classes=12)
    for cluster in found.clusters:
        own = [
            text for text, id_ in zip(texts, found.cluster, strict=True) if id_ == cluster.cluster
        ]
        assert any(cluster.name in text for text in own)
    names = {cluster.cluster: cluster.name for cluster in found.clusters}

    def name_for(label):
        """The name of the cluster that holds most of a class."""
        pairs = zip(demo.train, found.cluster, strict=True)
        return names[mode(id_ for (_, own), id_ in pairs if own == label)]

    assert "refund" in name_for("refund_status")
    assert re.search("discount|coupon", name_for("discount_code"))


@pytest.mark.slow
def test_a_cluster_without_shared_words_is_named_by_a_typical_text(demo):
    rows = demo.train + demo.dev + demo.test
    questions = [text for text, label in rows if label == "product_question"]
    known = [row for row in demo.train if row[1] != "product_question"]
    labelled = {"text": [text for text, _ in known], "label": [label for _, label in known]}
    traffic = questions + [text for text, label in demo.test if label != "product_question"]
    assert discover(traffic, labeled=labelled).new_clusters[0].name in questions
