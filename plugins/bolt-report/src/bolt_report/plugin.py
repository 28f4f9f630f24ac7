"""What this plugin registers."""

from collections.abc import Iterator

from bolt_core import CommandSpec, hookimpl


@hookimpl
def register_commands() -> Iterator[CommandSpec]:
    yield CommandSpec(
        name="report",
        summary="Show results as leaderboards, beside the published figures.",
        target="bolt_report.cli:report",
    )
