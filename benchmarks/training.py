"""Times BOLT's training loop against a plain transformers loop. Prints one JSON line a part.

adb: a whole ADB run, from loading the model to predicting the test set, without early stopping.
full: epochs in which every layer is fine-tuned.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
import torch
from measuring import emit
from torch import nn
from training_baseline import PlainClassifier

from bolt_core import OpenSetPrediction, Outcome, create_encoder, load_dataset
from bolt_core.arrays import Floats
from bolt_core.benchmark.machine import versions
from bolt_core.protocol import Protocol, Split, make_split
from bolt_encoders.training.inference import infer
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.supervised import Examples, accuracy, train_classifier
from bolt_encoders.training.trainer import training
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, Tuning, as_transformer
from bolt_ostc.metrics import macro_f1
from bolt_ostc.published.adb import Adb, AdbHead, classifier_plan, learn_spheres
from bolt_ostc.published.options import AdbSettings
from bolt_ostc.published.tuning_method import examples

T = TypeVar("T")


def full_plan(epochs: int) -> Plan:
    return Plan(epochs=epochs, learning_rate=1e-4, warm_up=0.1, weight_decay=0.01)


class Bench:
    def __init__(self, given: argparse.Namespace) -> None:
        self.given = given
        self.encoder = as_transformer(create_encoder(given.encoder, {"device": given.device}))

    def split(self, kcr: float) -> Split:
        split = make_split(load_dataset(self.given.dataset), Protocol(kcr, self.given.lar), ())
        kept = slice(self.given.test_rows)
        return replace(split, texts=split.texts[kept], truth=split.truth[kept])

    def timed(self, work: Callable[[], T]) -> tuple[float, T]:
        device = getattr(torch, self.encoder.device)
        torch.manual_seed(0)
        device.synchronize()
        started = perf_counter()
        outcome = work()
        device.synchronize()
        return perf_counter() - started, outcome

    def warm_up(self) -> None:
        """Pay for imports and the first kernels before either side is timed."""
        split = self.split(1.0)
        few = replace(
            split, training=replace(split.training, train=split.training.train.take([0, 1]))
        )
        self._full_plain(few, 1)
        self._full_ours(few, 1)

    def adb(self) -> dict[str, Any]:
        split, given = self.split(self.given.kcr), self.given
        data = split.training
        settings = AdbSettings(epochs=given.adb_epochs, batch_size=given.batch_size, patience=None)

        def ours() -> OpenSetPrediction:
            method = Adb(settings, self.encoder)
            method.fit(data)
            return method.predict(split.texts)

        def plain() -> OpenSetPrediction:
            model = PlainClassifier(self.encoder, data.n_known, top_only=True)
            model.fit(data.train, classifier_plan(settings), given.batch_size, data.dev)

            def features(texts: tuple[str, ...]) -> Floats:
                return model.outputs(texts, given.batch_size)[0]

            # The authors encode every text again in each epoch of this stage. Once is fairer.
            train, dev = (Examples(features(r.texts), r.labels) for r in (data.train, data.dev))
            with training(self.encoder, 0, "plain") as trainer:
                return learn_spheres(trainer, settings, train, dev).predict(features(split.texts))

        seconds, answers = zip(self.timed(ours), self.timed(plain), strict=True)
        scores = [macro_f1(Outcome(split.truth, data.n_known, answer)) for answer in answers]
        padded = settings.epochs * self._padded_epoch(split, top_only=True, length=512)
        return self._report(split, settings.epochs, seconds, padded, "f1", scores)

    def full(self) -> dict[str, Any]:
        split, epochs = self.split(1.0), self.given.full_epochs
        sides = (self._full_ours(split, epochs), self._full_plain(split, epochs))
        seconds, logits = zip(*sides, strict=True)
        scores = [100 * accuracy(each, split.truth) for each in logits]
        padded = epochs * self._padded_epoch(split, top_only=False, length=128)
        return self._report(split, epochs, seconds, padded, "accuracy", scores)

    def _full_ours(self, split: Split, epochs: int) -> tuple[float, Floats]:
        data, size = split.training, self.given.batch_size
        plan = full_plan(epochs)
        with training(self.encoder, 0, "full") as trainer:
            transformer = TrainableTransformer(TunedEncoder(self.encoder, Tuning("mean")))
            model = nn.Sequential(transformer, AdbHead(transformer.width, data.n_known))
            seconds, _ = self.timed(
                lambda: train_classifier(
                    trainer, model, plan, examples(transformer, data.train), batch_size=size
                )
            )
            return seconds, infer(model, transformer.tokenise(split.texts), trainer.device)[1]

    def _full_plain(self, split: Split, epochs: int) -> tuple[float, Floats]:
        data, size = split.training, self.given.batch_size
        torch.manual_seed(0)
        model = PlainClassifier(self.encoder, data.n_known, top_only=False)
        seconds, _ = self.timed(lambda: model.fit(data.train, full_plan(epochs), size))
        return seconds, model.outputs(split.texts, size)[1]

    def _padded_epoch(self, split: Split, top_only: bool, length: int) -> float:
        """Seconds for an epoch at the authors' fixed length, estimated from a few steps."""
        train, size = split.training.train, self.given.padded_rows
        model = PlainClassifier(self.encoder, split.training.n_known, top_only, length)
        batch = train.take(np.arange(size) % len(train))
        model.fit(batch, full_plan(1), size)
        seconds, _ = self.timed(lambda: model.fit(batch, full_plan(self.given.padded_steps), size))
        return float(seconds / self.given.padded_steps * len(train) / size)

    def _report(
        self,
        split: Split,
        epochs: int,
        seconds: tuple[float, ...],
        padded: float,
        metric: str,
        scores: list[Any],
    ) -> dict[str, Any]:
        ours, plain = seconds
        return {
            "encoder": self.encoder.name,
            "dataset": self.given.dataset,
            "rows": len(split.training.train),
            "epochs": epochs,
            "batch_size": self.given.batch_size,
            "seconds": {
                "bolt": round(ours, 2),
                "plain": round(plain, 2),
                "padded": round(padded, 1),
            },
            "speed_up": {"plain": round(plain / ours, 2), "padded": round(padded / ours, 1)},
            metric: {"bolt": round(scores[0], 2), "plain": round(scores[1], 2)},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=["adb", "full"], default=["adb", "full"])
    parser.add_argument("--encoder", default="bert")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--dataset", default="banking")
    parser.add_argument("--kcr", type=float, default=0.75, help="of the ADB run")
    parser.add_argument("--lar", type=float, default=1.0)
    parser.add_argument("--batch-size", type=int, default=128)
    parser.add_argument("--adb-epochs", type=int, default=20)
    parser.add_argument("--full-epochs", type=int, default=3)
    parser.add_argument("--padded-steps", type=int, default=3)
    parser.add_argument("--padded-rows", type=int, default=8, help="texts in each of those steps")
    parser.add_argument("--test-rows", type=int, help="score on only this many")
    given = parser.parse_args()
    bench = Bench(given)
    bench.warm_up()
    for part in given.parts:
        report = {"part": part, **getattr(bench, part)()}
        emit(**report, versions=versions())


if __name__ == "__main__":
    main()
