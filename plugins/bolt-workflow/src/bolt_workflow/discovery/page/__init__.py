"""The page: live behind `bolt review`, or one file that holds its own data."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from bolt_core.atomic import atomic_path
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.page.listing import CHARACTERS_SHOWN, Listing
from bolt_workflow.discovery.stored import PAGE, StoredDiscovery
from bolt_workflow.web.page import build_page

_SCRIPTS = ("state.js", "texts.js", "map.js", "chart.js", "view.js", "actions.js")
_EXAMPLES_OF_A_CLUSTER, _EXAMPLES_OF_A_CLASS = 36, 6
_MOST_CHARACTERS_EMBEDDED = 10_000


def overview(discovery: StoredDiscovery, listing: Listing) -> dict[str, Any]:
    """All that the page shows, but for the texts."""
    decisions = listing.decisions
    known = [cluster for cluster in discovery.clusters if not cluster.is_new]
    return {
        "created": discovery.created,
        "source": discovery.source,
        "rows": discovery.rows,
        "classes": discovery.classes,
        "class_targets": list(map(decisions.targets.spelling, discovery.classes)),
        "clusters": [
            {
                **vars(cluster),
                "typical": None,
                "borderline": None,
                "halves": [half.cluster for half in decisions.parts.get(cluster.cluster, [])],
            }
            for cluster in [*decisions.clusters.values(), *known]
        ],
        "points": discovery.points,
        "timeline": discovery.timeline and asdict(discovery.timeline),
        "verdicts": listing.verdicts(),
    }


def page(data: dict[str, Any] | None = None) -> str:
    """Without `data`, the page asks its server."""
    return build_page("review", Path(__file__).parent, _SCRIPTS, data)


def write_static_page(discovery: StoredDiscovery) -> None:
    listing = Listing(discovery, Decisions(discovery))
    quotas = {cluster.cluster: _EXAMPLES_OF_A_CLASS for cluster in discovery.clusters}
    quotas |= dict.fromkeys(listing.decisions.shown, _EXAMPLES_OF_A_CLUSTER)
    examples = [
        {**listing.entry(id_), "rest": _rest(listing.placed[id_].text)}
        for cluster, quota in quotas.items()
        for id_ in listing.members(cluster)[:quota]
    ]
    with atomic_path(discovery.folder / PAGE) as draft:
        draft.write_text(page({**overview(discovery, listing), "examples": examples}), "utf-8")


def _rest(text: str) -> str:
    is_whole = len(text) <= _MOST_CHARACTERS_EMBEDDED
    note = "" if is_whole else "… (The whole text is in assignments.csv.)"
    return text[CHARACTERS_SHOWN:_MOST_CHARACTERS_EMBEDDED] + note
