"""Runs an exported model on the CPU."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.hardware import thread_count
from bolt_encoders.transformer.batching import in_row_order, length_batches, pack, packed_batches

GRAPH = "model.onnx"
AGREEMENT = "agreement"
_LEAST_AGREEMENT = {"int8": 0.98, "fp32": 0.9999}
# A batch is worth a core from this size, and its activations stay in the cache up to that.
_FEWEST_TOKENS, _MOST_TOKENS = 64, 384


@dataclass(frozen=True)
class Export:
    """`agreement` is the mean cosine to the exact vectors of probe texts, or 0 without a graph."""

    folder: Path
    precision: str
    agreement: float

    @classmethod
    def open(cls, folder: Path, precision: str) -> "Export":
        return cls(folder, precision, float((folder / AGREEMENT).read_text()))

    @property
    def is_faithful(self) -> bool:
        return self.agreement >= _LEAST_AGREEMENT[self.precision]

    @property
    def is_usable(self) -> bool:
        """A user who asks for int8 gets it, however coarse."""
        return self.is_faithful or (self.precision == "int8" and self.agreement > 0)


class OnnxEngine:
    """Batches are never padded, so a text goes through the same arithmetic in any company."""

    def __init__(self, folder: Path) -> None:
        # The call below comes too late to stop a device id being written and reported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # One batch a core beats all cores on one batch: nothing waits between operators.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH,
            options,
            providers=["CPUExecutionProvider"],
            # The fused kernel is several times slower than the two that it replaces.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        # A graph that torch traced takes texts of one length.
        self._packs = any(each.name == "groups" for each in self._session.get_inputs())

    def __call__(self, tokens: Sequence[list[int]], with_inner: bool = False) -> list[Floats]:
        """The texts' vectors and, if asked, the summaries of their inner layers."""
        names = [output.name for output in self._session.get_outputs()[: 1 + with_inner]]

        def run(rows: list[int]) -> list[Floats]:
            ids, groups = pack([tokens[row] for row in rows])
            inputs = {"ids": ids, "groups": groups} if self._packs else {"ids": ids[groups[0]]}
            return list(self._session.run(names, inputs))

        lengths = [len(ids) for ids in tokens]
        budget = min(max(sum(lengths) // thread_count() + 1, _FEWEST_TOKENS), _MOST_TOKENS)
        if self._packs:
            batches = packed_batches(lengths, budget)
        else:
            batches = length_batches(lengths, budget, padded=False)
        if (cores := min(thread_count(), len(batches))) == 1:
            outputs = list(map(run, batches))
        else:
            with ThreadPoolExecutor(cores) as threads:
                outputs = list(threads.map(run, batches))
        return [in_row_order(np.vstack(parts), batches) for parts in zip(*outputs, strict=True)]
