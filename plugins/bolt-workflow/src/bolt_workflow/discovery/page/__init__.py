"""The page: live behind `bolt review`, or one file that holds its own data."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from bolt_core.atomic import atomic_path
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.stored import PAGE, StoredDiscovery
from bolt_workflow.web.page import build_page


def overview(discovery: StoredDiscovery, decisions: Decisions) -> dict[str, Any]:
    return {
        "rows": discovery.rows,
        "classes": discovery.classes,
        "class_targets": list(map(decisions.targets.spelling, discovery.classes)),
        "clusters": list(map(asdict, discovery.clusters)),
        "points": discovery.points,
        "timeline": discovery.timeline and asdict(discovery.timeline),
        "verdicts": verdicts(decisions),
    }


def verdicts(decisions: Decisions) -> dict[int, dict[str, str | None]]:
    return {
        id_: {**vars(verdict), "label": decisions.label(id_)}
        for id_, verdict in decisions.verdicts.items()
    }


def page(data: dict[str, Any] | None = None) -> str:
    """Without `data`, the page asks its server."""
    return build_page("review", Path(__file__).parent, ["map.js", "chart.js", "page.js"], data)


def write_static_page(discovery: StoredDiscovery) -> None:
    decisions = Decisions(discovery)
    kept = {topic.cluster: topic.texts for topic in discovery.topics}
    removed = decisions.removed
    rows = [
        {"cluster": c.cluster, "text": text, "kind": c.kind_of(text), "removed": text in removed}
        for c in discovery.clusters
        for text in dict.fromkeys([*c.typical, *c.borderline, *kept[c.cluster]])
    ]
    with atomic_path(discovery.folder / PAGE) as draft:
        draft.write_text(page({**overview(discovery, decisions), "examples": rows}), "utf-8")
