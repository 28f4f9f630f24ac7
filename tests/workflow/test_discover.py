import random
from collections import Counter

import pytest

from bolt_core import BoltError, load_dataset
from bolt_workflow import discover

JOKE = "Tell me a joke about penguins"
RECIPES = [
    f"{opening} {dish}?"
    for opening in (
        "How long should I bake",
        "What is a good recipe for",
        "Which spices go in",
        "Can I freeze leftover",
    )
    for dish in ("lasagne", "banana bread", "roast chicken", "vegetable curry", "apple pie")
]


def table(rows):
    return {"text": [text for text, _ in rows], "label": [label for _, label in rows]}


@pytest.mark.slow
def test_a_new_topic_is_found_and_every_row_is_kept(demo, bolt, write_csv, read_csv, tmp_path):
    known = [row for row in demo.test + demo.dev if row[1] in demo.known]
    rows = [*known, *((text, "recipes") for text in RECIPES), ("", "blank"), ("0042", "number")]
    random.Random(0).shuffle(rows)
    backlog = write_csv(tmp_path / "backlog.csv", rows, ("text", "note"))
    labelled = write_csv(tmp_path / "labelled.csv", demo.labelled)
    printed = bolt("discover", backlog, "--labeled", labelled, "-o", tmp_path / "found", "--json")

    assigned, clusters = (
        read_csv(tmp_path / "found" / f"{n}.csv") for n in ("assignments", "clusters")
    )
    assert [(row["text"], row["note"]) for row in assigned] == rows
    assert Counter(row["cluster"] for row in assigned if row["cluster"] != "-1") == {
        cluster["cluster"]: int(cluster["size"]) for cluster in clusters
    }
    new = Counter(row["note"] for row in assigned if row["is_new"] == "True")
    assert new["recipes"] >= 18
    assert new["recipes"] / new.total() > 0.7
    assert {row["cluster"] for row in assigned if row["note"] in ("blank", "number")} == {"-1"}
    best = printed.records[0]
    assert best["is_new"]
    assert best["nearest_known"] in demo.known
    assert set(best["typical"]) <= set(RECIPES)


@pytest.mark.slow
def test_known_traffic_is_nothing_new(demo):
    traffic = [text for text, label in demo.test + demo.dev if label in demo.known]
    assert discover(traffic, labeled=table(demo.labelled)).new_clusters == []


@pytest.mark.slow
def test_finding_nothing_says_what_to_try(demo, bolt, write_csv, tmp_path):
    labelled = write_csv(tmp_path / "labelled.csv", demo.labelled)
    inbox = write_csv(
        tmp_path / "inbox.csv", [(f"{t} Thanks",) for t, _ in demo.labelled[:3]], ["text"]
    )
    options = ("--labeled", labelled, "-e", "tfidf", "-o", tmp_path / "found")
    printed = bolt("discover", inbox, *options).stdout
    assert printed.startswith("Nothing new.") and "give more texts" in printed


def test_labels_in_the_file_itself_are_kept(demo):
    rows = [*demo.labelled, *((text, None) for text in RECIPES)]
    assigned = discover(table(rows), label_column="label").assignments()
    assert [row["cluster_name"] for row in assigned[:-20]] == [label for _, label in demo.labelled]
    assert sum(row["is_new"] for row in assigned[-20:]) >= 18


@pytest.mark.slow
def test_without_labels_and_with_a_given_count(demo):
    texts = [text for text, _ in demo.train + demo.test]
    assert 6 <= len(discover(texts).new_clusters) <= 30
    assert len(discover(texts, classes=12).new_clusters) == 12
    assert (
        len(
            discover(
                texts, classes=12, labeled=table(demo.labelled[::2]), method="kmeans"
            ).new_clusters
        )
        == 3
    )


@pytest.mark.parametrize("count", [2, 3, 7, 30])
def test_a_handful_of_texts_does_not_break_it(demo, count):
    texts = [text for text, _ in demo.test[:count]]
    for labelled in (None, table(demo.labelled[:5])):
        found = discover(texts, labeled=labelled, encoder="tfidf")
        assert sum(found.rows.values()) == count


def test_the_output_never_replaces_other_files(tmp_path, write_csv, demo):
    backlog = write_csv(tmp_path / "backlog.csv", demo.test)
    with pytest.raises(BoltError, match="holds an input"):
        discover(backlog, out=tmp_path)
    with pytest.raises(BoltError, match=r"holds backlog\.csv, which would be lost"):
        discover(RECIPES, out=tmp_path)


def test_a_planted_intent_and_a_repeated_message_in_banking(mirror):
    data = load_dataset("banking").test
    rows = list(zip(data.texts, data.labels, strict=True))
    random.Random(0).shuffle(rows)
    known = sorted(set(data.labels) - {"age_limit"})[::2]
    old = [row for row in rows if row[1] in known]
    planted = [text for text, label in rows if label == "age_limit"][:10]
    found = discover(
        planted + [JOKE] * 30 + [text for text, _ in old[550:]], labeled=table(old[:550])
    )
    assert set(found.cluster[:10]) & {cluster.cluster for cluster in found.new_clusters[:3]}
    assert (30, [JOKE]) in [(cluster.size, cluster.typical) for cluster in found.new_clusters]
    assert (found.cluster[40:] >= len(known)).mean() <= 0.02


@pytest.mark.slow
def test_repeating_known_traffic_makes_nothing_new(demo):
    traffic = [text for text, label in demo.test if label in demo.known] * 5
    assert discover(traffic, labeled=table(demo.labelled)).rows["new"] <= 0.02 * len(traffic)


@pytest.mark.slow
def test_small_files_and_templates_are_not_shattered(demo):
    few = discover([text for text, label in demo.train if label in demo.hidden])
    assert few.rows["unassigned"] < 20
    forms = ("Where is my order {}?", "Please refund invoice {} now", "Code {} is refused")
    filled = discover([form.format(n) for form in forms for n in range(1000, 1200)])
    assert [cluster.size for cluster in filled.clusters] == [200] * 3


@pytest.mark.slow
@pytest.mark.parametrize("has_labels", [False, True])
def test_a_flood_does_not_swamp_another_topic(demo, has_labels):
    spam = "Congratulations, you have won a free cruise! Click here to claim your prize"
    traffic = [text for text, label in demo.train + demo.test if (text, label) not in demo.labelled]
    found = discover([spam] * 500 + traffic, labeled=table(demo.labelled) if has_labels else None)
    assert (found.cluster == found.cluster[0]).sum() == 500


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_traffic_that_is_all_new_is_found_so(demo, seed):
    classes = sorted(demo.known + demo.hidden)
    hidden = random.Random(seed).sample(classes, 4)
    rows = {name: [row for row in demo.train if row[1] == name] for name in classes}
    labelled = [row for name in classes if name not in hidden for row in rows[name][:20]]
    found = discover([text for name in hidden for text, _ in rows[name]], labeled=table(labelled))
    assert found.rows["new"] > 0.7 * len(found.cluster)


def test_edits_to_the_output_survive_a_rerun(tmp_path):
    discover(RECIPES, out=tmp_path / "found", encoder="tfidf")
    discover(RECIPES, out=tmp_path / "found", encoder="tfidf")
    (tmp_path / "found" / "clusters.csv").write_text("my notes")
    with pytest.raises(BoltError, match="has edits"):
        discover(RECIPES, out=tmp_path / "found", encoder="tfidf")
