"""The hook that this plugin declares for others."""

from collections.abc import Mapping, Sequence
from typing import Any

from bolt_core import hookspec


@hookspec(firstresult=True)
def name_clusters(
    llm: str, settings: Mapping[str, object], clusters: Sequence[Mapping[str, Any]]
) -> list[tuple[str, str]] | None:
    """A name and a description for each cluster, or None to leave it to another plugin.

    `llm` is the value of `bolt discover --llm`, and `settings` holds each `--set llm.KEY=VALUE`
    without its prefix. A cluster has `keywords`, `typical` texts, `size` and `nearest_known`.
    It is first called with no clusters, so that bad settings fail before the long work.
    An empty name keeps the one made from keywords.
    """
