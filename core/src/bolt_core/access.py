"""What a method may see beyond the labelled rows."""

from enum import StrEnum


class Access(StrEnum):
    UNLABELLED = "unlabelled"
    CLASS_COUNT = "class-count"
    LABEL_NAMES = "label-names"
    FULL_DEV = "full-dev"
    UNKNOWN_DEV = "unknown-dev"
    UNKNOWN_TRAIN = "unknown-train"
    LLM = "llm"
    TEST_TEXTS = "test-texts"
