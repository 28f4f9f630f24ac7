"""Descriptions of the seven. Departures are from the method's paper or from BOLT's own code."""

from bolt_core import MethodSpec
from bolt_ostc.published import options

_BEST_EPOCH = "The best epoch is restored; BOLT's code saves it but scores the last."
_FLAGGED_DEV = "Dev holds labelled rows only; BOLT's code uses every known-class dev row."
_LAR = "The labelled ratio holds; BOLT's code ignores it, so its low-LAR figures are too high."
_WORDS = "Punctuation is split from words, and Chinese is read by character."
_NOT_GLOVE = "Word vectors are BERT's input embeddings, unless encoder.file names GloVe's."

PUBLISHED = (
    MethodSpec(
        name="doc",
        task="ostc",
        summary="A word CNN with one sigmoid and one threshold a class.",
        citation="Shu, Xu and Liu, EMNLP 2017, DOC: Deep Open Classification of Text Documents",
        target="bolt_ostc.published.doc:Doc",
        settings=options.DocSettings,
        encoder="words",
        departures=(
            "alpha is 3, as in DOC's paper; BOLT's code uses 1.",
            "Word vectors start random, as in BOLT's code; DOC's paper uses word2vec.",
            _WORDS,
            _BEST_EPOCH,
        ),
    ),
    MethodSpec(
        name="deepunk",
        task="ostc",
        summary="A BiLSTM trained with a cosine margin, then the local outlier factor.",
        citation="Lin and Xu, ACL 2019, Deep Unknown Intent Detection with Margin Loss",
        target="bolt_ostc.published.deepunk:DeepUnk",
        settings=options.DeepUnkSettings,
        encoder="words",
        departures=(
            "Margin and scale act on cosines; BOLT's code applies them to softmax outputs.",
            _NOT_GLOVE,
            _WORDS,
            _BEST_EPOCH,
            _FLAGGED_DEV,
        ),
    ),
    MethodSpec(
        name="adb",
        task="ostc",
        summary="Fine-tunes the top block, then learns a radius around each class.",
        citation="Zhang, Xu and Lin, AAAI 2021, "
        "Deep Open Intent Classification with Adaptive Decision Boundary",
        target="bolt_ostc.published.adb:Adb",
        settings=options.AdbSettings,
        encoder="bert",
        departures=(
            "Radii are learned on cached features, with dropout on those alone. The authors' code "
            "leaves it on in every layer. With none, half of the known texts fall outside.",
            "Frozen blocks run once, without dropout.",
            "Padding is left out of the mean, and step counts round up.",
            _FLAGGED_DEV,
        ),
    ),
    MethodSpec(
        name="scl",
        task="ostc",
        summary="A BiGRU pre-trained by supervised contrast with adversarial views.",
        citation="Zeng et al., ACL 2021, Modeling Discriminative Representations for "
        "Out-of-Domain Detection with Supervised Contrastive Learning",
        target="bolt_ostc.published.scl:Scl",
        settings=options.SclSettings,
        encoder="words",
        departures=(
            "The local outlier factor rejects. BOLT's runner keeps a softmax threshold that was "
            "tuned on unknown-class dev rows.",
            "Each positive has its own logarithm; BOLT's code adds a positive's two views first.",
            _NOT_GLOVE,
            _WORDS,
        ),
    ),
    MethodSpec(
        name="ab",
        task="ostc",
        summary="Metric learning on frozen vectors, and radii that heed the other classes.",
        citation="Lorenc et al., NLDB 2022, "
        "Metric Learning and Adaptive Boundary for Out-of-Domain Detection",
        target="bolt_ostc.published.ab:Ab",
        settings=options.AbSettings,
        encoder="sentence-transformers/stsb-roberta-base",
        departures=(
            "Metric learning runs, with the margin loss; BOLT's code skips it.",
            "The radius is the closed form of the paper's search.",
        ),
    ),
    MethodSpec(
        name="knncon",
        task="ostc",
        summary="Contrast with the nearest same-class keys, then the local outlier factor.",
        citation="Zhou, Liu and Qiu, ACL 2022, "
        "KNN-Contrastive Learning for Out-of-Domain Intent Classification",
        target="bolt_ostc.published.knncon:KnnCon",
        settings=options.KnnConSettings,
        encoder="bert",
        departures=(
            "Positives are of the text's own class, and the queue starts empty. BOLT's code takes "
            "the nearest keys of any class, from a queue that starts as noise.",
            "The threshold is a quantile of dev scores, with no constant for any dataset.",
            _LAR,
        ),
    ),
    MethodSpec(
        name="dyen",
        task="ostc",
        summary="A classifier and a detector on every layer, which vote until enough agree.",
        citation="Zhou, Yang, Wang and Qiu, ACL 2023, "
        "Two Birds One Stone: Dynamic Ensemble for OOD Intent Classification",
        target="bolt_ostc.published.dyen:DyEn",
        settings=options.DyEnSettings,
        encoder="bert",
        departures=(
            "Layers vote; BOLT's code never calls the vote. The quorum of 1.5 is ours, untuned.",
            "false-reject holds for each layer, and only roughly for their vote.",
            "The score is that of the layer that answers, scaled so that known texts have a "
            "median of 0 and a 95th percentile of 1.",
            _LAR,
        ),
    ),
)
