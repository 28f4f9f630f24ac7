"""The cache of costly stages: one folder an entry, at ROOT/KIND/KEY."""

import atexit
import functools
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir
from time import time

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from bolt_core.atomic import atomic_path, is_protected, partial_folder
from bolt_core.errors import BoltError, unknown_name
from bolt_core.reuse import note_found, note_made

logger = logging.getLogger("bolt")

DEFAULT_LIMIT_GB = 20.0
# Entries used this recently may be open in another process, so the size limit spares them.
_IN_USE_SECONDS = 3600
# Marks an entry as ours, so that nothing else under BOLT_CACHE is ever deleted. It lists the
# entry's files, and its time of last change is the entry's last use.
_MARKER = ".bolt-entry"


@dataclass(frozen=True)
class CacheUsage:
    kind: str
    entries: int
    bytes: int
    path: str


def cache_root() -> Path:
    return Path(os.environ.get("BOLT_CACHE") or user_cache_path("bolt")).expanduser()


def size_limit() -> int:
    """The most bytes that the cache keeps."""
    given = os.environ.get("BOLT_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return int(float(given) * 1e9)
    except (ValueError, OverflowError):
        raise BoltError(f"BOLT_CACHE_GB must be a number of gigabytes, not '{given}'.") from None


def cached_stage(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """The folder of a stage, which `build(folder)` fills once even among several processes.

    A read-only cache gives what it holds, and anything else is built in a temporary folder.
    """

    def noted(folder: Path) -> None:
        note_made([(kind, key)])
        build(folder)

    entry = _entry(kind, key, noted)
    note_found(kind, [(kind, key)])
    return entry


def _entry(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    entry = cache_root() / kind / key
    if is_protected(next(filter(os.path.exists, entry.parents))):
        if _is_whole(entry):
            return entry
        entry = _temporary_root() / kind / key
    with locked(entry):
        is_new = not _is_whole(entry)
        if is_new:
            with atomic_path(entry) as draft:
                draft.mkdir(mode=0o700)
                build(draft)
                files = (file for file in draft.rglob("*") if file.is_file())
                sizes = {str(file.relative_to(draft)): file.stat().st_size for file in files}
                (draft / _MARKER).write_text(json.dumps(sizes))
        if not is_protected(entry / _MARKER):
            (entry / _MARKER).touch()
    if is_new and entry.is_relative_to(cache_root()):
        trim()
    return entry


def working_folder(kind: str, key: str) -> Path:
    """An entry whose files change in place, such as a database or a training checkpoint."""
    return _entry(kind, key, lambda folder: None)


@contextmanager
def locked(entry: Path, timeout: float = -1) -> Iterator[None]:
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BoltError(
            f"Cannot use the cache at {cache_root()}: {error.strerror}. Set BOLT_CACHE to a folder."
        ) from error
    with FileLock(entry.with_name(f".{entry.name}.lock"), timeout=timeout):
        yield


def trim() -> None:
    """Delete the entries that were used longest ago until the rest fit the limit."""
    sizes = {entry: _size(entry) for entry in _entries()}
    excess = sum(sizes.values()) - size_limit()
    for entry in sorted(sizes, key=_last_used):
        if excess <= 0 or time() - _last_used(entry) < _IN_USE_SECONDS:
            return
        _delete(entry)
        excess -= sizes[entry]


def cache(clear: bool = False, kind: str | None = None) -> list[CacheUsage]:
    """Show or clear the cache, as `bolt cache` does.

    Args:
        clear: Whether to delete the entries.
        kind: The only kind of entry to show or clear, such as "embeddings".

    Returns:
        For each kind that was there, its `kind`, number of `entries`, `bytes` and `path`.

    Example:
        >>> from bolt_core import cache
        >>> sizes = {each.kind: each.bytes for each in cache()}
    """
    by_kind: dict[str, list[Path]] = {}
    for entry in _entries():
        by_kind.setdefault(entry.parent.name, []).append(entry)
    if kind is not None and by_kind and kind not in by_kind:
        raise unknown_name("kind of cache entry", kind, by_kind)
    usage = []
    for name, entries in by_kind.items():
        if kind in (None, name):
            size = sum(map(_size, entries))
            usage.append(CacheUsage(name, len(entries), size, str(cache_root() / name)))
            for entry in entries if clear else ():
                _delete(entry)
    return usage


@functools.cache
def _temporary_root() -> Path:
    """Where this process keeps, until it ends, what a read-only cache lacks."""
    logger.info("The cache at %s is read-only, so what it lacks is not kept.", cache_root())
    lifetime = ExitStack()
    atexit.register(lifetime.close)
    return lifetime.enter_context(partial_folder(Path(gettempdir())))


def _is_whole(entry: Path) -> bool:
    """Whether every file that was built is still there, at its size. Cleaners delete some."""
    try:
        sizes = json.loads((entry / _MARKER).read_text())
        return all((entry / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False


def _entries() -> list[Path]:
    return sorted(marker.parent for marker in cache_root().glob(f"*/*/{_MARKER}"))


def _last_used(entry: Path) -> float:
    with suppress(FileNotFoundError):
        return (entry / _MARKER).stat().st_mtime
    return 0.0


def _size(entry: Path) -> int:
    # Another process may delete files while they are counted.
    with suppress(FileNotFoundError):
        return sum(file.stat().st_size for file in entry.rglob("[!.]*") if file.is_file())
    return 0


def _delete(entry: Path) -> None:
    with suppress(Timeout), locked(entry, timeout=0):
        (entry / _MARKER).unlink(missing_ok=True)
        shutil.rmtree(entry, ignore_errors=True)
