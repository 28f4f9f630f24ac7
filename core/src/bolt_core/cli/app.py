"""Assembles the command line and turns errors into messages."""

import io
import logging
import signal
import sys
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from bolt_core.console import printable
from bolt_core.errors import BoltError, first_line
from bolt_core.registry import installed
from bolt_core.specs import CommandSpec

CORE_COMMANDS = [
    CommandSpec(name="run", summary="Score a method on a dataset.", target="bolt_core.cli.run:run"),
    CommandSpec(
        name="bench",
        summary="Score methods on every combination of some options.",
        target="bolt_core.cli.bench:bench",
    ),
    CommandSpec(
        name="check",
        summary="Test that a method behaves as BOLT expects.",
        target="bolt_core.cli.check:check",
    ),
    CommandSpec(
        name="new-plugin",
        summary="Write a plugin package with a small working method.",
        target="bolt_core.cli.new_plugin:new_plugin",
    ),
    CommandSpec(
        name="list",
        summary="Show the installed methods, datasets, encoders and metrics.",
        target="bolt_core.cli.listing:list_",
    ),
    CommandSpec(
        name="cache",
        summary="Show or clear the cached downloads and embeddings.",
        target="bolt_core.cli.cache:cache",
    ),
]
_USER_ERROR, _INTERRUPTED = 2, 130


def main() -> None:
    logger = logging.getLogger("bolt")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Users' text may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Being terminated should clean up partial output just as Ctrl-C does.
    for name in {"SIGTERM", "SIGHUP"} & set(signal.Signals.__members__):
        if signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:
            signal.signal(signal.Signals[name], signal.default_int_handler)
    try:
        _build_app(sys.argv[1:])(prog_name="bolt")
    except BoltError as error:
        _fail(str(error))
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        _fail(f"{error.strerror or first_line(error)}{place}.")
    except MemoryError:
        _fail("BOLT ran out of memory. Try fewer rows or a smaller encoder.")
    except (KeyboardInterrupt, SystemExit) as stop:
        if getattr(stop, "code", _INTERRUPTED) != _INTERRUPTED:
            raise
        print("Interrupted.", file=sys.stderr)
        # Python notes an interrupt that left an exec(), as when a dataclass is being made, and
        # `python -m` then kills itself whatever the exit status. Another exec() clears the note.
        exec("")
        sys.exit(_INTERRUPTED)


def _fail(message: str) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(_USER_ERROR)


def _build_app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    commands = {spec.name: spec for spec in [*installed().commands(), *CORE_COMMANDS]}
    called = arguments[0] if arguments and not arguments[0].startswith("-") else None
    if called is None:
        # Only names and summaries are shown, so no command's module is imported.
        for name in sorted(commands):
            app.command(name, short_help=commands[name].summary)(lambda: None)
    elif called in commands:
        app.command(called)(commands[called].load())
    else:
        raise installed().missing("command", called, list(commands))
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bolt {version('bolt-core')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """BOLT sorts texts into known classes, says "unknown" when none fits, and finds new classes.

    To classify your own texts, start with `bolt fit`. To compare methods, start with `bolt run`.
    `bolt COMMAND --help` describes a command's options.
    """
