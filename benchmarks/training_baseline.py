"""A plain transformers training loop: what benchmarks/training.py measures against.

It tokenises and pads each batch, computes in float32, and uses torch's default AdamW.
"""

from collections.abc import Sequence
from copy import deepcopy
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR
from transformers import AutoModel, AutoTokenizer

from bolt_core import Labelled
from bolt_core.arrays import Floats
from bolt_encoders.training.frozen_layers import blocks_of
from bolt_encoders.training.plan import Plan
from bolt_encoders.transformer.encoder import TransformerEncoder
from bolt_ostc.published.adb import AdbHead


class PlainClassifier(nn.Module):
    """ADB's network. With `padded_to`, every text is padded to that length, as the authors do."""

    def __init__(
        self,
        encoder: TransformerEncoder,
        classes: int,
        top_only: bool,
        padded_to: int | None = None,
    ) -> None:
        super().__init__()
        source = encoder.source
        self.tokenizer = AutoTokenizer.from_pretrained(source.location, **source.loading_options)
        self.backbone = AutoModel.from_pretrained(source.location, **source.loading_options)
        if top_only:
            self.backbone.requires_grad_(False)
            blocks_of(self.backbone)[-1].requires_grad_(True)
        self.head = AdbHead(self.backbone.config.hidden_size, classes)
        self.padding = "max_length" if padded_to else "longest"
        self.max_length = min(padded_to or 512, encoder.tokenizer.max_length)
        self.device = encoder.device
        self.to(self.device)

    def forward(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        batch = self.tokenizer(
            list(texts),
            padding=self.padding,
            truncation=True,
            max_length=self.max_length,
            return_tensors="pt",
        ).to(self.device)
        mask = batch["attention_mask"][:, :, None]
        tokens = self.backbone(**batch).last_hidden_state
        return self.head((tokens * mask).sum(dim=1) / mask.sum(dim=1))

    @torch.no_grad()
    def outputs(self, texts: Sequence[str], batch_size: int) -> list[Floats]:
        self.eval()
        batches = [self(texts[at : at + batch_size]) for at in range(0, len(texts), batch_size)]
        return [torch.cat(column).cpu().numpy() for column in zip(*batches, strict=True)]

    def fit(
        self,
        train: Labelled,
        plan: Plan,
        batch_size: int,
        dev: Labelled | None = None,
    ) -> None:
        trained = {name: p for name, p in self.named_parameters() if p.requires_grad}
        optimiser = torch.optim.AdamW(trained.values(), lr=1, weight_decay=plan.weight_decay)
        steps = plan.epochs * ceil(len(train) / batch_size)
        schedule = LambdaLR(optimiser, lambda step: plan.rate(min(step, steps - 1), steps))
        best_accuracy, best_weights = -1.0, {}
        for _ in range(plan.epochs):
            self.train()
            for rows in torch.randperm(len(train)).split(batch_size):
                batch = train.take(rows.tolist())
                labels = torch.as_tensor(batch.labels, device=self.device)
                functional.cross_entropy(self(batch.texts)[1], labels).backward()
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
            if dev:
                predicted = self.outputs(dev.texts, batch_size)[1].argmax(axis=1)
                if (accuracy := np.mean(predicted == dev.labels)) > best_accuracy:
                    best_accuracy, best_weights = accuracy, deepcopy(trained)
        self.load_state_dict(best_weights, strict=False)
