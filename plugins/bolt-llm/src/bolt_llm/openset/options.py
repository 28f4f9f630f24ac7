"""Settings of the classifier and its detectors. Light, so that listing imports no torch."""

from dataclasses import dataclass, fields
from typing import Literal

from bolt_core import Access, setting
from bolt_encoders.training.options import (
    TrainingSettings,
    batch_size_setting,
    patience_setting,
    rate_setting,
)
from bolt_ostc.options import false_reject_setting

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass(frozen=True)
class ClassifierSettings(TrainingSettings):
    learning_rate: float = rate_setting(5e-5)
    batch_size: int = batch_size_setting(16)
    patience: int | None = patience_setting(3)
    small_model_boost: float = setting(
        10.0,
        "The factor on the learning rate of a model with under a billion weights, which learns "
        "too slowly at the paper's rate.",
        above=0,
    )
    lora_rank: int = setting(8, "The rank of the low-rank adapters (LoRA).", at_least=1)
    lora_alpha: int = setting(
        32, "An adapter's output is multiplied by this number, divided by the rank.", above=0
    )
    bits: Literal["auto", 4, 32] = setting(
        "auto",
        "The bits in each frozen weight. auto is 4 on CUDA for a model with over a billion "
        "weights, and otherwise 32.",
    )


@dataclass(frozen=True)
class DetectorSettings(ClassifierSettings):
    false_reject: float = false_reject_setting(0.05)
    threshold: Literal["dev", "test-min-max"] = setting(
        "dev",
        "Which scores place the threshold. test-min-max takes the midpoint of the test scores, "
        "as the BOLT paper's code does, and so needs the test texts.",
    )

    def extra_access(self) -> frozenset[Access]:
        return frozenset({Access.TEST_TEXTS} if self.threshold == "test-min-max" else ())

    def of_classifier(self) -> ClassifierSettings:
        """The settings on which detectors must agree to share one classifier."""
        return ClassifierSettings(
            **{field.name: getattr(self, field.name) for field in fields(ClassifierSettings)}
        )


@dataclass(frozen=True)
class OpenMaxSettings(DetectorSettings):
    tail: int = setting(
        25,
        "How many of a class's largest distances its Weibull distribution is fitted to.",
        at_least=2,
    )
    revised: int = setting(10, "How many of the highest logits are revised.", at_least=1)


@dataclass(frozen=True)
class SubspaceSettings(DetectorSettings):
    dimensions: int | None = setting(
        None,
        "How many principal directions are kept. The default is half the number of features, or "
        "of rows if those are fewer.",
        at_least=1,
    )


@dataclass(frozen=True)
class ReActSettings(DetectorSettings):
    quantile: float = setting(0.9, "Features are clipped at this quantile.", above=0, at_most=1)


@dataclass(frozen=True)
class DiceSettings(DetectorSettings):
    sparsity: float = setting(
        0.7, "The share of the last layer's weights that is dropped.", at_least=0, below=1
    )


@dataclass(frozen=True)
class GenSettings(DetectorSettings):
    gamma: float = setting(0.1, "The exponent of the generalised entropy.", above=0)
