"""Makes datasets, encoders and methods from their names."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any, SupportsIndex, TypeVar

from bolt_core.access import Access
from bolt_core.dataset import Dataset
from bolt_core.encoder import AnyEncoder
from bolt_core.errors import BoltError
from bolt_core.method import AnyMethod
from bolt_core.method_file import EncoderFile, MethodFile
from bolt_core.registry import installed
from bolt_core.specs import EncoderSpec, MethodSpec

ENCODER_PREFIX = "encoder."
_SEED_LIMIT = 2**32

Given = TypeVar("Given")


def load_dataset(name: str | PathLike[str] | None = None, **options: Any) -> Dataset:
    """A dataset by its name or path, or else the default one. `options` say how to read a file."""
    name = installed().default_dataset() if name is None else name
    if not isinstance(name, str | PathLike):
        raise BoltError(f"A dataset is a name, a path or a Dataset, not a {type(name).__name__}.")
    spec = installed().dataset(fspath(name))
    options = {option: value for option, value in options.items() if value is not None}
    if options and spec.accepts is None:
        flags = ", ".join(f"--{option.replace('_', '-')}" for option in options)
        raise BoltError(f"{flags} is for your own files, and '{name}' is a built-in dataset.")
    dataset: Dataset = spec.load()(fspath(name), **options)
    return dataset


def create_encoder(
    name: str | EncoderFile = "auto",
    settings: Mapping[str, object] | None = None,
    language: str = "en",
) -> AnyEncoder:
    """A name is never read as a file of code here, since it may come from a saved model."""
    spec = encoder_spec(name)
    name = name if isinstance(name, str) else spec.name
    encoder: AnyEncoder = spec.load()(name, spec.settings.parse(settings or {}), language)
    return encoder


def encoder_choice(given: Given) -> Given | EncoderFile:
    """The file that a user's `file.py:Class` points to, or else what was given."""
    return (EncoderFile.named(given) if isinstance(given, str) else None) or given


def encoder_spec(choice: str | EncoderFile) -> EncoderSpec:
    return installed().encoder(choice) if isinstance(choice, str) else choice.spec()


def create_method(
    spec: MethodSpec,
    encoder: str | EncoderFile | AnyEncoder | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    language: str = "en",
    seed: int = 0,
) -> AnyMethod:
    """An unfitted method. Settings that start with `encoder.` go to its encoder."""
    seed = checked_seed(seed)
    own, for_encoder = split_settings(settings or {})
    parsed = spec.settings.parse(own)
    if encoder is None or isinstance(encoder, str | EncoderFile):
        encoder = create_encoder(encoder or spec.encoder, for_encoder, language)
    elif for_encoder:
        raise BoltError("Encoder settings need the encoder's name, not a ready-made encoder.")
    method: AnyMethod = spec.load()(parsed, encoder, seed)
    return method


def checked_seed(seed: object) -> int:
    if not isinstance(seed, SupportsIndex) or not 0 <= int(seed) < _SEED_LIMIT:
        raise BoltError(f"--seed must be from 0 to {_SEED_LIMIT - 1}, not {seed}.")
    return int(seed)


def split_settings(settings: Mapping[str, object]) -> tuple[dict[str, object], dict[str, object]]:
    """The method's settings, and its encoder's without their prefix."""
    own, for_encoder = {}, {}
    for key, value in settings.items():
        if key.startswith(ENCODER_PREFIX):
            for_encoder[key.removeprefix(ENCODER_PREFIX)] = value
        else:
            own[key] = value
    return own, for_encoder


def changed_settings(method: AnyMethod, given: Mapping[str, object]) -> dict[str, Any]:
    """Those of an unfitted method and its encoder that `given` has moved from their defaults."""
    changed: dict[str, Any] = {}
    owners = (("", method.settings), (ENCODER_PREFIX, method.encoder.settings))
    for (prefix, settings), asked in zip(owners, split_settings(given), strict=True):
        if asked:
            defaults = type(settings)().as_dict()
            changed |= {prefix + k: v for k, v in settings.as_dict().items() if v != defaults[k]}
    return changed


def declared_access(spec: MethodSpec, method: AnyMethod) -> set[Access]:
    return {*map(Access, spec.access), *method.settings.extra_access()}


def method_spec(method: str | MethodSpec) -> MethodSpec:
    """A registered method by its name, or one in a file as `file.py:Class`."""
    if not isinstance(method, str):
        return method
    file = MethodFile.named(method)
    return file.spec() if file else installed().method(method)
