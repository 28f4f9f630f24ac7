"""A transformer inside an exported model: the tokenizer and graphs that prediction opened."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Self

from bolt_core.errors import BoltError
from bolt_encoders.transformer.source import ModelSource

_FOLDER, _ORIGIN = "transformer", "source.json"


@dataclass(frozen=True)
class BundledSource(ModelSource):
    """A source that has only its `prepared` folders. It uses neither the hub nor the cache."""

    @classmethod
    def open(cls, model: Path) -> Self | None:
        """The transformer in a model's folder, if it has one."""
        folder = model.resolve() / _FOLDER
        if not (folder / _ORIGIN).is_file():
            return None
        origin = json.loads((folder / _ORIGIN).read_bytes())
        stages = {stage.name: stage for stage in folder.iterdir() if stage.is_dir()}
        return cls(origin["location"], origin["revision"], origin["is_local"], stages)

    def save(self, model: Path) -> None:
        for name, stage in self.prepared.items():
            (copy := model / _FOLDER / name).mkdir(parents=True)
            # Neither the cache's hidden marker nor its private permissions are copied.
            for file in stage.glob("[!.]*"):
                shutil.copyfile(file, copy / file.name)
        origin = {"location": self.location, "revision": self.revision, "is_local": self.is_local}
        (model / _FOLDER / _ORIGIN).write_text(json.dumps(origin))

    def stage(self, name: str, make: Callable[[], Path]) -> Path:
        return self.prepared.get(name) or self._refuse()

    def file(self, name: str) -> NoReturn:
        self._refuse()

    @property
    def loading_options(self) -> dict[str, Any]:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise BoltError(
            f"This needs the original weights of {self.location}, which an exported model does "
            "not hold. Use the model as it was fitted."
        )
