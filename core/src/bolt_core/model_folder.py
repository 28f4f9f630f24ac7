"""A fitted method on disk: a manifest, and the files that it vouches for.

A model is a folder of JSON and safetensors files. Its `model.json` holds the format version, the
method and its settings, the class names and a checksum of every other file. Loading a model runs no
code.

A model holds no training text. It does hold vectors of training rows, so share it as you would
share other data that is derived from them.

A model names its encoder, and pins that encoder's revision and precision. An encoder in a local
folder is pinned by its path and its content.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bolt_core.atomic import atomic_path
from bolt_core.building import create_encoder, create_method
from bolt_core.digest import checksum, content_key
from bolt_core.errors import BoltError, first_line
from bolt_core.method import MODEL_FORMAT, AnyMethod
from bolt_core.outputs import Inputs, check_folder
from bolt_core.registry import installed
from bolt_core.result import plain_json
from bolt_core.specs import MethodSpec

MANIFEST = "model.json"


@dataclass(frozen=True)
class SavedModel:
    """A fitted method, the names of its class ids, and `notes`: JSON for the caller to keep.

    `id` names the folder that it was loaded from: a checksum of all that the folder holds.
    """

    spec: MethodSpec
    method: AnyMethod
    classes: Sequence[str]
    notes: Mapping[str, Any] = field(default_factory=dict)
    id: str | None = None


def check_replaceable(folder: Path, inputs: Inputs = ()) -> None:
    """Refuse a path that holds anything but a model, since saving replaces it whole."""
    try:
        ours = {MANIFEST, *json.loads((folder / MANIFEST).read_bytes())["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    check_folder(folder, ours, inputs)


def save_model(model: SavedModel, folder: Path) -> str:
    """Write the model, and return its id."""
    check_replaceable(folder)
    method = model.method
    with atomic_path(folder) as draft:
        draft.mkdir()
        method.save(draft)
        method.encoder.save(draft)
        encoder = method.encoder.pinned()
        manifest = {
            "format": MODEL_FORMAT,
            "bolt": version("bolt-core"),
            "task": model.spec.task,
            "method": model.spec.name,
            "settings": method.settings.as_dict(),
            "seed": method.seed,
            "details": plain_json(method.details),
            "encoder": encoder.name,
            "encoder_settings": dict(encoder.settings),
            "language": method.encoder.language,
            "classes": list(model.classes),
            "notes": dict(model.notes),
            "files": {name: checksum(draft / name) for name in _files(draft)},
        }
        manifest["checksum"] = id_ = content_key(json.loads(json.dumps(manifest)))
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    return id_


def load_model(
    folder: Path,
    *,
    spec: MethodSpec | None = None,
    encoder_settings: Mapping[str, object] | None = None,
    preferred_settings: Mapping[str, object] | None = None,
) -> SavedModel:
    """Open a model. `spec` is for a method that no plugin registers.

    `preferred_settings` are for the encoder too, but only those that it has are set.
    """
    if folder.is_file():
        raise BoltError(
            f"{folder} is a file, but a model is the folder that `bolt fit` writes. "
            "The model comes first, as in `bolt predict MODEL FILE`."
        )
    if not (folder / MANIFEST).is_file():
        raise BoltError(f"{folder} is not a BOLT model folder: it has no {MANIFEST}.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > MODEL_FORMAT:
            raise BoltError(
                f"{folder} has model format {manifest['format']}, and this BOLT reads up to "
                f"{MODEL_FORMAT}. Upgrade BOLT to open it."
            )
        if (id_ := manifest.pop("checksum")) != content_key(manifest):
            raise ValueError(f"{MANIFEST} has changed")
        present = _files(folder)
        for name, written in manifest["files"].items():
            if name not in present or checksum(folder / name) != written:
                raise ValueError(f"{name} is missing or has changed")
        # Only an installed method: a name that points to a file would run that file.
        spec = spec or installed().method(manifest["method"])
        stored = manifest["encoder_settings"]
        preferred = {k: v for k, v in (preferred_settings or {}).items() if k in stored}
        settings = {**stored, **preferred, **(encoder_settings or {})}
        encoder = create_encoder(manifest["encoder"], settings, manifest["language"])
        encoder.load(folder)
        method = create_method(spec, encoder, manifest["settings"], seed=manifest["seed"])
        method.details, method.model_format = manifest["details"], manifest["format"]
        method.load(folder)
        return SavedModel(spec, method, manifest["classes"], manifest["notes"], id_)
    except (ValueError, KeyError, TypeError, AttributeError, FileNotFoundError) as error:
        raise BoltError(
            f"The model in {folder} is damaged ({first_line(error)}). Restore it, or delete it "
            "and fit it again."
        ) from error


def _files(folder: Path) -> list[str]:
    return sorted(
        file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()
    )
