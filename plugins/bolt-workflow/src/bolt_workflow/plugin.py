"""What this plugin registers."""

from collections.abc import Iterator

from bolt_core import CommandSpec, hookimpl

_COMMANDS = {
    "audit": "Find duplicates, wrong labels and other faults in a dataset.",
    "label": "Label the texts that would teach a model most.",
    "fit": "Fit a classifier that can say unknown, from a labelled file.",
    "predict": "Classify texts with a fitted model.",
    "evaluate": "Score a fitted model on labelled rows that it has not seen.",
    "discover": "Find the new classes in unlabelled texts.",
    "review": "Accept, rename, merge or ignore new clusters, on a local page.",
    "promote": "Fit a new model with the clusters that you accepted.",
    "distill": "Make a much faster model that imitates a fitted one.",
    "export": "Copy a model with its encoder, so that it runs offline.",
    "serve": "Serve a fitted model over HTTP.",
}


@hookimpl
def register_commands() -> Iterator[CommandSpec]:
    for name, summary in _COMMANDS.items():
        yield CommandSpec(name=name, summary=summary, target=f"bolt_workflow.cli.{name}:{name}")
