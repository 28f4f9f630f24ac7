"""What cache keys say of the code that made an entry."""

import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from bolt_core.digest import checksum, content_key


@cache
def library_versions(*libraries: str) -> dict[str, str]:
    return {name: version(name) for name in libraries}


@cache
def source_digest(kind: type) -> str:
    """A digest of the source files beside those of a class and of its bases outside the core.

    It is coarser than `code_digest`, and quick enough for every prediction.
    """
    modules = (sys.modules[base.__module__] for base in kind.__mro__)
    ours = (m for m in modules if m.__name__.startswith("bolt_") and m.__package__ != "bolt_core")
    folders = dict.fromkeys(Path(str(module.__file__)).parent for module in ours)
    return content_key([checksum(f) for folder in folders for f in sorted(folder.glob("*.py"))])
