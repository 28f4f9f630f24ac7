"""Gets a public file from its pinned commit or a mirror, and checks it.

Files are fetched from pinned commits when they are first needed, and are checked against their
SHA-256 each time they are read. They are kept in BOLT's cache, and `bolt cache clear datasets`
deletes them.

Without access to GitHub, set `BOLT_DATA_MIRROR` to a folder or a URL that is laid out as
`OWNER/REPO/COMMIT/PATH`. A folder is read in place. The file `bolt_datasets/public/checksums.txt`
lists every file.
"""

import csv
import io
import logging
import os
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from bolt_core.caching import working_folder
from bolt_core.errors import BoltError
from bolt_datasets.limits import allow_long_cells

UPSTREAM = "https://raw.githubusercontent.com"
_CONNECT_AND_READ_SECONDS = (5, 20)

logger = logging.getLogger("bolt")


@cache
def checksums() -> dict[str, str]:
    """The SHA-256 of every file, by OWNER/REPO/COMMIT/PATH."""
    listing = files(__package__).joinpath("checksums.txt").read_text("utf-8")
    known, folder = {}, ""
    for line in listing.splitlines():
        digest, _, name = line.partition("  ")
        if name:
            known[f"{folder}/{name}"] = digest
        else:
            folder = line
    return known


def fetch_text(path: str) -> str:
    source = os.environ.get("BOLT_DATA_MIRROR") or UPSTREAM
    if source.startswith(("http://", "https://")):
        return _from_server(source.rstrip("/"), path).decode()
    return _from_folder(Path(source).expanduser(), path).decode()


def fetch_rows(path: str) -> list[list[str]]:
    """The rows of a CSV or TSV file, with its header if it has one."""
    allow_long_cells()
    stream = io.StringIO(fetch_text(path), newline="")
    return list(csv.reader(stream, delimiter="\t" if path.endswith(".tsv") else ","))


def _from_folder(mirror: Path, path: str) -> bytes:
    if not (mirror / path).is_file():
        raise BoltError(
            f"BOLT_DATA_MIRROR has no {mirror / path}.\n"
            "Point it at a folder laid out as OWNER/REPO/COMMIT/PATH, or unset it to download."
        )
    content = _intact(mirror / path, path)
    if content is None:
        raise BoltError(
            f"{mirror / path} does not match its checksum.\n"
            "Copy it again, or unset BOLT_DATA_MIRROR to download it."
        )
    return content


def _from_server(server: str, path: str) -> bytes:
    owner, repository, commit, inner = path.split("/", 3)
    kept = working_folder("datasets", f"{owner}-{repository}-{commit[:12]}") / inner
    if content := _intact(kept, path):
        return content
    _download(f"{server}/{path}", kept, checksums()[path])
    return kept.read_bytes()


def _intact(file: Path, path: str) -> bytes | None:
    content = file.read_bytes() if file.is_file() else b""
    return content if sha256(content).hexdigest() == checksums()[path] else None


def _download(url: str, target: Path, digest: str) -> None:
    import pooch
    import requests

    logger.info("Downloading %s", "/".join(target.parts[-3:]))
    pooch.get_logger().setLevel(logging.WARNING)
    # pooch's own check for the folder races between processes.
    target.parent.mkdir(parents=True, exist_ok=True)
    downloader = pooch.HTTPDownloader(timeout=_CONNECT_AND_READ_SECONDS, chunk_size=1 << 16)
    try:
        pooch.retrieve(url, f"sha256:{digest}", target.name, target.parent, downloader=downloader)
    except requests.RequestException as error:
        status = None if error.response is None else error.response.status_code
        problem = f"the server answered {status}" if status else "the connection failed"
    except ValueError:
        problem = "what arrived does not match its checksum"
    else:
        return
    raise BoltError(
        f"Could not download {url}: {problem}.\n"
        "Try again, or set BOLT_DATA_MIRROR to a folder or URL that holds a good copy."
    )
