"""Where a transformer's files are, and exactly which version they are."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bolt_core.caching import cached_stage
from bolt_core.digest import checksum, content_key
from bolt_core.errors import BoltError, first_line

_MODEL_FILE_SUFFIXES = {".json", ".safetensors", ".bin", ".txt", ".model"}


@dataclass(frozen=True)
class ModelSource:
    """`location` is a hub name or a folder. `revision` is a commit, or a folder's content hash."""

    location: str
    revision: str
    is_local: bool

    @classmethod
    def find(cls, location: str, revision: str | None = None) -> "ModelSource":
        """Pin a model. The hub is asked only about one that was never downloaded."""
        folder = Path(location).expanduser()
        if folder.is_absolute() or folder.is_dir() or location.startswith("."):
            if not (folder / "config.json").is_file():
                raise BoltError(f"{location} is not a transformer's folder: it has no config.json.")
            found = _content_hash(folder.resolve())
            if revision not in (None, found):
                raise BoltError(
                    f"The encoder in {location} has changed since the model was fitted. "
                    "Restore it, or fit the model again."
                )
            return cls(str(folder.resolve()), found, is_local=True)
        with hub_errors(location):
            return cls(location, _hub_file(location, revision, "config.json").parent.name, False)

    @property
    def loading_options(self) -> dict[str, Any]:
        """For `from_pretrained`. A model's own code is never run."""
        return {"revision": None if self.is_local else self.revision, "trust_remote_code": False}

    def file(self, name: str) -> Path | None:
        if self.is_local:
            path = Path(self.location, name)
            return path if path.is_file() else None
        from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache
        from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

        if try_to_load_from_cache(self.location, name, revision=self.revision) is _CACHED_NO_EXIST:
            return None
        with hub_errors(self.location):
            try:
                return _hub_file(self.location, self.revision, name)
            except RemoteEntryNotFoundError:
                return None
            except LocalEntryNotFoundError as error:
                if _means_absent(error.__cause__):
                    return None
                raise

    def read_json(self, name: str) -> Any:
        path = self.file(name)
        return json.loads(path.read_bytes()) if path else {}


@contextmanager
def hub_errors(location: str) -> Iterator[None]:
    """Explain a model that cannot be fetched or opened."""
    try:
        yield
    except (BoltError, MemoryError):
        raise
    except Exception as error:
        raise BoltError(
            f"Cannot load the model '{location}': {first_line(error)}\n"
            "Check its name and your connection. Only the tfidf encoder needs no download."
        ) from error


def _means_absent(cause: BaseException | None) -> bool:
    """A mirror answers with a bare 404, and in offline mode the cache is all that there is."""
    from huggingface_hub.errors import OfflineModeIsEnabled

    status = getattr(getattr(cause, "response", None), "status_code", None)
    return status == 404 or isinstance(cause, OfflineModeIsEnabled)


def _hub_file(model: str, revision: str | None, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(model, name, revision=revision)
    return Path(
        cached if isinstance(cached, str) else hf_hub_download(model, name, revision=revision)
    )


def _content_hash(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.suffix in _MODEL_FILE_SUFFIXES)

    def build(entry: Path) -> None:
        digests = {path.relative_to(folder).as_posix(): checksum(path) for path in files}
        (entry / "hash").write_text(content_key(digests))

    # Reading the weights on every run would be slow, so the hash is kept until a file is touched.
    stamps = [(str(path), path.stat().st_size, path.stat().st_ctime_ns) for path in files]
    return (cached_stage("hashes", content_key(stamps), build) / "hash").read_text()
