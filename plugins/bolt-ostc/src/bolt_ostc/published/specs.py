"""The specs of the published open-set methods that need no language model."""

from bolt_core import MethodSpec
from bolt_ostc.published import options

_BEST_EPOCH = "The best epoch is restored. The BOLT paper's code saves it but scores the last."
_FLAGGED_DEV = (
    "Dev holds only the labelled rows. The BOLT paper's code uses every dev row of a known class."
)
_LAR = (
    "Only the labelled rows are used. The BOLT paper's code ignores the labelled ratio, so its "
    "figures below LAR 1 are too high."
)
_SMALL_CLASSES = (
    "The local outlier factor looks at 20 neighbours. If classes have fewer rows than that, every "
    "neighbourhood spans several classes and almost nothing is rejected. score=knn uses fewer "
    "neighbours."
)
_WORDS = "Punctuation is split from words, and Chinese is read by character."
_NOT_GLOVE = "Word vectors are BERT's input embeddings, unless encoder.file names GloVe's."

PUBLISHED = (
    MethodSpec(
        name="doc",
        task="ostc",
        summary="A convolutional network gives each class its own sigmoid and its own threshold.",
        citation="Shu, Xu and Liu, EMNLP 2017, DOC: Deep Open Classification of Text Documents",
        target="bolt_ostc.published.doc:Doc",
        settings=options.DocSettings,
        encoder="words",
        departures=(
            "alpha is 3, as in DOC's own paper. The BOLT paper's code uses 1.",
            "Word vectors start at random, as in the BOLT paper's code. DOC's own paper uses "
            "word2vec.",
            "With about a dozen rows a class, it rejects every text, as it does in the BOLT "
            "paper. A threshold is at least 0.5, and no output reaches that after so few updates.",
            _WORDS,
            _BEST_EPOCH,
        ),
    ),
    MethodSpec(
        name="deepunk",
        task="ostc",
        summary="It trains a BiLSTM with a cosine margin, and rejects by local outlier factor.",
        citation="Lin and Xu, ACL 2019, Deep Unknown Intent Detection with Margin Loss",
        target="bolt_ostc.published.deepunk:DeepUnk",
        settings=options.DeepUnkSettings,
        encoder="words",
        departures=(
            "The margin and the scale act on cosines. The BOLT paper's code applies them to "
            "softmax outputs.",
            _SMALL_CLASSES,
            _NOT_GLOVE,
            _WORDS,
            _BEST_EPOCH,
            _FLAGGED_DEV,
        ),
    ),
    MethodSpec(
        name="adb",
        task="ostc",
        summary="It fine-tunes the top transformer block, then learns a radius for each class.",
        citation="Zhang, Xu and Lin, AAAI 2021, "
        "Deep Open Intent Classification with Adaptive Decision Boundary",
        target="bolt_ostc.published.adb:Adb",
        settings=options.AdbSettings,
        encoder="bert",
        departures=(
            "Radii are learned on cached features, with dropout on those alone. The authors' code "
            "leaves dropout on in every layer.",
            "With radius-dropout=0, a radius settles at the median training distance, and most "
            "new texts of its class fall outside it.",
            "Frozen blocks run once, without dropout.",
            "Padding is left out of the mean, and step counts are rounded up.",
            _FLAGGED_DEV,
        ),
    ),
    MethodSpec(
        name="scl",
        task="ostc",
        summary="It trains a BiGRU by supervised contrastive learning with adversarial views.",
        citation="Zeng et al., ACL 2021, Modeling Discriminative Representations for "
        "Out-of-Domain Detection with Supervised Contrastive Learning",
        target="bolt_ostc.published.scl:Scl",
        settings=options.SclSettings,
        encoder="words",
        departures=(
            "The local outlier factor decides what to reject. The BOLT paper's code reports a "
            "softmax threshold that it tunes on dev rows of unknown classes.",
            "Each positive has its own logarithm in the loss. The BOLT paper's code first adds a "
            "positive's two views.",
            _SMALL_CLASSES,
            _NOT_GLOVE,
            _WORDS,
        ),
    ),
    MethodSpec(
        name="ab",
        task="ostc",
        summary="It learns a metric on frozen vectors, then draws a sphere around each class.",
        citation="Lorenc et al., NLDB 2022, "
        "Metric Learning and Adaptive Boundary for Out-of-Domain Detection",
        target="bolt_ostc.published.ab:Ab",
        settings=options.AbSettings,
        encoder="sentence-transformers/stsb-roberta-base",
        departures=(
            "Metric learning runs, with the margin loss. The BOLT paper's code skips it, as "
            "metric-learning=false does.",
            "The radius is computed in closed form, where the authors search for it in steps.",
        ),
    ),
    MethodSpec(
        name="knncon",
        task="ostc",
        summary="It draws a text to its nearest classmates, and rejects by local outlier factor.",
        citation="Zhou, Liu and Qiu, ACL 2022, "
        "KNN-Contrastive Learning for Out-of-Domain Intent Classification",
        target="bolt_ostc.published.knncon:KnnCon",
        settings=options.KnnConSettings,
        encoder="bert",
        departures=(
            "Positives are of the text's own class, and the queue starts empty. The BOLT paper's "
            "code takes the nearest keys of any class, from a queue that starts as noise.",
            "The threshold is a quantile of the dev scores, with no constant for any dataset.",
            _SMALL_CLASSES,
            _LAR,
        ),
    ),
    MethodSpec(
        name="dyen",
        task="ostc",
        summary="Every layer has a classifier and a detector, and they vote until enough agree.",
        citation="Zhou, Yang, Wang and Qiu, ACL 2023, "
        "Two Birds One Stone: Dynamic Ensemble for OOD Intent Classification",
        target="bolt_ostc.published.dyen:DyEn",
        settings=options.DyEnSettings,
        encoder="bert",
        departures=(
            "The layers vote, and the BOLT paper's code never calls that vote. The quorum of 1.5 "
            "is our own, and is not tuned.",
            "false-reject holds for each layer, and only roughly for their vote.",
            "The score is that of the layer that answers, scaled so that known texts have a "
            "median of 0 and a 95th percentile of 1.",
            _SMALL_CLASSES,
            _LAR,
        ),
    ),
)
