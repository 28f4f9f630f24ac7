import pytest

from bolt_core import BoltError, load_dataset
from bolt_workflow import Classifier, discover, fit, promote
from bolt_workflow.promotion import promoting

DEMO = load_dataset("demo").train
NAMES = sorted(set(DEMO.labels))[:4]
GROUPS = [[t for t, c in zip(DEMO.texts, DEMO.labels, strict=True) if c == n] for n in NAMES]


@pytest.fixture(autouse=True)
def offline_encoder(monkeypatch):
    """`promote` takes its encoder from the old model, or else has the default, a download."""
    usual = promoting.fit_by_default
    monkeypatch.setattr(
        promoting,
        "fit_by_default",
        lambda examples, encoder, *more, **named: usual(
            examples, encoder or "tfidf", *more, **named
        ),
    )


@pytest.fixture
def unlabelled(tmp_path, sheet):
    """A discovery without labels, and a function that accepts its first clusters."""
    folder = tmp_path / "found"
    discover([text for group in GROUPS for text in group], out=folder, encoder="tfidf", classes=4)

    def accept(count):
        sheet.decide(folder, *((id_, "accept", f"topic {id_}", "", "") for id_ in range(count)))
        return folder

    return accept


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        (["-o", "first/"], "first-training.csv"),
        (["-o", "first", "--training-out", "./rows.csv"], "./rows.csv"),
        (["-o", "found/../first"], "found/../first-training.csv"),
    ],
)
def test_the_training_file_is_printed_as_it_was_given(unlabelled, bolt, tmp_path, options, shown):
    printed = bolt("promote", unlabelled(2), *options, cwd=tmp_path).stdout
    assert f"Its training rows are in {shown}.\n" in printed
    assert (tmp_path / shown).is_file()


def test_clusters_alone_make_a_first_model(unlabelled, sheet, bolt, tmp_path):
    record = bolt("promote", unlabelled(2), "-o", tmp_path / "first", "--json").records[0]
    assert (record["classes"], record["old_classes"]) == (["topic 0", "topic 1"], [])
    assert len(record["new_classes"]) == 2
    rows = sheet.read(tmp_path / "first-training.csv")
    assert {row["label_source"] for row in rows} == {"clustering"}
    answers = Classifier.load(tmp_path / "first").columns([row["text"] for row in rows])
    assert answers["nearest"] == [row["label"] for row in rows]

    # The next round finds those rows beside the model, unless they have changed.
    second = promote(unlabelled(3), model=tmp_path / "first", out=tmp_path / "second")
    assert (list(second.added), len(second.classifier.classes)) == (["topic 2"], 3)
    sheet.write(tmp_path / "first-training.csv", [("edited", "topic 0")])
    with pytest.raises(BoltError, match="as --labeled"):
        promote(unlabelled(3), model=tmp_path / "first", out=tmp_path / "third")


def test_one_cluster_is_too_few_and_nothing_is_written(unlabelled, tmp_path):
    with pytest.raises(BoltError, match="Accept another cluster"):
        promote(unlabelled(1), out=tmp_path / "first")
    assert [path.name for path in tmp_path.iterdir()] == ["found"]


def test_known_classes_are_not_dropped_silently(make_discovery, sheet, tmp_path):
    folder = make_discovery(*GROUPS)
    sheet.decide(folder, (2, "accept", "a", "", ""), (3, "accept", "b", "", ""))
    with pytest.raises(BoltError, match="made with known classes"):
        promote(folder, out=tmp_path / "model")


@pytest.mark.parametrize("has_test", [False, True])
def test_labelled_rows_need_no_model(make_discovery, sheet, tmp_path, has_test):
    folder = make_discovery(*(group[10:] for group in GROUPS), classes=NAMES[:2])
    sheet.decide(folder, (2, "accept", NAMES[2], "", ""))
    rows = [[(text, name) for text in group] for name, group in zip(NAMES, GROUPS, strict=True)]
    labelled = sheet.write(tmp_path / "labelled.csv", rows[0][5:] + rows[1][5:])
    test = sheet.write(tmp_path / "test.csv", rows[0][:5] + rows[1][:5] + rows[2][:5])
    done = promote(folder, labeled=labelled, out=tmp_path / "new", test=test if has_test else None)
    assert sorted(change.label for change in done.old_classes) == NAMES[:2]
    assert min(change.before for change in done.old_classes) > 50
    assert [(change.label, change.before) for change in done.new_classes] == [(NAMES[2], 0)]


def test_classes_with_only_a_name_outlast_promotions(make_discovery, sheet, tmp_path):
    folder = make_discovery(*GROUPS, classes=NAMES[:2])
    names = sheet.write(tmp_path / "classes.csv", [[name] for name in NAMES[:2]], ["label"])
    fit(names, out=tmp_path / "0", encoder="tfidf")
    for turn, labelled in enumerate([names, None]):
        sheet.decide(folder, (turn + 2, "accept", NAMES[turn + 2], "", ""))
        model, out = tmp_path / str(turn), tmp_path / str(turn + 1)
        done = promote(folder, model=model, labeled=labelled, out=out)
        assert done.classifier.classes == NAMES[: turn + 3]
        assert done.classifier.model.spec.name == "ostc-seeded"
        assert done.classifier.decide(GROUPS[0] + GROUPS[1]).is_unknown.mean() < 0.2


@pytest.mark.parametrize(("marker", "option"), [("None of these", None), ("other", "other")])
@pytest.mark.parametrize("others", [0, 4])
def test_a_new_class_takes_its_texts_from_none_of_these(
    make_discovery, sheet, tmp_path, marker, option, others
):
    folder = make_discovery(*GROUPS, classes=NAMES[:2])
    sheet.decide(folder, (2, "accept", NAMES[2], "", ""), (3, "merge", "", NAMES[0], ""))
    rows = [(text, name) for name, group in zip(NAMES[:2], GROUPS, strict=False) for text in group]
    rows += [(text, marker) for text in GROUPS[2][:10] + GROUPS[3][:others]]
    labelled = sheet.write(tmp_path / "labels.csv", rows)
    done = promote(folder, labeled=labelled, out=tmp_path / "new", unknown_label=option)
    assert done.added == {NAMES[2]: len(GROUPS[2]), NAMES[0]: len(GROUPS[3]) - others}
    assert done.classifier.model.notes["rows"]["unknown"] == others
    written = {row["text"]: row for row in sheet.read(done.training_file)}
    sources = {(written[text]["label"], written[text]["label_source"]) for text in GROUPS[2]}
    assert sources == {(NAMES[2], "clustering")}
