"""BED's eight detectors: one bi-encoder, and a score on its unit vectors."""

from collections.abc import Sequence

from bolt_biencoder.fine_tuning import shared_bi_encoder
from bolt_biencoder.options import BiEncoderSettings
from bolt_biencoder.row_method import RowMethod
from bolt_core import OpenSetPrediction, TrainingSet
from bolt_core.arrays import Floats
from bolt_encoders.training.tuned import TunesEncoder
from bolt_encoders.vectors import unit
from bolt_ostc.published.network_method import require_two_classes


class BiEncoder(RowMethod[BiEncoderSettings], TunesEncoder[BiEncoderSettings, OpenSetPrediction]):
    def fit_encoder(self, data: TrainingSet) -> None:
        require_two_classes(data)
        self.adopt(shared_bi_encoder(self.encoder, data.train, self.settings, self.seed))

    def vectors(self, texts: Sequence[str]) -> Floats:
        return unit(self.encoder.encode(texts))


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
