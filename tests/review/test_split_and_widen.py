"""Decisions that move texts between clusters, made in a spreadsheet."""

import pytest

from bolt_core import BoltError
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.discovery.tracking import History
from bolt_workflow.promotion.training_file import TrainingFile

HEADER = ("cluster", "decision", "name", "into", "widen", "text")
HALVES = {2: {4: ["lost", "gone"], 5: ["stolen"]}, 4: {6: ["lost"], 7: ["gone"]}}


@pytest.fixture
def decided(make_discovery, sheet):
    """Gives the discovery after rows of decisions, which are written as lines of CSV."""
    groups = (["bill", "charge"], ["parcel"], ["lost", "gone", "stolen"], ["fee"])
    folder = make_discovery(*groups, halves=HALVES, near={"charge": 3})

    def decide(*lines):
        rows = [(line.split(",") + [""] * len(HEADER))[: len(HEADER)] for line in lines]
        sheet.write(folder / "decisions.csv", rows, HEADER)
        return StoredDiscovery.open(folder)

    return decide


@pytest.mark.parametrize(
    ("lines", "labels", "warning"),
    [
        (["2,split", "4,accept,a", "5,accept,b"], {"lost": "a", "gone": "a", "stolen": "b"}, ""),
        (["7,merge,,5", "#5,accept,b", "4,split", "2,split"], {"gone": "b", "stolen": "b"}, ""),
        (["3,accept,f,,Yes"], {"charge": "f", "fee": "f"}, ""),
        (["3,accept,f,,TRUE", ",remove,,,,charge"], {"fee": "f"}, ""),
        (["3,accept,f", "3,add,,,,parcel"], {"parcel": "f", "fee": "f"}, ""),
        (
            ["2,split", "5,accept,b", "3,ignore,,,x", "5,add,,,,charge"],
            {"charge": "b", "stolen": "b"},
            "",
        ),
        (["2,ignore", "4,accept,a", "3,accept,f"], {"fee": "f"}, "Cluster 4 is not used"),
        (["2,split", "5,accept,b", "3,merge,,2"], {"stolen": "b"}, "#2 is not accepted"),
        (["2,split", "5,accept,b", "2,add,,,,fee"], {"stolen": "b"}, "add them to a half"),
        (["3,accept,f", "3,add,,,,absent"], {"fee": "f"}, "texts match no row"),
        (["3,accept,Billing"], {"fee": "Billing"}, "differ only in case"),
    ],
)
def test_each_text_gets_its_label_before_and_after_saving(decided, lines, labels, warning, caplog):
    discovery = decided(*lines)
    for _ in range(2):
        rows = TrainingFile.first(discovery)
        assert dict(zip(rows.texts, rows.labels, strict=True)) == labels
        Decisions(discovery).save()
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["3,split"], "no halves"),
        (["2,split,,,yes"], "Only a whole cluster"),
        (["4,accept,,,yes"], "Only a whole cluster"),
        (["3,accept,,,maybe"], "'widen' must be"),
        (["0,add,,,,fee"], "not one of"),
        (["2,add,,,,fee", ",remove,,,,fee"], "Row 3 .* another decision"),
    ],
)
def test_a_slip_is_named(decided, lines, message):
    with pytest.raises(BoltError, match=message):
        Decisions(decided(*lines))


def test_the_file_names_the_halves_and_gives_them_rows_once_split(decided, sheet):
    decisions = Decisions(decided("2,split"))
    decisions.save()
    assert [(row["cluster"], row["halves"]) for row in sheet.read(decisions.path)] == [
        ("2", "#4 topic 4 (2) | #5 topic 5 (1)"),
        ("4", "#6 topic 6 (1) | #7 topic 7 (1)"),
        ("5", ""),
        ("3", ""),
    ]


def test_the_next_batch_knows_the_halves_and_the_whole(decided):
    def topics(*lines):
        return {topic.cluster: topic for topic in History.open(decided(*lines).folder).topics}

    found = topics("2,split", "4,accept,missing", "5,ignore")
    assert [id_ for id_, topic in found.items() if topic.is_ignored] == [5]
    assert list(found) == [0, 1, 2, 3, 4, 5]
    half = found[4]
    assert (half.name, half.texts, half.size, half.share) == ("missing", ["lost", "gone"], 2, 2 / 7)
    assert topics("2,split", "4,ignore", "5,ignore")[2].is_ignored
