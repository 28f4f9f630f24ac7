"""What is installed, as plain records."""

from typing import Any

from bolt_core.errors import unknown_name
from bolt_core.registry import installed
from bolt_core.specs import DatasetSpec, EncoderSpec, MethodSpec, MetricSpec, Spec

KINDS = ("methods", "datasets", "encoders", "metrics")


def list_installed(kind: str | None = None, name: str | None = None) -> list[dict[str, Any]]:
    """Describe the installed methods, datasets, encoders and metrics, as `bolt list` does.

    Args:
        kind: "methods", "datasets", "encoders" or "metrics". By default, all four are listed.
        name: The name of the only one to describe.

    Returns:
        A dict for each, with its `kind`, `name`, `summary` and the other facts of its spec.

    Example:
        >>> from bolt_core import list_installed
        >>> list_installed("methods", "ostc-fast")[0]["task"]
        'ostc'
    """
    if kind is not None and kind not in KINDS:
        raise unknown_name("kind", kind, KINDS)
    records = [
        {"kind": each.removesuffix("s"), **_describe(spec)}
        for each in ([kind] if kind else KINDS)
        for spec in getattr(installed(), each)()
    ]
    if name is None:
        return records
    if matching := [record for record in records if record["name"] == name]:
        return matching
    names = [record["name"] for record in records]
    if kind is None:
        raise unknown_name("kind or name", name, [*KINDS, *names], "See `bolt list`.")
    raise installed().missing(kind.removesuffix("s"), name, names)


def _describe(spec: Spec) -> dict[str, Any]:
    record: dict[str, Any] = {"name": spec.name, "summary": spec.summary, "citation": spec.citation}
    match spec:
        case MethodSpec():
            record |= {
                "task": spec.task,
                "encoder": spec.encoder,
                "access": sorted(map(str, spec.access)),
                "gives": sorted(spec.gives) if spec.task == "ostc" else [],
                "departures": list(spec.departures),
                "settings": spec.settings.describe(),
            }
        case DatasetSpec():
            record |= {"language": spec.language, "licence": spec.licence}
        case EncoderSpec():
            record |= {"settings": spec.settings.describe()}
        case MetricSpec():
            record |= {"task": spec.task, "higher_is_better": spec.higher_is_better}
    return record
