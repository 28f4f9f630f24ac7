"""What the methods that fine-tune their transformer share."""

from typing import Literal

from bolt_core import Labelled, OpenSetPrediction
from bolt_encoders.training.readout import Readout
from bolt_encoders.training.supervised import Examples
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, TunesEncoder, Tuning
from bolt_ostc.published.network_method import N, NetworkMethod, S


class TuningMethod(NetworkMethod[S, N], TunesEncoder[S, OpenSetPrediction]):
    """A method that fine-tunes its transformer under a head, which is its `network`."""

    def trainable(
        self, readout: Readout, max_length: int, trains: int | Literal["blocks", "all"]
    ) -> TrainableTransformer:
        # No other run would ask for this transformer's vectors, so they are not cached.
        start = TunedEncoder(self.encoder, Tuning(readout), max_length, cache=False)
        return TrainableTransformer(start, trains)


def examples(transformer: TrainableTransformer, rows: Labelled) -> Examples:
    return Examples(transformer.prepare(rows.texts), rows.labels)
