"""What this plugin registers."""

from collections.abc import Iterator

from bolt_core import CommandSpec, hookimpl


@hookimpl
def register_commands() -> Iterator[CommandSpec]:
    yield CommandSpec(
        name="audit",
        summary="Find duplicates, leaks and wrong labels in a dataset.",
        target="bolt_workflow.cli.audit:audit",
    )
