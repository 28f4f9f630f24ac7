"""Runs the stages of one fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch.nn.attention import sdpa_kernel

from bolt_core.benchmark.fingerprint import code_digest
from bolt_core.digest import content_key
from bolt_core.encoder import AnyEncoder
from bolt_encoders.training.checkpoint import Checkpoints
from bolt_encoders.training.failures import memory_errors
from bolt_encoders.training.loop import B, Loop, Stage
from bolt_encoders.training.options import LEAST_DEV_ROWS
from bolt_encoders.training.tensors import device_for, half_precision
from bolt_encoders.transformer.torch_engine import ATTENTION_KERNELS
from bolt_encoders.versions import library_versions


@dataclass
class Trainer:
    """`report` has each stage's epochs, the one kept, and its curves, for a result's details."""

    seed: int
    device: str
    scales_loss: bool
    checkpoints: Checkpoints
    report: dict[str, dict[str, Any]] = field(default_factory=dict)

    def train(self, stage: Stage[B], dev_rows: int | None = None) -> None:
        """Leave `stage.model` in evaluation mode, with the weights of its best epoch.

        If the dev score rests on too few `dev_rows`, every epoch runs and the last is kept.
        """
        if dev_rows is not None and dev_rows < LEAST_DEV_ROWS:
            stage = replace(stage, dev_score=None)
        end = Loop(stage, self.seed, self.device, self.scales_loss, self.checkpoints).run()
        self.report[stage.name] = {
            "epochs": end.epochs,
            "kept-epoch": end.kept_epoch,
            "dev-score": None if end.best_score is None else round(end.best_score, 4),
            "losses": [float(f"{loss:.4g}") for loss in end.losses],
            "dev-scores": [round(score, 4) for score in end.scores],
        }


def training_key(encoder: AnyEncoder, seed: int, *inputs: object) -> str:
    """Names a fit by all that shapes it. `inputs` are its settings, its data and its code.

    A class or a function among them stands for all the code that it reaches.
    """
    code = code_digest(training, type(encoder), *filter(callable, inputs))
    values = [each for each in inputs if not callable(each)]
    model = (encoder.name, encoder.settings, encoder.language, getattr(encoder, "identity", None))
    libraries = library_versions("torch", "transformers")
    return content_key(model, device_for(encoder), seed, values, code, libraries)


@contextmanager
def training(encoder: AnyEncoder, seed: int, *inputs: object) -> Iterator[Trainer]:
    """Open the block in which a fit builds its networks and trains them.

    Torch is seeded inside it. If it is left early, the next block with the same arguments resumes
    from its checkpoints.

    Args:
        encoder: The encoder, on whose device the networks train.
        seed: The seed of every random choice.
        *inputs: The settings and data that identify this fit. Add your method's class, and a change
            to its code makes training start afresh.

    Yields:
        A trainer. Its `train(stage, dev_rows)` runs a `Stage`, and its `report` has each stage's
        curves, for the method's `details["training"]`.
    """
    device = device_for(encoder)
    checkpoints = Checkpoints(training_key(encoder, seed, *inputs))
    gpus = [torch.cuda.current_device()] if device == "cuda" else []
    with (
        memory_errors(),
        torch.random.fork_rng(gpus, device_type="cuda"),
        sdpa_kernel(ATTENTION_KERNELS),
    ):
        torch.manual_seed(seed)
        yield Trainer(seed, device, half_precision(encoder) == torch.float16, checkpoints)
    checkpoints.delete()
