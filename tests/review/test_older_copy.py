"""A spreadsheet that saves an older copy of the decisions while they are being reviewed."""

import pytest

from bolt_workflow.discovery.decisions import Decisions, Mark
from bolt_workflow.discovery.stored import StoredDiscovery
from bolt_workflow.reviewing.session import Session


@pytest.fixture
def stored(make_discovery):
    return StoredDiscovery.open(make_discovery(*([text] for text in "abcdef")))


def decided(stored):
    return [verdict.decision for verdict in Decisions(stored).verdicts.values()]


def test_newer_decisions_are_put_back_beside_the_edits(stored):
    session, path = Session(stored), stored.folder / "decisions.csv"
    older = path.read_text()
    session.decide(2, {"decision": "accept"})
    session.decide(2, {"name": "fees"})
    session.mark(0, Mark("remove"))
    session.decide(3, {"decision": "accept"})
    session.decide(4, session.decide(4, {"decision": "accept"})["undo"])
    for _ in range(2):
        path.write_text(older.replace("\n3,,", "\n3,ignore,").replace("\n5,,", "\n5,accept,"))
        session.restore()
        assert decided(stored) == ["accept", "ignore", "", "accept"]
        decisions = Decisions(stored)
        assert (decisions.label(2), decisions.marks) == ("fees", {"a": Mark("remove")})


def test_a_decision_that_is_cleared_in_a_current_copy_stays_cleared(stored):
    session, path = Session(stored), stored.folder / "decisions.csv"
    for cluster in (2, 3):
        session.decide(cluster, {"decision": "accept"})
    path.write_text(path.read_text().replace("\n2,accept,", "\n2,,"))
    session.restore()
    assert decided(stored) == ["", "accept", "", ""]


def test_merges_that_would_form_a_circle_leave_the_copy_as_it_is(stored, sheet):
    session = Session(stored)
    session.decide(2, {"decision": "merge", "into": "3"})
    sheet.decide(stored.folder, (3, "merge", "", "2", ""))
    session.restore()
    assert decided(stored) == ["", "merge", "", ""]
