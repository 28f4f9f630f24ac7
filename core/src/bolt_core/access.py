"""What a method may see beyond the labelled rows."""

from enum import StrEnum


class Access(StrEnum):
    """A kind of information that a method may see beyond the labelled rows of the known classes.

    A method declares its access in its `MethodSpec`, and every result records it. Unlabelled and
    test texts come in an order that depends only on their content, so the order reveals no label.

    Attributes:
        UNLABELLED: The texts of all other training rows, as `TrainingSet.unlabelled`.
        CLASS_COUNT: The true number of classes, as `TrainingSet.class_count`.
        LABEL_NAMES: The names of the known classes, as `TrainingSet.label_names`.
        FULL_DEV: Every dev row of a known class, however few rows are labelled.
        UNKNOWN_DEV, UNKNOWN_TRAIN: The dev or training texts of no known class, except any that are
            also scored.
        LLM: No further data. It declares that the method asks a large language model.
        TEST_TEXTS: The texts that will be scored. Without this access, a prediction must depend
            only on its own text.

    Example:
        >>> from bolt_core import Access
        >>> print(Access.CLASS_COUNT)
        class-count
    """

    UNLABELLED = "unlabelled"
    CLASS_COUNT = "class-count"
    LABEL_NAMES = "label-names"
    FULL_DEV = "full-dev"
    UNKNOWN_DEV = "unknown-dev"
    UNKNOWN_TRAIN = "unknown-train"
    LLM = "llm"
    TEST_TEXTS = "test-texts"
