"""What this plugin registers."""

from collections.abc import Iterator
from pathlib import Path

from bolt_core.hookspecs import hookimpl
from bolt_core.specs import DatasetSpec, PresetSpec
from bolt_datasets.public.catalogue import BED_DATASETS, BOLT_DATASETS

BOLT_HOOK_API = 1


@hookimpl
def register_datasets() -> Iterator[DatasetSpec]:
    yield DatasetSpec(
        name="demo",
        summary="Model-written support messages in 12 classes. It needs no download.",
        target="bolt_datasets.demo:load",
        language="en",
        licence="MIT",
        default=True,
    )
    for module, entries in (("bolt_benchmark", BOLT_DATASETS), ("out_of_scope", BED_DATASETS)):
        for name, entry in entries.items():
            yield DatasetSpec(
                name=name,
                summary=entry.summary,
                target=f"bolt_datasets.public.{module}:load",
                citation=entry.citation,
                language=entry.language,
                licence=entry.licence,
            )
    yield DatasetSpec(
        name="PATH",
        summary="Your labelled file, or a folder with train, dev and test files.",
        target="bolt_datasets.user_dataset:load",
        accepts=_looks_like_path,
    )


@hookimpl
def register_presets() -> Iterator[PresetSpec]:
    return map(PresetSpec, Path(__file__).parent.glob("presets/*.toml"))


def _looks_like_path(name: str) -> bool:
    """A missing file counts too, so that its error speaks of files and not of dataset names."""
    path = Path(name)
    return name == "-" or bool(name and (path.suffix or path.name != name or path.exists()))
