"""The page: live behind `bolt review`, or one file that holds its own data."""

import json
from base64 import b64encode
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import Any

from bolt_core.atomic import atomic_path
from bolt_workflow.discovery.decisions import Decisions
from bolt_workflow.discovery.stored import PAGE, StoredDiscovery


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
    script = _read("map.js") + _read("chart.js") + _read("page.js")
    return Template(_read("page.html")).substitute(
        style=_read("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        connect="'self'" if data is None else "'none'",
        # Only "<" can end a script element early.
        data=json.dumps(data).replace("<", "\\u003c"),
    )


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


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
