"""Descriptions of the six. Departures are from the method's paper or from BOLT's own code."""

from functools import partial

from bolt_core import Access, MethodSpec
from bolt_gcd.published import options

ACCESS = frozenset({Access.UNLABELLED, Access.CLASS_COUNT})

COMMON_DEPARTURES = (
    "Dev holds labelled rows only, unless full-dev is set. If it is too small, every epoch runs.",
    "Texts are cut at 128 tokens on every dataset. See encoder.max-length.",
    "Pre-training batches hold 64 texts, or 128 for deepaligned; BOLT's code has 16 to 128.",
    "Patience counts from the end of the warm-up.",
    "A sentence encoder keeps its own pooling, and its classifier starts at the class means.",
    "An encoder without a language-model head is pre-trained on labels alone.",
)
_BEST_EPOCH = "The best epoch is always restored; BOLT's code does so only if patience runs out."
_MASK = "The language-model pass gets the attention mask; BOLT's code swaps it for segment ids."

discovery_spec = partial(MethodSpec, task="gcd", access=ACCESS, encoder="bert")

PUBLISHED = (
    discovery_spec(
        name="pretrained-kmeans",
        summary="The shared pre-training, then k-means: what the published methods start from.",
        target="bolt_gcd.published.method:PretrainedMethod",
        settings=options.PretrainedSettings,
        departures=COMMON_DEPARTURES,
    ),
    discovery_spec(
        name="deepaligned",
        summary="Trains on k-means clusters, whose ids are aligned from epoch to epoch.",
        citation="Zhang et al., AAAI 2021, Discovering New Intents with Deep Aligned Clustering",
        target="bolt_gcd.published.deepaligned:DeepAligned",
        settings=options.DeepAlignedSettings,
        departures=(
            "Batches are shuffled, and padding is left out of the mean.",
            "The silhouette is that of at most 5,000 rows.",
            _BEST_EPOCH,
            *COMMON_DEPARTURES[:-1],
        ),
    ),
    discovery_spec(
        name="geoid",
        summary="Pulls each class to a fixed corner of a simplex, with two kinds of pseudo-label.",
        citation="Tang et al., ACL 2024, "
        "Learning Geometry-Aware Representations for New Intent Discovery",
        target="bolt_gcd.published.geoid:GeoId",
        settings=options.GeoIdSettings,
        departures=(
            "Clusters take the corner that they match; BOLT's code applies the inverse matching.",
            "Reliable rows are chosen once an epoch, and k-means sees features without dropout.",
            "A new text goes to the nearest k-means centre, since training can end with no text "
            "at one of the classifier's corners. See centres.",
            "The pinned k-means restarts 10 times, not 100. See restarts.",
            _BEST_EPOCH,
            *COMMON_DEPARTURES,
        ),
    ),
    discovery_spec(
        name="sdc",
        summary="Uses the pre-trained model's bias towards known classes to correct pseudo-labels.",
        citation="An et al., AAAI 2025, "
        "Unleashing the Potential of Model Bias for Generalized Category Discovery",
        target="bolt_gcd.published.sdc:Sdc",
        settings=options.SdcSettings,
        departures=(
            "beta is 0.05 on every dataset; BOLT's code has 0.03 for banking and 0.42 for clinc.",
            "Targets come from the pass that is trained, and biased logits are computed once.",
            "The mean leaves padding out and takes the first token in.",
            *COMMON_DEPARTURES,
        ),
    ),
    discovery_spec(
        name="dpn",
        summary="Draws rows softly to fixed prototypes, and known clusters to the labelled means.",
        citation="An et al., AAAI 2023, "
        "Generalized Category Discovery with Decoupled Prototypical Network",
        target="bolt_gcd.published.dpn:Dpn",
        settings=options.DpnSettings,
        departures=(
            "gamma is 30 on every dataset; BOLT's code has 10, 30 or 90.",
            "Batches are shuffled.",
            _MASK,
            _BEST_EPOCH,
            *COMMON_DEPARTURES,
        ),
    ),
    discovery_spec(
        name="tan",
        summary="Corrects prototypes with nearby known classes, then aligns rows with them.",
        citation="An et al., AAAI 2024, "
        "Transfer and Alignment Network for Generalized Category Discovery",
        target="bolt_gcd.published.tan:Tan",
        settings=options.TanSettings,
        departures=(
            "There is a cluster for every class; BOLT's code makes only as many as are known.",
            "Classes and clusters are paired one to one, and share their ids.",
            "Batches are shuffled.",
            _MASK,
            *COMMON_DEPARTURES,
        ),
    ),
)
