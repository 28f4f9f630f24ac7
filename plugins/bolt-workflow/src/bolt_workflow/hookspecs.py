"""The hook that this plugin declares for others."""

from collections.abc import Mapping, Sequence
from typing import Any

from bolt_core import hookspec


@hookspec(firstresult=True)
def name_clusters(
    llm: str, settings: Mapping[str, object], clusters: Sequence[Mapping[str, Any]]
) -> list[tuple[str, str]] | None:
    """Give each new cluster a name and a description. `bolt-workflow` declares this hook.

    It is first called with no clusters, so that bad settings fail before the long work.

    Args:
        llm: The value of `bolt discover --llm`.
        settings: Each `--set llm.KEY=VALUE`, without its prefix.
        clusters: The fields of each new `Cluster`.

    Returns:
        A name and a description for each cluster, or None to leave the work to another plugin. An
        empty name keeps the one that was made from the cluster's texts.
    """
