"""Writing that is all or nothing."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bolt_core.errors import BoltError


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or a folder, which then takes `target`'s place.

    If the block fails, `target` stays as it was. Callers decide whether it may be replaced.
    """
    target = target.resolve()
    if Path.cwd().is_relative_to(target):
        raise BoltError(f"{target} cannot be replaced from inside it. Name a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".bolt-partial-", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        _flush(draft)
        if target.exists():
            shutil.copymode(target, draft)
        if not (draft.is_dir() and target.is_dir()):
            draft.replace(target)
            return
        # A folder cannot be renamed over another, so the old one steps aside first.
        previous = Path(scratch, f"{target.name}.previous")
        try:
            target.rename(previous)
            draft.rename(target)
        finally:
            if not target.exists():
                previous.rename(target)


def _flush(path: Path) -> None:
    for file in [path, *path.rglob("*")]:
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
