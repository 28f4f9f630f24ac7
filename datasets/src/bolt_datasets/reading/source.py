"""A file or standard input, as bytes and as lines.

A file may be compressed with gzip, bzip2 or xz, as in `tickets.csv.gz`. Such a file, or a pipe, is
first copied whole to a temporary file.

UTF-8 and UTF-16 are read, with or without a byte-order mark, and with any line ends. A legacy
encoding such as Windows-1252 or GBK is guessed, and a note names the guess. With only a few
accented letters the guess can be wrong, so UTF-8 is safest. Stray bytes of another encoding cause
an error that names the line.
"""

import codecs
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, nullcontext
from difflib import get_close_matches
from functools import cached_property, partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from tempfile import gettempdir
from typing import BinaryIO
from weakref import finalize

from bolt_core.atomic import partial_folder
from bolt_core.errors import BoltError, first_line
from bolt_datasets import limits

_BLOCK_BYTES = 1 << 16
_SAMPLE_BLOCKS = 16
# By suffix: how such a file starts, and the module that unpacks it.
_COMPRESSIONS = {
    ".gz": (b"\x1f\x8b", "gzip"),
    ".bz2": (b"BZh9", "bz2"),
    ".xz": (b"\xfd7zXZ", "lzma"),
}
_UNDECODED = re.compile("[\udc80-\udcff]")

logger = logging.getLogger("bolt")


class Source:
    """An input that can be read many times: piped or compressed data goes to a temporary file."""

    def __init__(self, given: str) -> None:
        self.name = "standard input" if given == "-" else given
        self.path = None if given == "-" else Path(given).expanduser()
        self.suffix = unpacked_name(self.path).suffix.lower() if self.path else ""
        if self.path and not self.path.exists():
            raise no_such_file(self.path)
        if self.path and self.path.is_file():
            self.file = self.path
        else:
            with self.path.open("rb") if self.path else nullcontext(sys.stdin.buffer) as pipe:
                self.file = self._keep(pipe)
        self._unpack()
        self.size = self.file.stat().st_size
        limits.check_streamed_size(self.name, self.size)
        if not self.size:
            raise BoltError(f"{self.name} is empty.")

    def first_bytes(self, count: int) -> bytes:
        with self.file.open("rb") as stream:
            return stream.read(count)

    def lines(self, *, limited: bool = True) -> Iterator[str]:
        """Each line with its own line end. Unless `limited`, one may be as long as a document."""
        longest = limits.MAX_TEXT_CHARACTERS if limited else limits.MAX_LOADED_BYTES
        with self.file.open(encoding=self.encoding, errors="surrogateescape", newline="") as stream:
            try:
                for number, line in enumerate(iter(partial(stream.readline, longest + 1), ""), 1):
                    if len(line) > longest:
                        limits.check_loaded_size(self.name, len(line))
                        raise limits.too_long(f"Line {number} of {self.name}")
                    if not line.isascii() and _UNDECODED.search(line):
                        raise self._not_text(f"line {number}")
                    # Files that were joined end to end have a byte-order mark at each seam.
                    yield line.removeprefix("\ufeff")
            except UnicodeError:
                raise self._not_text("part of it") from None

    def text(self) -> str:
        limits.check_loaded_size(self.name, self.size)
        return "".join(self.lines(limited=False))

    @cached_property
    def encoding(self) -> str:
        with self.file.open("rb") as stream:
            blocks = iter(lambda: stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES), b"")
            # Plain ASCII says nothing, and a large file's first accent may come late.
            telling = (block for block in blocks if not block.isascii() or b"\0" in block)
            sample = b"".join(islice(telling, _SAMPLE_BLOCKS))
        if _is_utf8(sample):
            return "utf-8-sig"
        import chardet

        found = chardet.detect(
            sample,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=True,
            max_bytes=len(sample) + 1,
        )
        encoding = found["encoding"] or "utf-8"
        if not encoding.lower().startswith("utf") and not sample.isascii():
            logger.info("%s is not UTF-8, so it is read as %s.", self.name, encoding)
        return encoding

    def _not_text(self, place: str) -> BoltError:
        return BoltError(
            f"{self.name} is not text, or mixes encodings: {place} is not "
            f"{self.encoding.upper().removesuffix('-SIG')}.\n"
            "Mend that, or save the file as UTF-8 CSV or as .xlsx."
        )

    def _unpack(self) -> None:
        opening = self.first_bytes(8)
        for mark, module in _COMPRESSIONS.values():
            if opening.startswith(mark):
                try:
                    with import_module(module).open(self.file) as stream:
                        self.file = self._keep(stream)
                except BoltError:
                    raise
                # Each of the modules has errors of its own.
                except Exception as error:
                    raise BoltError(f"Cannot unpack {self.name}: {first_line(error)}.") from None

    def _keep(self, pipe: BinaryIO) -> Path:
        cleanup = ExitStack()
        finalize(self, cleanup.close)
        file = cleanup.enter_context(partial_folder(Path(gettempdir()))) / "input"
        with file.open("wb") as copy:
            while block := pipe.read(_BLOCK_BYTES):
                copy.write(block)
                limits.check_streamed_size(self.name, copy.tell())
        return file


def unpacked_name(path: Path) -> Path:
    """`path` without a last suffix such as .gz."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path


def _is_utf8(sample: bytes) -> bool:
    """Whether this is UTF-8, perhaps with stray bytes, for which chardet would rule it out."""
    text = sample.decode("utf-8", "ignore")
    stray = len(sample) - len(text.encode())
    accented = len(text) - len(text.encode("ascii", "ignore"))
    # UTF-16 has zero bytes, and may have no others that UTF-8 lacks.
    return sample.startswith(codecs.BOM_UTF8) or (stray <= accented and b"\0" not in sample)


def no_such_file(path: Path) -> BoltError:
    neighbours = [other.name for other in path.parent.glob("*") if other.exists()]
    close = get_close_matches(path.name, neighbours, n=1, cutoff=0.75)
    hint = f" Did you mean '{path.with_name(close[0])}'?" if close else ""
    return BoltError(f"There is no file or folder '{path}'.{hint}")
