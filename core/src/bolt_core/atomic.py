"""Writing that is all or nothing.

An output appears whole or not at all. It is written in a hidden folder whose name starts with
`.bolt-partial-`, and then moved into place. If a command is killed, the next command that writes
beside that folder removes it. A folder that another machine left is removed once it has been
untouched for a day.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from platform import node
from secrets import token_hex
from time import time
from zlib import crc32

from filelock import FileLock

from bolt_core.errors import BoltError

_PARTIAL = ".bolt-partial-"
_PARTIAL_OF_THIS_HOST = f"{_PARTIAL}{crc32(node().encode()):08x}-"
_PREVIOUS = ".previous"
_DAY_SECONDS = 86_400


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or a folder, which then takes `target`'s place.

    If the block fails, `target` stays as it was. A path that a user named goes through
    `bolt_core.outputs` first.
    """
    target = real_path(target)
    check_writable(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with partial_folder(target.parent) as scratch:
        draft = scratch / target.name
        yield draft
        _flush(draft)
        if target.exists():
            shutil.copymode(target, draft)
        if not (draft.is_dir() and target.is_dir()):
            draft.replace(target)
            return
        # A folder cannot be renamed over another, so the old one steps aside first.
        target.rename(scratch / (target.name + _PREVIOUS))
        draft.rename(target)


def real_path(path: Path) -> Path:
    """The absolute path behind any links. Unlike `Path.resolve`, a loop of links is no crash."""
    return Path(os.path.realpath(path))


def is_partial(name: str) -> bool:
    return name.startswith(_PARTIAL)


def check_writable(target: Path) -> None:
    """Refuse what a rename would replace, although writing to it would fail or do no harm."""
    if Path.cwd().is_relative_to(target):
        raise BoltError(f"{target} cannot be replaced from inside it. Name a new folder.")
    if os.path.lexists(target) and not (target.is_file() or target.is_dir()):
        raise BoltError(f"{target} is not an ordinary file or folder. Choose another path.")
    folder = next(folder for folder in target.parents if folder.exists())
    if not folder.is_dir():
        raise BoltError(f"Cannot write {target}, because {folder} is a file.")
    for path in (target, folder):
        if is_protected(path):
            raise BoltError(f"{path} is write-protected. Choose another path, or allow writing.")


def is_protected(path: Path) -> bool:
    """Whether an existing path may not be written. Its mode binds the superuser too."""
    if not path.exists():
        return False
    # Windows marks ordinary folders read-only, and Fedora does so with / and /root.
    ignores_mode = path.is_dir() and (os.name == "nt" or str(path) in ("/", "/root"))
    return not (os.access(path, os.W_OK) and (ignores_mode or path.stat().st_mode & 0o222))


@contextmanager
def partial_folder(parent: Path) -> Iterator[Path]:
    """A private folder that is locked before it exists, and for as long as its process lives."""
    _remove_abandoned(parent)
    folder = parent / f"{_PARTIAL_OF_THIS_HOST}{token_hex(8)}"
    with ExitStack() as cleanup:
        cleanup.callback(Path(f"{folder}.lock").unlink, missing_ok=True)
        # Where a file system has no locks, nobody can take this one to remove the folder either.
        with suppress(OSError, NotImplementedError):
            cleanup.enter_context(FileLock(f"{folder}.lock"))
        cleanup.callback(_discard, folder)
        folder.mkdir(mode=0o700)
        yield folder


def _remove_abandoned(parent: Path) -> None:
    """Remove the partial folders that killed writers left."""
    for folder in parent.glob(f"{_PARTIAL}*/"):
        with suppress(OSError, NotImplementedError):
            # A network file system may not show the lock of another host.
            if folder.is_symlink() or not (
                folder.name.startswith(_PARTIAL_OF_THIS_HOST) or _is_idle(folder)
            ):
                continue
            with FileLock(f"{folder}.lock", timeout=0):
                _discard(folder)
            Path(f"{folder}.lock").unlink(missing_ok=True)


def _is_idle(folder: Path) -> bool:
    return all(time() - p.lstat().st_mtime > _DAY_SECONDS for p in [folder, *folder.rglob("*")])


def _discard(folder: Path) -> None:
    """Delete a partial folder, but first put back a folder that had only stepped aside."""
    for previous in folder.glob(f"*{_PREVIOUS}"):
        name = previous.name.removesuffix(_PREVIOUS)
        if (folder / name).is_dir() and not (folder.parent / name).exists():
            previous.rename(folder.parent / name)
    shutil.rmtree(folder, ignore_errors=True)


def _flush(path: Path) -> None:
    for file in [path, *path.rglob("*")]:
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
