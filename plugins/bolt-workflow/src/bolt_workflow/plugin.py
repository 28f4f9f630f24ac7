"""What this plugin registers."""

from collections.abc import Iterator

from bolt_core import CommandSpec, hookimpl

_COMMANDS = {
    "audit": "Find duplicates, leaks and wrong labels in a dataset.",
    "label": "Label the texts that would teach a model most.",
    "fit": "Fit a classifier that can say unknown, from a labelled file.",
    "predict": "Classify texts with a fitted model.",
    "evaluate": "Score a fitted model on labelled rows, and recalibrate it.",
    "discover": "Find the new classes in unlabelled text.",
    "review": "Accept, rename, merge or ignore new classes, on a local page.",
    "promote": "Fit the next model, with the accepted classes.",
    "distill": "Make a much faster student of a model, from unlabelled text.",
    "export": "Copy a model with its encoder, so that it runs offline.",
    "serve": "Serve a fitted model over HTTP.",
}


@hookimpl
def register_commands() -> Iterator[CommandSpec]:
    for name, summary in _COMMANDS.items():
        yield CommandSpec(name=name, summary=summary, target=f"bolt_workflow.cli.{name}:{name}")
