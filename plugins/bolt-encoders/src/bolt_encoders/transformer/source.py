"""Where a transformer's files are, and exactly which version they are."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bolt_core.caching import cached_stage
from bolt_core.digest import checksum, content_key
from bolt_core.errors import BoltError, first_line

NEEDS_OWN_CODE = "needs code of its own, which BOLT never runs. Choose another model."
_NO_TRANSFORMER = "is no transformer: it has no config.json. BOLT runs no static embedding model."
_MODEL_FILE_SUFFIXES = {".json", ".safetensors", ".bin", ".txt", ".model"}


@dataclass(frozen=True)
class ModelSource:
    """`location` is a hub name or a folder. `revision` is a commit, or a folder's content hash."""

    location: str
    revision: str
    is_local: bool
    #: The folders that `stage` has given, by name. An exported model holds copies of them.
    prepared: dict[str, Path] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def find(cls, location: str, revision: str | None = None) -> "ModelSource":
        """Pin a model. The hub is asked only about one that was never downloaded."""
        folder = Path(location).expanduser()
        if folder.is_absolute() or folder.is_dir() or location.startswith("."):
            if not (folder / "config.json").is_file():
                raise BoltError(f"{location} {_NO_TRANSFORMER}")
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

    def stage(self, name: str, make: Callable[[], Path]) -> Path:
        """A folder that `make` prepares from the model. Its `name` is the same in any version."""
        self.prepared[name] = make()
        return self.prepared[name]

    def file(self, name: str) -> Path | None:
        if self.is_local:
            path = Path(self.location, name)
            return path if path.is_file() else None
        from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError

        if try_to_load_from_cache(self.location, name, revision=self.revision) is _CACHED_NO_EXIST:
            return None
        with hub_errors(self.location):
            try:
                return _hub_file(self.location, self.revision, name)
            except EntryNotFoundError as error:
                if _status(error) != 404:
                    raise BoltError(
                        f"{self.location} may have a {name}, which was never downloaded, and the "
                        "hub cannot be reached. Run once online, or give the model's folder."
                    ) from error
        # The hub's client notes an absence for offline use, but not from a mirror's bare 404.
        repository = _hub_file(self.location, self.revision, "config.json").parents[2]
        with suppress(OSError):
            note = repository / ".no_exist" / self.revision / name
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
        return None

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
        raise BoltError(_explained(location, error)) from error


def _explained(location: str, error: Exception) -> str:
    from huggingface_hub import errors

    if any(isinstance(each, errors.GatedRepoError) for each in (error, error.__cause__)):
        return f"{location} is gated. Accept its terms on its page, then run: hf auth login"
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return f"{location} {_NO_TRANSFORMER}"
    if "trust_remote_code" in str(error):
        return f"{location} {NEEDS_OWN_CODE}"
    advice = "Check its name and your connection. Only the tfidf encoder needs no download."
    if type(error) in (ValueError, KeyError):
        advice = "BOLT runs the models that the transformers library does. Choose another."
    return f"Cannot load the model '{location}': {first_line(error)}\n{advice}"


def _status(error: Exception) -> int | None:
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    return getattr(response, "status_code", None)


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
    # A copy can keep st_mtime, and on Windows st_ctime is the time of creation.
    stats = {str(path): path.stat() for path in files}
    stamps = {name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()}
    return (cached_stage("hashes", content_key(stamps), build) / "hash").read_text()
