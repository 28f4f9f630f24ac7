"""The default method of `discover` on tiny, repetitive or foreign input, and with a given count."""

import pytest

from bolt_core import BoltError, load_dataset
from bolt_workflow import discover

DEMO = load_dataset("demo")
KNOWN = sorted(set(DEMO.train.labels))[:3]


def examples(each):
    pairs = list(zip(DEMO.train.texts, DEMO.train.labels, strict=True))
    rows = [row for name in KNOWN for row in [row for row in pairs if row[1] == name][:each]]
    return [{"text": text, "label": label} for text, label in rows]


def sizes(texts, **options):
    return [cluster.size for cluster in discover(texts, encoder="tfidf", **options).new_clusters]


@pytest.mark.parametrize("each", [1, 20])
@pytest.mark.parametrize(("rows", "new"), [(5, 0), (120, 0), (20, 19), (120, 20)])
def test_a_given_count_is_kept(each, rows, new):
    texts = DEMO.test.texts[:: len(DEMO.test.texts) // rows][:rows]
    assert len(sizes(texts, labeled=examples(each), classes=3 + new, min_size=1)) == new


def test_a_high_count_leaves_the_known_classes_their_rows():
    found = discover(DEMO.test.texts, labeled=examples(20), classes=20, encoder="tfidf")
    assert found.rows["known"] > 10


def test_a_count_is_refused_by_a_method_that_takes_none():
    with pytest.raises(BoltError, match="counts the classes itself"):
        sizes(DEMO.test.texts, classes=5, method="gcd-open")


def test_each_of_a_few_repeated_messages_is_a_cluster():
    assert sizes(["where is my parcel", "pay my bill", "reset password"] * 25) == [25, 25, 25]


def test_repeated_messages_fill_the_few_clusters_that_a_tiny_file_may_have():
    # 27 rows allow two clusters.
    assert sizes(list(DEMO.test.texts[:3]) * 9) == [9, 9]


def test_one_template_is_one_cluster():
    texts = [f"Your order {n} has been shipped and will arrive on Monday" for n in range(100, 200)]
    assert sizes(texts) == [100]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_texts_in_another_script_than_the_examples_are_new():
    topics = [
        "我的包裹在哪里",
        "快递什么时候到",
        "怎么退款",
        "退款多久到账",
        "密码忘了",
        "无法登录账户",
    ]
    texts = [
        start + topic for start in ("请问", "你好", "我想知道", "麻烦查一下") for topic in topics
    ]
    assert discover(texts, labeled=examples(1), encoder="tfidf").rows["known"] == 0
