"""The pre-training that all the methods start from: labels, and masked tokens of every text."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bolt_core import TrainingSet, state
from bolt_core.caching import cached_stage
from bolt_encoders.training.inference import infer
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import Examples, accuracy
from bolt_encoders.training.tensors import Weights, as_weights
from bolt_encoders.training.trainer import Trainer, training, training_key
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder
from bolt_encoders.vectors import class_means, unit
from bolt_gcd.published.batching import Pair, paired_batches
from bolt_gcd.published.features import ClassHead, Feature
from bolt_gcd.published.language_head import language_head

WARM_UP, WEIGHT_DECAY = 0.1, 0.01

#: Whether there is a language-model loss, and if so, over which rows an epoch passes.
LanguageModel = Literal["none", "labelled-epochs", "full-epochs"]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Methods with equal recipes share one pre-trained model."""

    feature: Feature
    trains: int | Literal["all"]
    language_model: LanguageModel
    new_language_head: bool
    plan: Plan
    batch_size: int


class Pretrained:
    transformer_: Weights
    layer_: Weights
    classifier_: Weights
    report_: dict[str, Any]


def pretrain(encoder: TunedEncoder, recipe: Recipe, data: TrainingSet, seed: int) -> Pretrained:
    inputs = (pretrain, recipe, data.train, data.dev, data.unlabelled)

    def build(folder: Path) -> None:
        with training(encoder, seed, *inputs) as trainer:
            state.save(_train(encoder, recipe, data, trainer), folder / "model")

    folder = cached_stage("pretraining", training_key(encoder, seed, *inputs), build)
    pretrained = Pretrained()
    state.load(pretrained, folder / "model")
    return pretrained


def _train(
    encoder: TunedEncoder, recipe: Recipe, data: TrainingSet, trainer: Trainer
) -> Pretrained:
    device = trainer.device
    transformer = TrainableTransformer(encoder, recipe.trains)
    layer = recipe.feature.layer(transformer.width).to(device)
    classifier = ClassHead(transformer.width, data.n_known).to(device)
    network = nn.Sequential(transformer, layer, classifier).eval()
    train = Examples(transformer.prepare(data.train.texts), data.train.labels)
    dev = transformer.prepare(data.dev.texts)
    if recipe.feature.readout == "own":
        # Random class directions would turn a space that is already good.
        means = class_means(infer(transformer, train.inputs, device)[0], train.labels, data.n_known)
        classifier.weight.data.copy_(torch.as_tensor(unit(means)))

    head = None
    if recipe.language_model != "none":
        head = language_head(transformer, recipe.new_language_head)
    texts = transformer.tokenise(data.train.texts + (data.unlabelled if head else ()))

    def batches(rng: np.random.Generator) -> list[Pair]:
        if head and recipe.language_model == "full-epochs":
            epoch = paired_batches(len(texts), len(train), recipe.batch_size)(rng)
            return [(labelled, rows) for rows, labelled in epoch]
        return paired_batches(len(train), len(texts), recipe.batch_size)(rng)

    def loss(batch: Pair) -> Tensor:
        tokens, labels = train.batch(batch[0], device)
        on_labels = functional.cross_entropy(network(tokens), labels)
        return on_labels + head(texts[batch[1]]) if head else on_labels

    stage = Stage(
        name="encoder",
        model=nn.ModuleList([network, head] if head else [network]),
        plan=recipe.plan,
        batches=batches,
        loss=loss,
        dev_score=lambda: accuracy(infer(network, dev, device)[0], data.dev.labels),
    )
    trainer.train(stage, dev_rows=len(dev))

    pretrained = Pretrained()
    pretrained.transformer_ = transformer.tuned().tuning.weights
    pretrained.layer_ = as_weights(layer.state_dict())
    pretrained.classifier_ = as_weights(classifier.state_dict())
    pretrained.report_ = {**trainer.report[stage.name], "language-model": head is not None}
    return pretrained
