"""Errors that the user can act on. The command prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from traceback import extract_tb

_MOST_CHOICES_LISTED = 12


class BoltError(Exception):
    """The error for bad input or a missing piece. Its message says what to do.

    A command prints the message without a traceback, and exits with status 2.

    Example:
        >>> from bolt_core import BoltError, load_dataset
        >>> try:
        ...     load_dataset("demmo")
        ... except BoltError as error:
        ...     print(error)
        Unknown dataset 'demmo'. Did you mean 'demo'? See `bolt list datasets`.
    """


def unknown_name(kind: str, name: str, choices: Iterable[str], advice: str = "") -> BoltError:
    """Describe a name that matches none of `choices`, suggesting the closest."""
    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    parts = [f"Unknown {kind} '{name}'."]
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        parts.append(f"Did you mean '{by_folded[close[0]]}'?")
    elif 0 < len(by_folded) <= _MOST_CHOICES_LISTED:
        parts.append(f"Choose from: {', '.join(by_folded.values())}.")
    return BoltError(" ".join([*parts, advice]).strip())


def first_line(error: BaseException) -> str:
    """Shorten a library's error for use inside one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def raised_at(error: BaseException) -> str:
    """An error in one line, with the last place outside BOLT's core and the libraries."""
    if isinstance(error, BoltError):
        return first_line(error)
    places = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in extract_tb(error.__traceback__)
        if {"site-packages", "bolt_core"}.isdisjoint(Path(frame.filename).parts)
    ]
    return f"{type(error).__name__}: {first_line(error)}{''.join(places[-1:])}"
