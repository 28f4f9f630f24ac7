"""The specs of the detectors that share a LoRA classifier."""

from bolt_core import MethodSpec
from bolt_llm.openset import options

_SHARED_DEPARTURES = (
    "The default model is SmolLM2-135M. The BOLT paper uses meta-llama/Llama-3.1-8B-Instruct.",
    "A model of under a billion weights learns at ten times the BOLT paper's rate.",
    "The threshold is a quantile of the dev scores. The BOLT paper's code takes it from the test "
    "scores, as threshold=test-min-max does.",
)
_EXTRA = "The BOLT paper does not report this detector."
_FITTED_ON_DEV = (
    "The detector is fitted on dev, with training rows for the classes that are missing there. "
    "The BOLT paper's code fits it on the training rows."
)
_SCALING = (
    "Hendrycks et al., ICML 2022, Scaling Out-of-Distribution Detection for Real-World Settings"
)


def _detector(
    name: str,
    target: str,
    summary: str,
    citation: str,
    *departures: str,
    settings: type[options.DetectorSettings] = options.DetectorSettings,
) -> MethodSpec:
    return MethodSpec(
        name=f"llm-{name}",
        task="ostc",
        summary=f"A fine-tuned language model rejects by {summary}.",
        citation=citation,
        target=f"bolt_llm.openset.{target}",
        settings=settings,
        encoder=options.DEFAULT_MODEL,
        departures=(*departures, *_SHARED_DEPARTURES),
    )


DETECTORS = (
    _detector(
        "msp",
        "own_detectors:Msp",
        "its highest probability",
        "Hendrycks and Gimpel, ICLR 2017, A Baseline for Detecting Misclassified and "
        "Out-of-Distribution Examples in Neural Networks",
    ),
    _detector(
        "openmax",
        "openmax:OpenMax",
        "the logit mass far from its class means",
        "Bendale and Boult, CVPR 2016, Towards Open Set Deep Networks",
        "The detector is fitted on correctly classified rows, and a text's score does not depend "
        "on the rest of its batch.",
        "It often scores below the other detectors. Its unknown logit is a share of the class "
        "logits, so it grows with confidence as well as with distance.",
        settings=options.OpenMaxSettings,
    ),
    _detector(
        "tempscale",
        "library_detectors:TempScale",
        "its highest probability at a fitted temperature",
        "Guo et al., ICML 2017, On Calibration of Modern Neural Networks",
        _FITTED_ON_DEV,
    ),
    _detector(
        "energy",
        "own_detectors:Energy",
        "the energy of its logits",
        "Liu et al., NeurIPS 2020, Energy-based Out-of-distribution Detection",
    ),
    _detector(
        "logitnorm",
        "own_detectors:LogitNorm",
        "its highest logit after normalising",
        "Wei et al., ICML 2022, Mitigating Neural Network Overconfidence with Logit Normalization",
        "The logits are normalised only for the score, as in the BOLT paper's code. LogitNorm's "
        "own paper normalises them in the training loss.",
    ),
    _detector(
        "entropy",
        "own_detectors:Entropy",
        "the entropy of its probabilities",
        "Chan, Rottmann and Gottschalk, ICCV 2021, Entropy Maximization and Meta Classification "
        "for Out-of-Distribution Detection in Semantic Segmentation",
    ),
    _detector(
        "klmatching",
        "library_detectors:KlMatching",
        "the divergence from each class's usual probabilities",
        _SCALING,
        _FITTED_ON_DEV,
        "Each predicted class has a template, and the score is the divergence from the nearest "
        "one, as in the detector's own paper.",
    ),
    _detector("maxlogit", "own_detectors:MaxLogit", "its highest logit", _SCALING),
    _detector(
        "mahalanobis",
        "own_detectors:Mahalanobis",
        "the Mahalanobis distance to the nearest class",
        "Lee et al., NeurIPS 2018, A Simple Unified Framework for Detecting Out-of-Distribution "
        "Samples and Adversarial Attacks",
        "Only the last layer is read, and inputs are not perturbed.",
        _EXTRA,
    ),
    _detector(
        "knn",
        "own_detectors:Knn",
        "the distance to the fifth-nearest training row",
        "Sun et al., ICML 2022, Out-of-Distribution Detection with Deep Nearest Neighbors",
        _EXTRA,
    ),
    _detector(
        "rmd",
        "library_detectors:RelativeMahalanobis",
        "the relative Mahalanobis distance",
        "Ren et al., 2021, A Simple Fix to Mahalanobis Distance for Improving Near-OOD Detection",
        "Features are reduced to their principal directions, because there are often fewer rows "
        "than dimensions.",
        _EXTRA,
        settings=options.SubspaceSettings,
    ),
    _detector(
        "vim",
        "library_detectors:Vim",
        "energy and the residual outside the principal subspace",
        "Wang et al., CVPR 2022, ViM: Out-Of-Distribution with Virtual-logit Matching",
        _EXTRA,
        settings=options.SubspaceSettings,
    ),
    _detector(
        "react",
        "library_detectors:ReAct",
        "energy after clipping large features",
        "Sun, Guo and Li, NeurIPS 2021, "
        "ReAct: Out-of-distribution Detection With Rectified Activations",
        _EXTRA,
        settings=options.ReActSettings,
    ),
    _detector(
        "dice",
        "library_detectors:Dice",
        "energy after pruning its head",
        "Sun and Li, ECCV 2022, DICE: Leveraging Sparsification for Out-of-Distribution Detection",
        _EXTRA,
        settings=options.DiceSettings,
    ),
    _detector(
        "gen",
        "library_detectors:Gen",
        "the generalised entropy of its probabilities",
        "Liu, Lochman and Zach, CVPR 2023, "
        "GEN: Pushing the Limits of Softmax-Based Out-of-Distribution Detection",
        _EXTRA,
        settings=options.GenSettings,
    ),
    _detector(
        "fdbd",
        "library_detectors:Fdbd",
        "the distance to its decision boundaries",
        "Liu and Qin, ICML 2024, Fast Decision Boundary based Out-of-Distribution Detector",
        _EXTRA,
    ),
    _detector(
        "nci",
        "library_detectors:Nci",
        "how little a feature points along its class's weights",
        "Liu and Qin, CVPR 2025, Detecting Out-of-Distribution Through the Lens of Neural Collapse",
        "The term for the feature's length is left out.",
        _EXTRA,
    ),
)
