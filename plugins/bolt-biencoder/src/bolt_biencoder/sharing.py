"""Training that several detectors need, run once even among parallel processes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from safetensors.numpy import save_file
from safetensors.torch import load_file

from bolt_core.caching import cached_stage
from bolt_encoders.training.tensors import Weights

#: Weights, and JSON facts about them.
Trained = tuple[Weights, Any]


def trained_once(kind: str, key: str, train: Callable[[], Trained]) -> Trained:
    def build(folder: Path) -> None:
        weights, facts = train()
        save_file(weights, folder / "weights.safetensors")
        (folder / "facts.json").write_text(json.dumps(facts), encoding="utf-8")

    folder = cached_stage(kind, key, build)
    # Torch's reader maps the file, so weights that a detector never runs are never read.
    weights = {name: t.numpy() for name, t in load_file(folder / "weights.safetensors").items()}
    return weights, json.loads((folder / "facts.json").read_bytes())
