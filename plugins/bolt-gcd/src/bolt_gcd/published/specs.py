"""The specs of the published discovery methods that need no language model."""

from functools import partial

from bolt_core import Access, MethodSpec
from bolt_gcd.published import options

ACCESS = frozenset({Access.UNLABELLED, Access.CLASS_COUNT})

COMMON_DEPARTURES = (
    "Dev holds only the labelled rows, unless full-dev is set. If they are too few to choose an "
    "epoch, every epoch runs and the last is kept.",
    "Texts are cut at 128 tokens on every dataset, unless encoder.max-length is set.",
    "Pre-training batches hold 64 texts, or 128 for deepaligned. The BOLT paper's code uses 16 to "
    "128.",
    "Patience counts from the end of the warm-up.",
    "A sentence encoder keeps its own pooling, and its classifier starts at the class means.",
    "An encoder without a language-model head is pre-trained on the labels alone.",
)
_BEST_EPOCH = (
    "The best epoch is always restored. The BOLT paper's code does so only if patience runs out."
)
_FROZEN = "Frozen blocks run without dropout."
_MASK = (
    "The language-model pass gets the attention mask, which the BOLT paper's code swaps with the "
    "segment ids."
)
_SCHEDULE = (
    "The learning rate falls to zero over each stage. The BOLT paper's code plans for at least "
    "twice as many updates as it makes, so its warm-up is longer and its rate stays high."
)
_CLIPPING = (
    "Gradients are clipped only in pre-training, and all together. The BOLT paper's code clips "
    "each tensor's gradient in both stages."
)

discovery_spec = partial(MethodSpec, task="gcd", access=ACCESS, encoder="bert")

PUBLISHED = (
    discovery_spec(
        name="pretrained-kmeans",
        summary="It runs k-means after the pre-training that the published methods start from.",
        target="bolt_gcd.published.method:PretrainedMethod",
        settings=options.PretrainedSettings,
        departures=COMMON_DEPARTURES,
    ),
    discovery_spec(
        name="deepaligned",
        summary="It trains on k-means clusters, whose ids are aligned from epoch to epoch.",
        citation="Zhang et al., AAAI 2021, Discovering New Intents with Deep Aligned Clustering",
        target="bolt_gcd.published.deepaligned:DeepAligned",
        settings=options.DeepAlignedSettings,
        departures=(
            "The BOLT paper's figures on mcid are too high, because its authors' results file "
            "lists runs on clinc as mcid. At KCR 0.5 and LAR 0.1 the paper prints an acc of 60.0, "
            "and the true runs of the five folds average 43.1.",
            "Batches are shuffled, and padding is left out of the mean.",
            "k-means is seeded, and keeps the best of 10 starts. The BOLT paper's code makes one "
            "new start in each epoch.",
            "The silhouette is measured on at most 5,000 rows.",
            _FROZEN,
            _CLIPPING,
            _BEST_EPOCH,
            *COMMON_DEPARTURES[:-1],
        ),
    ),
    discovery_spec(
        name="geoid",
        summary="It trains on pseudo-labels to pull each class to a fixed corner of a simplex.",
        citation="Tang et al., ACL 2024, "
        "Learning Geometry-Aware Representations for New Intent Discovery",
        target="bolt_gcd.published.geoid:GeoId",
        settings=options.GeoIdSettings,
        departures=(
            "Each cluster takes the corner that it matches. The BOLT paper's code applies the "
            "inverse of that matching.",
            "Reliable rows are chosen once an epoch, and k-means sees features without dropout.",
            "A new text goes to the nearest k-means centre, because training can end with no text "
            "at one of the classifier's corners. With centres=simplex, the classifier decides.",
            "The k-means that keeps labelled rows in place makes 10 starts, where the BOLT "
            "paper's code makes 100.",
            _FROZEN,
            _BEST_EPOCH,
            *COMMON_DEPARTURES,
        ),
    ),
    discovery_spec(
        name="sdc",
        summary="It corrects pseudo-labels for the model's bias towards the known classes.",
        citation="An et al., AAAI 2025, "
        "Unleashing the Potential of Model Bias for Generalized Category Discovery",
        target="bolt_gcd.published.sdc:Sdc",
        settings=options.SdcSettings,
        departures=(
            "beta is 0.05 on every dataset. The BOLT paper's code uses 0.03 for banking and 0.42 "
            "for clinc.",
            "Targets come from the pass that is trained, and the biased logits are computed once.",
            "The mean of a text's tokens includes the first token and leaves out padding.",
            "With --transductive, k-means labels the test texts. The BOLT paper scores this "
            "method's classifier, as a run without that option does.",
            _FROZEN,
            *COMMON_DEPARTURES,
        ),
    ),
    discovery_spec(
        name="dpn",
        summary="It draws texts to fixed prototypes, and known clusters to the labelled means.",
        citation="An et al., AAAI 2023, "
        "Generalized Category Discovery with Decoupled Prototypical Network",
        target="bolt_gcd.published.dpn:Dpn",
        settings=options.DpnSettings,
        departures=(
            "It can score below kmeans, and so can the authors' code. Every row is drawn to its "
            "nearest prototypes, so the rows of new classes drift to the known classes' "
            "prototypes, and n-acc is low.",
            "gamma is 30 on every dataset. The BOLT paper's code uses 10, 30 or 90.",
            "The pre-trained classifier goes on learning, where the BOLT paper's code starts a "
            "new one.",
            "Batches are shuffled.",
            _FROZEN,
            _SCHEDULE,
            _CLIPPING,
            _MASK,
            _BEST_EPOCH,
            *COMMON_DEPARTURES,
        ),
    ),
    discovery_spec(
        name="tan",
        summary="It corrects prototypes with nearby known classes, then draws texts to them.",
        citation="An et al., AAAI 2024, "
        "Transfer and Alignment Network for Generalized Category Discovery",
        target="bolt_gcd.published.tan:Tan",
        settings=options.TanSettings,
        departures=(
            "There is a cluster for every class. The BOLT paper's code makes only as many as "
            "there are known classes.",
            "Classes and clusters are paired one to one, and share their ids.",
            "Batches are shuffled.",
            _FROZEN,
            _SCHEDULE,
            _CLIPPING,
            _MASK,
            *COMMON_DEPARTURES,
        ),
    ),
)
