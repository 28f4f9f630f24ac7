"""What this plugin registers. Departures are from the behaviour of BED's released code."""

from collections.abc import Iterator
from pathlib import Path

from bolt_biencoder import options
from bolt_core import EncoderSpec, MethodSpec, PresetSpec, Settings, hookimpl
from bolt_core.specs import EVERY_OUTPUT, Output
from bolt_encoders.options import TransformerSettings

_BED = (
    "Owen, Ahmed and Kumar, arXiv:2306.08852, "
    "BED: Bi-Encoder-Based Detectors for Out-of-Distribution Detection"
)

_THRESHOLD = (
    "The threshold rejects a set share of known dev texts. BED's rule is threshold=best-mcc, "
    "which here tries every gap between scores, and not a grid of 100."
)
_SHARED = "The eight detectors share one bi-encoder, whose pairs follow the seed; BED trains eight."
_CENTRED = (
    "PCA with every component only centres and rotates, and a rotation changes no score, so the "
    "vectors are only centred. With fewer rows than dimensions, BED's PCA also drops directions."
)
_SHRUNK = "With no more rows than dimensions, the covariance is shrunk (OAS); BED never has so few."

_DETECTORS = {
    "cosine": ("Cosine", "the cosine to the nearest training text", ()),
    "euclidean": ("Euclidean", "the distance to the nearest training text", ()),
    "entropy": ("Entropy", "the entropy of the similarities to all training texts", ()),
    "lof": ("Lof", "the local outlier factor", ()),
    "maha": ("Maha", "the Mahalanobis distance to all training texts", (_SHRUNK,)),
    "pca-cosine": ("PcaCosine", "the cosine, after principal component analysis", (_CENTRED,)),
    "pca-euclidean": (
        "PcaEuclidean",
        "the distance, after principal component analysis",
        (_CENTRED,),
    ),
    "pca-entropy": ("PcaEntropy", "the entropy, after principal component analysis", (_CENTRED,)),
}


def _method(
    name: str,
    summary: str,
    target: str,
    settings: type[Settings],
    *departures: str,
    encoder: str = "mpnet",
    gives: frozenset[Output] = EVERY_OUTPUT,
) -> MethodSpec:
    has_threshold = issubclass(settings, options.ThresholdSettings)
    return MethodSpec(
        name=name,
        task="ostc",
        summary=summary,
        citation=_BED,
        target=f"bolt_biencoder.{target}",
        settings=settings,
        encoder=encoder,
        gives=gives,
        departures=(*departures, _THRESHOLD) if has_threshold else departures,
    )


@hookimpl
def register_methods() -> Iterator[MethodSpec]:
    for name, (target, score, departures) in _DETECTORS.items():
        yield _method(
            f"biencoder-{name}",
            f"It fine-tunes an encoder on pairs of texts, and rejects by {score}.",
            f"detectors:{target}",
            options.BiEncoderSettings,
            _SHARED,
            *departures,
        )
    yield _method(
        "bed-msp",
        "A small neural network on frozen vectors rejects by its highest softmax probability.",
        "baselines.mlp:Msp",
        options.OpenMlpSettings,
    )
    yield _method(
        "bed-binary-msp",
        "A small neural network learns to tell known rows from out-of-scope ones.",
        "baselines.mlp:BinaryMsp",
        options.BinarySettings,
        "On rostd it needs unknown-rows=dev; BED trains on a file that holds the test's texts.",
        gives=frozenset({"decision", "score"}),
    )
    yield _method(
        "bed-entropy",
        "A small neural network on frozen vectors rejects by the entropy of its probabilities.",
        "baselines.mlp:Entropy",
        options.MlpSettings,
        "The logarithm has no offset of 1e-6.",
    )
    yield _method(
        "bed-doc",
        "A small neural network on frozen vectors rejects by its highest sigmoid output.",
        "baselines.mlp:Doc",
        options.OpenMlpSettings,
    )
    yield _method(
        "bed-trustscore",
        "It rejects a text that is not much nearer to its predicted class than to any other.",
        "baselines.trust:TrustScore",
        options.MlpSettings,
    )
    yield _method(
        "bed-lof",
        "It rejects by the local outlier factor of frozen vectors.",
        "row_method:FrozenLof",
        options.ThresholdSettings,
        "BED also trains a network, which it never uses.",
    )
    yield _method(
        "bed-knn",
        "It rejects by the distance to the nearest training text, on frozen vectors.",
        "row_method:FrozenKnn",
        options.ThresholdSettings,
    )
    yield _method(
        "bed-adb",
        "It maps frozen vectors with a triplet loss, and draws a sphere around each class.",
        "baselines.adb:Adb",
        options.AdbSettings,
        "A text nearest to the out-of-scope class is unknown; BED accepts it inside that sphere.",
        "The radius is the closed form of BED's search.",
        gives=frozenset({"class", "decision"}),
    )
    yield _method(
        "bed-likelihood-ratio",
        "It compares a language model of the known texts with one of corrupted texts.",
        "baselines.likelihood:LikelihoodRatio",
        options.LikelihoodSettings,
        "The defaults are BED's for clinc150; it has others for rostd and snips.",
        "Word vectors are BERT's input embeddings, unless encoder.file names GloVe's.",
        "Words are split at punctuation, not by NLTK, and corrupted anew in every batch.",
        "It also decides; BED only ranks with it.",
        "If dev is too small to stop the training, a tenth of train joins it.",
        encoder="words",
        gives=frozenset({"decision", "score"}),
    )
    yield _method(
        "bed-rake",
        "It rejects a text that holds no key phrase of the training texts. It reads only English.",
        "baselines.rake:Rake",
        Settings,
        "Lemmas come from LemmInflect's dictionary, without a part-of-speech tagger.",
        "The stop words are scikit-learn's, and the list of fillers is ours.",
        encoder="none",
        gives=frozenset({"decision"}),
    )


@hookimpl
def register_encoders() -> Iterator[EncoderSpec]:
    yield EncoderSpec(
        name="use",
        summary=f"A stand-in for the Universal Sentence Encoder: {options.USE_STAND_IN}.",
        citation="Reimers and Gurevych, EMNLP 2020, "
        "Making Monolingual Sentence Embeddings Multilingual using Knowledge Distillation",
        target="bolt_biencoder.encoders:UseStandIn",
        settings=TransformerSettings,
    )


@hookimpl
def register_presets() -> Iterator[PresetSpec]:
    return map(PresetSpec, Path(__file__).parent.glob("presets/*.toml"))
