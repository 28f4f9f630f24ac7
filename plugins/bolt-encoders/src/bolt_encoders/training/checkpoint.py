"""A stage's state on disk, so that a killed run goes on where it was."""

import json
import logging
import os
import shutil
from collections.abc import Mapping
from time import monotonic
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from bolt_core.atomic import atomic_path
from bolt_core.caching import cache_root, working_folder
from bolt_core.errors import BoltError, first_line

logger = logging.getLogger("bolt")

_KIND = "checkpoints"
_DEFAULT_SECONDS = 60.0
# A large model on a slow disk is saved less often, so that saving stays a small share.
_WORK_PER_SAVE = 20

#: Named groups of named tensors.
Groups = Mapping[str, Mapping[str, Tensor]]


class Checkpoints:
    """The checkpoints of one fit, a file a stage. Losing them costs time and nothing else."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._folder = cache_root() / _KIND / key
        self._seconds = _interval()
        self._next_save = monotonic() + self._seconds

    @property
    def is_due(self) -> bool:
        return monotonic() >= self._next_save

    def holds(self, stage: str) -> bool:
        return (self._folder / stage).is_file()

    def save(self, stage: str, facts: Mapping[str, Any], groups: Groups) -> None:
        started = monotonic()
        tensors = {
            f"{group}/{name}": tensor.to("cpu", copy=True).contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        try:
            with atomic_path(working_folder(_KIND, self._key) / stage) as draft:
                save_file(tensors, draft, {"facts": json.dumps(facts)})
        except (OSError, SafetensorError) as error:
            logger.warning("Going on without checkpoints (%s).", first_line(error))
            self._next_save = float("inf")
            return
        pause = max(self._seconds, _WORK_PER_SAVE * (monotonic() - started))
        self._next_save = monotonic() + (pause if self._seconds else 0)

    def load(self, stage: str) -> tuple[dict[str, Any], Groups] | None:
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(self._folder / stage, "pt") as file:
                for path in file.keys():  # noqa: SIM118
                    group, _, name = path.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(path).clone()
                return json.loads(file.metadata()["facts"]), groups
        except (OSError, SafetensorError):
            return None

    def delete(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _interval() -> float:
    given = os.environ.get("BOLT_CHECKPOINT_SECONDS") or _DEFAULT_SECONDS
    try:
        return float(given)
    except ValueError:
        raise BoltError(f"BOLT_CHECKPOINT_SECONDS must be a number, not '{given}'.") from None
