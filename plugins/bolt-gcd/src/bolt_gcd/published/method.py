"""Pre-train, learn, and keep centres: the frame of every published discovery method."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

import numpy as np
from torch import nn

from bolt_core import NONE, BoltError, ClusterPrediction, TrainingSet
from bolt_core.arrays import Floats
from bolt_encoders.training.inference import infer
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.tensors import Weights, as_weights, assign, device_for
from bolt_encoders.training.trainer import training
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, TunesEncoder, Tuning, as_transformer
from bolt_gcd.centroid_method import CentroidMethod, given_count
from bolt_gcd.published.corruption import Corruption
from bolt_gcd.published.discovery import Discovery
from bolt_gcd.published.features import ClassHead, Feature
from bolt_gcd.published.options import DiscoverySettings, PretrainedSettings
from bolt_gcd.published.pretraining import WARM_UP, WEIGHT_DECAY, LanguageModel, Recipe, pretrain

S = TypeVar("S", bound=PretrainedSettings)
D = TypeVar("D", bound=DiscoverySettings)

_USUAL_TOKENS = 128


class PretrainedMethod(CentroidMethod[S], TunesEncoder[S, ClusterPrediction]):
    """The method `pretrained-kmeans`, to which a paper's method adds `learn`."""

    feature: ClassVar[Feature] = Feature()
    language_model: ClassVar[LanguageModel] = "labelled-epochs"
    bias_correction: ClassVar[bool] = True

    feature_: Feature
    width_: int
    head_: Weights
    _head: nn.Module

    def learn(self, run: Discovery, projection: nn.Module) -> Floats | None:
        """Train. Return a classifier's directions as centres, or None to leave them to k-means."""
        return None

    def projection(self, width: int, count: int) -> nn.Module:
        """From a text's feature to the vector that is clustered in the end."""
        return nn.Identity()

    @property
    def trained_blocks(self) -> int | Literal["all"]:
        """How many of the top blocks `learn` changes."""
        return getattr(self.settings, "layers", "all")

    def fit(self, data: TrainingSet) -> None:
        if data.n_known < 2:
            raise BoltError(
                "This method pre-trains on labelled rows, so it needs two known classes. "
                "Give labels, or use gcd-fast, which needs none."
            )
        count = given_count(data, len({*data.train.texts, *data.unlabelled}))
        source = as_transformer(self.encoder).source
        self.feature_ = self.feature.suited_to(source)
        # No other run would ask for this transformer's vectors, so they are not cached.
        start = TunedEncoder(
            self.encoder, Tuning(self.feature_.readout), _USUAL_TOKENS, cache=False
        )
        pretrained = pretrain(start, self._recipe(), data, self.seed)

        inputs = (type(self), self.settings, data.train, data.dev, data.unlabelled)
        with training(start, self.seed, *inputs, count, data.most_classes) as trainer:
            transformer = TrainableTransformer(
                start.with_weights(pretrained.transformer_), self.trained_blocks
            )
            self.width_ = transformer.width
            layer = self.feature_.layer(self.width_).to(trainer.device)
            classifier = ClassHead(self.width_, data.n_known).to(trainer.device)
            assign(layer, pretrained.layer_)
            assign(classifier, pretrained.classifier_)
            run = Discovery(
                data=data,
                trainer=trainer,
                tokens=transformer.prepare(data.train.texts + data.unlabelled),
                dev_tokens=transformer.prepare(data.dev.texts),
                corruption=Corruption.of(start.tokenizer),
                transformer=transformer,
                network=nn.Sequential(transformer, layer).eval(),
                classifier=classifier.eval(),
                given_count=count,
                restarts=self.settings.restarts,
            )
            projection = self.projection(self.width_, run.count).to(trainer.device).eval()
            centres = self.learn(run, projection)

        self.adopt(transformer.tuned())
        self._head = nn.Sequential(layer, projection).eval()
        self.head_ = as_weights(self._head.state_dict())
        if centres is None:
            centres = run.cluster(self.embed_texts(run.texts)).centres
        # First tokens' vectors can lie so close together that float32 would choose by rounding.
        self.centres_ = centres.astype(np.float64)
        self.known_ = np.where(np.arange(run.count) < data.n_known, np.arange(run.count), NONE)
        self.details["training"] = {"pre-training": pretrained.report_, **trainer.report}
        if count is None:
            self.details["estimated-classes"] = run.count

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        if not len(texts):
            return self.centres_[:0]
        return infer(self._head, self.encoder.encode(texts), device_for(self.encoder))[0]

    def load(self, folder: Path) -> None:
        super().load(folder)
        layers = self.feature_.layer(self.width_), self.projection(self.width_, len(self.centres_))
        self._head = nn.Sequential(*layers).to(device_for(self.encoder)).eval()
        assign(self._head, self.head_)

    def _recipe(self) -> Recipe:
        settings, is_joint = self.settings, self.language_model != "none"
        return Recipe(
            feature=self.feature_,
            trains="all" if is_joint else self.trained_blocks,
            language_model=self.language_model,
            new_language_head=settings.new_language_head,
            batch_size=settings.pretrain_batch_size,
            plan=Plan(
                epochs=settings.epochs,
                learning_rate=settings.pretrain_rate,
                patience=settings.pretrain_patience,
                warm_up=WARM_UP,
                weight_decay=WEIGHT_DECAY,
                clip_norm=1.0,
                bias_correction=self.bias_correction,
            ),
        )


class TwoStageMethod(PretrainedMethod[D]):
    """A method whose `learn` trains, by `plan`."""

    warm_up: ClassVar[float] = WARM_UP
    clip_norm: ClassVar[float | None] = None

    @property
    def plan(self) -> Plan:
        return Plan.of(
            self.settings,
            epochs=self.settings.discovery_epochs,
            warm_up=self.warm_up,
            weight_decay=WEIGHT_DECAY,
            clip_norm=self.clip_norm,
            bias_correction=self.bias_correction,
        )
