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
    """Load a built-in dataset, or your own labelled file as a dataset.

    Args:
        name: A dataset's name, a labelled file, or a folder with train, dev and test files. The
            default is `demo`.
        **options: For your own files, `text_column`, `label_column` and `unknown_label`, as
            :mod:`bolt_workflow` describes them.

    Returns:
        The `Dataset`.

    Example:
        >>> from bolt_core import load_dataset
        >>> demo = load_dataset("demo")
        >>> len(demo.classes), len(demo.train)
        (12, 336)
    """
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
    """Make an encoder, which turns texts into vectors.

    Args:
        name: An encoder's name, a Hugging Face model, or a folder that holds a model. It is never
            read as a file of code, because it may come from a saved model.
        settings: The encoder's settings, such as `{"precision": "fp32"}`.
        language: The texts' ISO 639-1 code, or "mul" for several. It decides which model a name
            such as `auto` stands for.

    Returns:
        The `Encoder`. Its model is loaded when it is first used.

    Example:
        >>> from bolt_core import create_encoder, load_dataset
        >>> encoder = create_encoder("tfidf")
        >>> encoder.fit(load_dataset("demo").train.texts)
        >>> encoder.encode(["Where is my parcel?"]).shape
        (1, 384)
    """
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
    """Make a method that has not been fitted yet.

    Args:
        spec: The `MethodSpec` that describes the method.
        encoder: An encoder or its name. By default, it is the one that the spec names.
        settings: The method's settings. Those that start with `encoder.` go to its encoder.
        language: The texts' language, as for `create_encoder`.
        seed: The seed of every random choice.

    Returns:
        The method, whose `fit` takes a `TrainingSet`.

    Example:
        >>> from bolt_core import MethodSpec, create_method
        >>> spec = MethodSpec(name="x", summary="", task="ostc", target="bolt_ostc.fast:OstcFast")
        >>> create_method(spec, "tfidf", seed=1).encoder.name
        'tfidf'
    """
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
