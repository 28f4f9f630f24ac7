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
    "pca-cosine": ("PcaCosine", "the cosine score after PCA", (_CENTRED,)),
    "pca-euclidean": ("PcaEuclidean", "the Euclidean score after PCA", (_CENTRED,)),
    "pca-entropy": ("PcaEntropy", "the entropy score after PCA", (_CENTRED,)),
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
            f"Fine-tunes on pairs, then rejects by {score}.",
            f"detectors:{target}",
            options.BiEncoderSettings,
            _SHARED,
            *departures,
        )
    yield _method(
        "bed-msp",
        "The highest softmax probability of an MLP on frozen vectors.",
        "baselines.mlp:Msp",
        options.OpenMlpSettings,
    )
    yield _method(
        "bed-binary-msp",
        "An MLP that tells known rows from out-of-scope training rows.",
        "baselines.mlp:BinaryMsp",
        options.BinarySettings,
        "On rostd it needs unknown-rows=dev; BED trains on a file that holds the test's texts.",
        gives=frozenset({"decision", "score"}),
    )
    yield _method(
        "bed-entropy",
        "The softmax entropy of an MLP on frozen vectors.",
        "baselines.mlp:Entropy",
        options.MlpSettings,
        "The logarithm has no offset of 1e-6.",
    )
    yield _method(
        "bed-doc",
        "The highest sigmoid of an MLP on frozen vectors.",
        "baselines.mlp:Doc",
        options.OpenMlpSettings,
    )
    yield _method(
        "bed-trustscore",
        "How much nearer a text is to the class that an MLP chose than to any other.",
        "baselines.trust:TrustScore",
        options.MlpSettings,
    )
    yield _method(
        "bed-lof",
        "The local outlier factor on frozen vectors.",
        "row_method:FrozenLof",
        options.ThresholdSettings,
        "BED also trains an MLP, which it never uses.",
    )
    yield _method(
        "bed-knn",
        "The distance to the nearest training text, on frozen vectors.",
        "row_method:FrozenKnn",
        options.ThresholdSettings,
    )
    yield _method(
        "bed-adb",
        "Triplet learning on frozen vectors, then a sphere around each class.",
        "baselines.adb:Adb",
        options.AdbSettings,
        "A text nearest to the out-of-scope class is unknown; BED accepts it inside that sphere.",
        "The radius is the closed form of BED's search.",
        gives=frozenset({"class", "decision"}),
    )
    yield _method(
        "bed-likelihood-ratio",
        "A language model of the known texts against one of corrupted texts.",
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
        "Rejects a text that holds no key phrase of the training texts. For English.",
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
        summary=f"A stand-in for the Universal Sentence Encoder: {options.USE_STAND_IN}",
        citation="Reimers and Gurevych, EMNLP 2020, "
        "Making Monolingual Sentence Embeddings Multilingual using Knowledge Distillation",
        target="bolt_biencoder.encoders:UseStandIn",
        settings=TransformerSettings,
    )


@hookimpl
def register_presets() -> Iterator[PresetSpec]:
    return map(PresetSpec, Path(__file__).parent.glob("presets/*.toml"))
