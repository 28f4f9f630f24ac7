"""BED's eight detectors: one bi-encoder, and a score on its unit vectors."""

from collections.abc import Sequence
from pathlib import Path

from bolt_biencoder.fine_tuning import shared_bi_encoder
from bolt_biencoder.options import BiEncoderSettings
from bolt_biencoder.row_method import RowMethod
from bolt_core import TrainingSet
from bolt_core.arrays import Floats
from bolt_encoders.training.tuned import TunedEncoder, Tuning
from bolt_encoders.vectors import unit
from bolt_ostc.published.network_method import require_two_classes


class BiEncoder(RowMethod[BiEncoderSettings]):
    tuning_: Tuning

    def fit_encoder(self, data: TrainingSet) -> None:
        require_two_classes(data)
        self.encoder = tuned = shared_bi_encoder(self.encoder, data.train, self.settings, self.seed)
        self.tuning_ = tuned.tuning

    def vectors(self, texts: Sequence[str]) -> Floats:
        return unit(self.encoder.encode(texts))

    def load(self, folder: Path) -> None:
        super().load(folder)
        self.encoder = TunedEncoder(self.encoder, self.tuning_)


class Cosine(BiEncoder):
    measure = "cosine"


class Euclidean(BiEncoder):
    measure = "euclidean"


class Entropy(BiEncoder):
    measure = "entropy"


class Lof(BiEncoder):
    measure = "lof"


class Maha(BiEncoder):
    measure = "maha"


class PcaCosine(Cosine):
    after_pca = True


class PcaEuclidean(Euclidean):
    after_pca = True


class PcaEntropy(Entropy):
    after_pca = True
