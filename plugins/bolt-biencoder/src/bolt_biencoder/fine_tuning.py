"""Fine-tunes one transformer, so that texts of a class align and all others are orthogonal."""

from dataclasses import fields
from math import ceil

import numpy as np
from torch import Tensor

from bolt_biencoder.options import PairSettings
from bolt_biencoder.pairs import Partners, every_pair_loss, pair_loss
from bolt_biencoder.sharing import Trained, trained_once
from bolt_core import Labelled
from bolt_core.arrays import Ints
from bolt_core.encoder import AnyEncoder
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import seeded, shuffled
from bolt_encoders.training.tensors import on_device
from bolt_encoders.training.trainer import training, training_key
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, Tuning

_MAX_LENGTH, _WARM_UP_UPDATES = 384, 10

#: Pair numbers, and the seed that draws their partners. Of N rows, pair i is row i's positive
#: and pair N + i its negative.
_Batch = tuple[Ints, int]


def shared_bi_encoder(
    base: AnyEncoder, rows: Labelled, settings: PairSettings, seed: int
) -> TunedEncoder:
    """`fine_tune`, unless a run with the same rows, training settings and seed already has."""
    start = _untuned(base)

    def train() -> Trained:
        tuned = fine_tune(start, rows, settings, seed)
        # Detectors that wait for these weights then find the vectors in the cache too.
        tuned.encode(rows.texts)
        return tuned.tuning.weights, tuned.identity

    key = training_key(start, seed, shared_bi_encoder, rows, _recipe(settings))
    weights, identity = trained_once("bi-encoders", key, train)
    tuned = start.with_weights(weights)
    # Hashing the weights again would cost more than most detectors do.
    tuned.identity = identity
    return tuned


def fine_tune(base: AnyEncoder, rows: Labelled, settings: PairSettings, seed: int) -> TunedEncoder:
    start = _untuned(base)
    with training(start, seed, fine_tune, rows, _recipe(settings)) as trainer:
        transformer = TrainableTransformer(start)
        trainer.train(_stage(transformer, rows, settings))
        return transformer.tuned()


def _stage(
    transformer: TrainableTransformer, rows: Labelled, settings: PairSettings
) -> Stage[_Batch]:
    tokens, partners = transformer.tokenise(rows.texts), Partners(rows.labels)
    pair_count = len(rows) * (2 if settings.pairs == "drawn" else 1)

    def loss(batch: _Batch) -> Tensor:
        pairs, seed = batch
        first, is_positive = pairs % len(rows), pairs < len(rows)
        second = partners.draw(first, is_positive, np.random.default_rng(seed))
        both = np.concatenate([first, second])
        vectors = transformer(tokens[both])
        if settings.pairs == "batch":
            return every_pair_loss(vectors, on_device(rows.labels[both], vectors.device))
        left, right = vectors.chunk(2)
        return pair_loss(left, right, on_device(is_positive, vectors.device))

    updates = settings.epochs * ceil(pair_count / (settings.batch_size * settings.accumulate))
    return Stage(
        name="bi-encoder",
        model=transformer,
        plan=Plan(
            epochs=settings.epochs,
            learning_rate=settings.learning_rate,
            accumulate=settings.accumulate,
            # The plan rounds its share of the updates up.
            warm_up=(_WARM_UP_UPDATES - 0.5) / updates,
            weight_decay=0.01,
            clip_norm=1.0,
        ),
        batches=seeded(shuffled(pair_count, settings.batch_size)),
        loss=loss,
    )


def _untuned(base: AnyEncoder) -> TunedEncoder:
    return TunedEncoder(base, Tuning(), _MAX_LENGTH)


def _recipe(settings: PairSettings) -> dict[str, object]:
    """Leaves out what a subclass adds, such as the threshold."""
    return {field.name: getattr(settings, field.name) for field in fields(PairSettings)}
