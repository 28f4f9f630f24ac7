"""One run of a grid, in the form that travels to a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bolt_core.arrays import Flags
from bolt_core.benchmark.fingerprint import code_digest
from bolt_core.building import encoder_spec
from bolt_core.dataset import Dataset
from bolt_core.digest import content_key
from bolt_core.method_file import EncoderFile, MethodFile
from bolt_core.protocol import make_split
from bolt_core.runner import RunOptions, metrics_of
from bolt_core.specs import MethodSpec


@dataclass(frozen=True, kw_only=True, eq=False)
class PinnedDataset(Dataset):
    """A dataset with the folds and flags of a grid worked out, so a worker reads no file."""

    key: str
    folds: Mapping[tuple[str, int, float], Sequence[str]]
    labelled: Mapping[tuple[str, float], Flags]

    def known_classes(self, sampling: str, fold: int, kcr: float) -> Sequence[str]:
        return self.folds[sampling, fold, kcr]

    def flags(self, part: str, lar: float) -> Flags:
        return self.labelled[part, lar]


@dataclass(frozen=True, kw_only=True, eq=False)
class Cell:
    """`outline` is as much of its result as is known beforehand; `inputs` a digest of its data
    and settings. Cells of one `group` have the same rows and encoder, so may share a stage."""

    id: str
    method: MethodSpec | MethodFile
    encoder: str | EncoderFile
    options: RunOptions
    outline: dict[str, Any]
    inputs: str
    group: str

    @property
    def spec(self) -> MethodSpec:
        return self.method.spec() if isinstance(self.method, MethodFile) else self.method

    def stamp(self) -> dict[str, str]:
        """What a result of this cell depends on, with the code that this process has."""
        spec = self.spec
        encoder = encoder_spec(self.encoder)
        metrics = {metric.name: metric.target for metric in metrics_of(spec)}
        code: list[Any] = [spec.target, spec.settings, encoder.target, make_split]
        return {
            "inputs": self.inputs,
            "code": code_digest(*code),
            "metrics": content_key(list(metrics), code_digest(*metrics.values())),
        }
