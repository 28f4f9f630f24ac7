"""Times the training steps of the discovery methods against a plain transformers loop.

Both sides compute the same loss on the same batches, in the same precision. The plain side pads
every text to a fixed length, as the authors do, runs every layer at every step, applies the
language-model head to every token, and uses torch's default AdamW. Prints one JSON line a method.
"""

import argparse
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import cycle, islice
from statistics import median
from time import perf_counter
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from measuring import emit
from torch import Tensor, nn
from torch.nn import functional

from bolt_core import Access, TrainingSet, create_method, load_dataset
from bolt_core.benchmark.machine import versions
from bolt_core.building import method_spec
from bolt_core.protocol import Protocol, make_split
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.tensors import mixed_precision
from bolt_encoders.training.tokens import Tokens
from bolt_encoders.training.trainer import Trainer
from bolt_encoders.training.transformer import Forward, TrainableTransformer
from bolt_gcd.published.language_head import LanguageHead

PARTS = ["pre-training", "deepaligned", "geoid", "sdc", "dpn", "tan", "loop", "alup"]
UNTIMED_STEPS = 1
# A step costs the same whatever the weights, so the methods' steps are timed without pre-training.
NOT_PRETRAINED = SimpleNamespace(transformer_={}, layer_={}, classifier_={})
train_with_bolt = Trainer.train


class Timed(Exception):
    """Ends a fit once its first stage has been timed."""


class PaddedTransformer(TrainableTransformer):
    train = nn.Module.train

    def _replayable_width(self, *_: Any) -> int:
        return 0

    def _without_padding(self, forward: Forward, batch: Tokens) -> Tensor:
        positions, is_real = batch.grid()
        tokenizer = self.encoder.tokenizer
        padding = ((0, 0), (0, tokenizer.max_length - is_real.shape[1]))
        mask = np.pad(is_real, padding)
        ids = np.where(mask, np.pad(batch.ids[positions], padding), tokenizer.pad_id)
        inputs = (torch.as_tensor(a, device=self.device).long() for a in (ids, mask))
        with mixed_precision(self.device, self.half_type):
            return forward(*inputs).float()


def loss_over_every_token(head: LanguageHead, batch: Tokens) -> Tensor:
    masked, is_selected, true_ids = head.corruption.masked(batch, head.mask_id)
    logits = head.logits(head.token_vectors(masked))
    labels = np.full(logits.shape[:2], -100)
    labels[np.nonzero(is_selected)] = true_ids
    return functional.cross_entropy(
        logits.flatten(0, 1), torch.as_tensor(labels.ravel(), device=logits.device)
    )


def train_plainly(trainer: Trainer, stage: Stage[Any]) -> None:
    model = stage.model.to(trainer.device).train()
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=stage.plan.learning_rate)
    for batch in stage.batches(np.random.default_rng(0)):
        stage.loss(batch).backward()
        if stage.plan.clip_norm:
            nn.utils.clip_grad_norm_(trained, stage.plan.clip_norm)
        optimiser.step()
        optimiser.zero_grad()
        stage.after_update()


def step_seconds(part: str, data: TrainingSet, given: argparse.Namespace, is_plain: bool) -> float:
    ends: list[float] = []
    timed = given.plain_steps if is_plain else given.steps

    def time_stage(trainer: Trainer, stage: Stage[Any], dev_rows: int | None = None) -> None:
        def note_end() -> None:
            getattr(torch, trainer.device).synchronize()
            ends.append(perf_counter())

        if stage.before_epoch:
            with torch.no_grad():
                stage.model.to(trainer.device).eval()
                stage.before_epoch(0)
        epoch = stage.batches(np.random.default_rng(0))
        steps = replace(
            stage,
            plan=replace(stage.plan, epochs=1),
            batches=lambda rng: list(islice(cycle(epoch), UNTIMED_STEPS + timed)),
            dev_score=None,
            before_epoch=None,
            after_update=note_end,
        )
        (train_plainly if is_plain else train_with_bolt)(trainer, steps)
        raise Timed

    patches = [patch.object(Trainer, "train", time_stage)]
    if part != "pre-training":
        patches.append(patch("bolt_gcd.published.method.pretrain", return_value=NOT_PRETRAINED))
    else:
        # A cached model would leave nothing to time.
        patches.append(patch("bolt_gcd.published.pretraining.training_key", return_value="timed"))
    if part in ("loop", "alup"):
        patches.append(patch("bolt_llm.discovery.guided_method.Adviser"))
    if is_plain:
        patches.append(patch.object(LanguageHead, "forward", loss_over_every_token))
        for module in ("method", "pretraining"):
            target = f"bolt_gcd.published.{module}.TrainableTransformer"
            patches.append(patch(target, PaddedTransformer))
    spec = method_spec("pretrained-kmeans" if part == "pre-training" else part)
    settings = {"restarts": 1, "encoder.device": given.device, "encoder.max-length": given.tokens}
    with ExitStack() as stack, suppress(Timed):
        for each in patches:
            stack.enter_context(each)
        create_method(spec, given.encoder, settings).fit(data)
    return median(np.diff(ends)[UNTIMED_STEPS - 1 :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--dataset", default="mcid")
    parser.add_argument("--encoder", default="bert")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--tokens", type=int, default=55, help="the authors' fixed length")
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--plain-steps", type=int, default=2, help="they are all of one shape")
    given = parser.parse_args()

    access = {Access.UNLABELLED, Access.CLASS_COUNT}
    data = make_split(load_dataset(given.dataset), Protocol(0.5, 0.1), access).training
    options = {key: value for key, value in vars(given).items() if key != "parts"}
    for part in given.parts:
        ours, plain = (step_seconds(part, data, given, is_plain) for is_plain in (False, True))
        record = {
            "part": part,
            **options,
            "step_seconds": {"bolt": round(ours, 5), "plain": round(plain, 5)},
            "speed_up": round(plain / ours, 2),
        }
        emit(**record, versions=versions())


if __name__ == "__main__":
    main()
