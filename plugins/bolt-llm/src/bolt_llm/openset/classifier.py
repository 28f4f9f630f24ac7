"""The classifier that all detectors share, trained once for each split."""

import gc
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from bolt_core import TrainingSet, state
from bolt_core.arrays import Floats
from bolt_core.caching import cached_stage
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import macro_f1, train_classifier
from bolt_encoders.training.trainer import training, training_key
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.transformer.encoder import TransformerEncoder
from bolt_encoders.versions import library_versions
from bolt_llm.openset.lora import LoraEncoder, LoraTuning
from bolt_llm.openset.memory import Size, choose_bits
from bolt_llm.openset.options import ClassifierSettings
from bolt_ostc.published.tuning_method import examples

MAX_LENGTH = 60


@dataclass(frozen=True, eq=False)
class LoraClassifier:
    """`head` is (class, width), and has no bias. `report` is the trainer's."""

    tuning: LoraTuning
    head: Floats
    report: dict[str, Any]


class _CacheEntry:
    classifier_: LoraClassifier


class _Head(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.output = nn.Linear(width, classes, bias=False)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return features, self.output(features)


def shared_classifier(
    base: TransformerEncoder, settings: ClassifierSettings, data: TrainingSet, seed: int
) -> LoraClassifier:
    entry = _CacheEntry()

    def build(folder: Path) -> None:
        entry.classifier_ = _train(base, settings, data, seed)
        state.save(entry, folder / "classifier")
        # Prediction loads the model anew, and there may not be room for two.
        gc.collect()

    inputs = (shared_classifier, settings, data.train, data.dev, library_versions("peft"))
    key = training_key(base, seed, *inputs)
    state.load(entry, cached_stage("classifiers", key, build) / "classifier")
    return entry.classifier_


def _train(
    base: TransformerEncoder, settings: ClassifierSettings, data: TrainingSet, seed: int
) -> LoraClassifier:
    bits = choose_bits(base.source, base.device, settings.bits)
    start = LoraTuning("cls", rank=settings.lora_rank, alpha=settings.lora_alpha, bits=bits)
    # At the paper's rate a small model is still at chance when its patience runs out.
    rate = settings.learning_rate * (
        1 if Size.of(base.source).is_large else settings.small_model_boost
    )
    with training(base, seed, _train, settings, data.train, data.dev) as trainer:
        transformer = TrainableTransformer(LoraEncoder(base, start, MAX_LENGTH))
        head = _Head(transformer.width, data.n_known)
        train_classifier(
            trainer,
            nn.Sequential(transformer, head),
            Plan.of(settings, learning_rate=rate, warm_up=0.0, weight_decay=0.01),
            examples(transformer, data.train),
            batch_size=settings.batch_size,
            dev=examples(transformer, data.dev),
            dev_score=macro_f1,
        )
    tuning = replace(start, weights=transformer.tuned().tuning.weights)
    return LoraClassifier(tuning, head.output.weight.detach().cpu().numpy(), trainer.report)
