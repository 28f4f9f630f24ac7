"""A file or standard input, as bytes and as lines."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from difflib import get_close_matches
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from tempfile import mkstemp
from typing import BinaryIO
from weakref import finalize

from bolt_core.errors import BoltError
from bolt_datasets import limits

_BLOCK_BYTES = 1 << 16
_SAMPLE_BLOCKS = 16

logger = logging.getLogger("bolt")


class Source:
    """`file` can be read many times: what comes through a pipe is kept in a temporary file."""

    def __init__(self, given: str) -> None:
        self.name = "standard input" if given == "-" else given
        self.path = None if given == "-" else Path(given).expanduser()
        self.suffix = self.path.suffix.lower() if self.path else ""
        if self.path and not self.path.exists():
            raise no_such_file(self.path)
        if self.path and self.path.is_dir():
            raise BoltError(f"{self.name} is a folder. Give one of its files.")
        if self.path and self.path.is_file():
            self.file = self.path
        else:
            with self.path.open("rb") if self.path else nullcontext(sys.stdin.buffer) as pipe:
                self.file = self._keep(pipe)
        self.size = self.file.stat().st_size
        limits.check_streamed_size(self.name, self.size)
        if not self.size:
            raise BoltError(f"{self.name} is empty.")

    def first_bytes(self, count: int) -> bytes:
        with self.file.open("rb") as stream:
            return stream.read(count)

    def lines(self) -> Iterator[str]:
        """Each line with its own line end."""
        longest = limits.MAX_TEXT_CHARACTERS
        with self.file.open(encoding=self.encoding, newline="") as stream:
            try:
                for number, line in enumerate(iter(partial(stream.readline, longest + 1), ""), 1):
                    if len(line) > longest:
                        raise limits.too_long(f"Line {number} of {self.name}")
                    # Files that were joined end to end have a byte-order mark at each seam.
                    yield line.removeprefix("\ufeff")
            except UnicodeError:
                raise self._not_text() from None

    def text(self) -> str:
        limits.check_loaded_size(self.name, self.size)
        try:
            return self.file.read_text(self.encoding)
        except UnicodeError:
            raise self._not_text() from None

    @cached_property
    def encoding(self) -> str:
        import chardet

        with self.file.open("rb") as stream:
            blocks = iter(lambda: stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES), b"")
            # Plain ASCII says nothing, and a large file's first accent may come late.
            telling = (block for block in blocks if not block.isascii() or b"\0" in block)
            sample = b"".join(islice(telling, _SAMPLE_BLOCKS))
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

    def _not_text(self) -> BoltError:
        return BoltError(
            f"{self.name} is not text, or mixes encodings. Save it as UTF-8 CSV, or as .xlsx."
        )

    def _keep(self, pipe: BinaryIO) -> Path:
        descriptor, name = mkstemp(prefix="bolt-input-")
        finalize(self, Path(name).unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as copy:
            while block := pipe.read(_BLOCK_BYTES):
                copy.write(block)
                limits.check_streamed_size(self.name, copy.tell())
        return Path(name)


def no_such_file(path: Path) -> BoltError:
    neighbours = [other.name for other in path.parent.glob("*") if other.exists()]
    close = get_close_matches(path.name, neighbours, n=1, cutoff=0.75)
    hint = f" Did you mean '{path.with_name(close[0])}'?" if close else ""
    return BoltError(f"There is no file or folder '{path}'.{hint}")
