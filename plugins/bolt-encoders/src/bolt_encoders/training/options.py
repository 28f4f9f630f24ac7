"""Settings of training and of word vectors. Light, so that listing them imports no torch.

Methods that train a network need the extra `train`. Each one's default settings are those of its
paper.

- If a stage has a dev score, the weights of its best epoch are kept. With fewer than 20 dev rows,
  every epoch runs and the last is kept. A result's `details` record the epochs that were run and
  kept.
- `batch-size=16` with `accumulate=8` updates the weights as a batch of 128 does, except that a
  contrastive loss sees only 16 texts.
- Unless `encoder.precision` is `fp32`, transformers train in mixed precision on CUDA, and on a CPU
  with AVX-512 BF16. `encoder.max-length` replaces a method's own limit on tokens.
- A seed repeats a run exactly on the same CPU. On a GPU, sums may be added up in another order.
- A checkpoint is saved in the cache about once a minute, or as often as `BOLT_CHECKPOINT_SECONDS`
  says. If you run the same command again, it goes on from there.
- `adb`, `deepaligned`, `dpn` and `tan` use BERT's original Adam, as their authors do. It has no
  bias correction, so its early updates are larger than the learning rate suggests.
"""

from dataclasses import dataclass
from typing import Literal

from bolt_core import Settings, setting

#: Fewer dev rows than this choose an epoch, or place a threshold, by little more than chance.
LEAST_DEV_ROWS = 20


def epochs_setting(default: int) -> int:
    return setting(default, "The most epochs of any training stage.", at_least=1)


def rate_setting(default: float) -> float:
    return setting(default, "The learning rate, at its peak if it follows a schedule.", above=0)


def batch_size_setting(default: int) -> int:
    return setting(default, "The number of texts in a batch.", at_least=1)


def patience_setting(default: int | None) -> int | None:
    return setting(
        default,
        "Training stops after this many epochs without a better dev score. With none, every "
        "epoch runs.",
        at_least=1,
    )


def tuned_share_setting(default: float) -> float:
    return setting(
        default,
        "The weight of the tuned encoder's vectors, beside the original ones.",
        above=0,
        at_most=1,
    )


def accumulate_setting() -> int:
    return setting(1, "How many batches' gradients are added up for one update.", at_least=1)


@dataclass(frozen=True)
class TrainingSettings(Settings):
    """A method declares a field again to give it the default of its paper."""

    epochs: int = epochs_setting(50)
    learning_rate: float = rate_setting(1e-3)
    batch_size: int = batch_size_setting(32)
    accumulate: int = accumulate_setting()
    patience: int | None = patience_setting(None)


@dataclass(frozen=True)
class TopTuningSettings(Settings):
    layers: int = setting(2, "How many of the transformer's top blocks are trained.", at_least=1)
    epochs: int = setting(
        20,
        "The most epochs. Within this limit, two are run, or as many as 40 updates take.",
        at_least=1,
    )
    learning_rate: float = rate_setting(5e-4)
    batch_size: int = batch_size_setting(32)
    accumulate: int = accumulate_setting()
    tokens: int = setting(
        200_000,
        "If the texts have more tokens than this, the encoder is tuned on a sample.",
        at_least=1000,
    )
    tuned_share: float = tuned_share_setting(0.55)


@dataclass(frozen=True)
class WordSettings(Settings):
    file: str | None = setting(None, "A text file of word vectors, in GloVe or word2vec format.")
    model: str = setting(
        "bert", "The transformer whose input embeddings are used if there is no file."
    )
    revision: str | None = setting(None, "A commit, tag or branch of that model.")
    device: Literal["auto", "cpu", "cuda", "mps"] = setting("auto", "Where networks train and run.")
    precision: Literal["auto", "fp32"] = setting(
        "auto", "With auto, word-level language models may train in mixed precision."
    )
