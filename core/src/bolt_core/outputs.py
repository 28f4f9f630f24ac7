"""The guard that every command's output passes before any work is done for it.

An output never replaces an input, even through a link, or anything that is write-protected. It
cannot go inside a model, a discovery or the records of a results folder. A folder is replaced only
if it holds nothing but an earlier output of the same kind.
"""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import takewhile
from os import PathLike
from pathlib import Path

from bolt_core.atomic import check_writable, is_partial, real_path
from bolt_core.errors import BoltError

#: Files and folders that a command reads. None stands for whatever standard input reads.
Inputs = Iterable[Path | None]

_FILE_BROWSER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
RESULT_FOLDERS = ("cells", "plans", "predictions")


def check_file(path: str | PathLike[str], inputs: Inputs = ()) -> Path:
    """Refuse a path at which a file may not be written, and return it with `~` expanded."""
    target = Path(path).expanduser()
    if real_path(target).is_dir():
        raise BoltError(f"{target} is a folder. Give a file name, such as {target / 'out.csv'}.")
    check_place(target, inputs)
    return target


def check_folder(path: Path, ours: Collection[str], inputs: Inputs = ()) -> None:
    """Refuse a folder that may not be replaced whole. It may hold only the files named `ours`."""
    if str(path) == "-":
        raise BoltError("This output is a folder, and cannot go to standard output.")
    folder = real_path(path)
    if folder.is_file():
        raise BoltError(f"{path} is a file, and this output is a folder. Choose another path.")
    check_place(path, inputs)
    for file in folder.rglob("*"):
        inner = file.relative_to(folder)
        if file.name in _FILE_BROWSER_LITTER or any(map(is_partial, inner.parts)):
            continue
        if inner.as_posix() not in ours and (file.is_symlink() or not file.is_dir()):
            raise BoltError(f"{path} holds {inner}, which would be lost. Choose another folder.")
        check_writable(file)


def check_place(path: Path, inputs: Inputs = ()) -> None:
    """Refuse a path that overlaps an input, lies in something that BOLT stored, or is protected."""
    target = real_path(path)
    # What lies in a partial folder belongs to the writer that made it.
    folders = list(takewhile(lambda folder: not is_partial(folder.name), target.parents))
    for given in inputs:
        source = given and real_path(given)
        if _is_same(target, source):
            raise BoltError(f"{path} is also the input, and would be lost. Choose another name.")
        if source and any(_is_same(target, folder) for folder in source.parents):
            raise BoltError(f"{path} holds an input, {given}. Choose another folder.")
        if source and any(_is_same(folder, source) for folder in folders):
            raise BoltError(f"Writing {path} would change {given}. Choose a path outside it.")
    for folder in folders:
        if kind := _stored_kind(folder):
            raise BoltError(
                f"Writing {path} would change the {kind} in {folder}. Choose a path outside it."
            )
    check_writable(target)


def _is_same(path: Path, other: Path | None) -> bool:
    """Existing files are compared by identity, which sees through hard links and letter case."""
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(0) if other is None else other.stat())
    return other is not None and str(path).casefold() == str(other).casefold() and not path.exists()


def _stored_kind(folder: Path) -> str | None:
    for kind in ("model", "discovery"):
        with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
            if isinstance(json.loads((folder / f"{kind}.json").read_bytes())["format"], int):
                return kind
    if folder.name.casefold() in RESULT_FOLDERS:
        holds_results = all(folder.with_name(name).is_dir() for name in ("cells", "plans"))
        return "results" if holds_results else None
    return None
