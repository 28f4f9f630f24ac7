"""Progress bars on standard error, drawn only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

_HIDDEN = Event()
#: Turns bars off for good, in a process that shares its terminal with another.
hide = _HIDDEN.set


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar. Without a total, the bar shows a count."""
    if _HIDDEN.is_set() or not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich import progress as bars

    from bolt_core.console import stderr

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
