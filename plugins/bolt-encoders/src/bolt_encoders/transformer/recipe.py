"""How a model turns tokens into one vector, read from its sentence-transformers files."""

from dataclasses import dataclass
from typing import Any

from bolt_core.errors import BoltError
from bolt_encoders.transformer.source import ModelSource

_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class Recipe:
    """`after_pooling` lists (kind, folder) of the Dense and Normalize steps, in order.

    `width` is how many of the final vector's leading dimensions are kept.
    """

    pooling: tuple[str, ...] = ("mean",)
    pools_prompt: bool = True
    after_pooling: tuple[tuple[str, str], ...] = ()
    prompt: str = ""
    max_length: int | None = None
    lower_case: bool = False
    width: int | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the vector is the mean or the first of the tokens, at most normalised."""
        has_steps = self.width or any(kind == "Dense" for kind, _ in self.after_pooling)
        return self.pooling in (("mean",), ("cls",)) and self.pools_prompt and not has_steps


def is_plain_bert(config: dict[str, Any]) -> bool:
    """Whether a model is of a kind that BOLT runs without torch."""
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    is_usual = all(config.get(name, value) == value for name, value in usual.items())
    return is_usual and "auto_map" not in config and config.get("model_type") in ("bert", "mpnet")


def inner_layers(depth: int) -> tuple[int, int, int]:
    """The middle layer and its neighbours, where layer 0 is the embeddings."""
    return max(depth // 2 - 1, 0), depth // 2, depth // 2 + 1


def read_recipe(source: ModelSource) -> Recipe:
    """A model without such files gets the mean of its tokens, or the last if it is causal."""
    modules = [(m["type"].rpartition(".")[2], m["path"]) for m in source.read_json("modules.json")]
    if not modules:
        architectures = source.read_json("config.json").get("architectures") or [""]
        return Recipe(("lasttoken" if architectures[0].endswith("ForCausalLM") else "mean",))
    kinds = [kind for kind, _ in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or not {*kinds[2:]} <= {"Dense", "Normalize"}:
        raise BoltError(
            f"{source.location} is built of {', '.join(kinds)}. BOLT runs a Transformer and "
            "Pooling, then Dense or Normalize steps. Choose another encoder."
        )
    pooling = source.read_json(f"{modules[1][1]}/config.json")
    modes = pooling.get("pooling_mode") or [
        mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)
    ]
    limits = source.read_json("sentence_bert_config.json")
    prompting = source.read_json("config_sentence_transformers.json")
    return Recipe(
        pooling=(modes,) if isinstance(modes, str) else tuple(modes or ["mean"]),
        pools_prompt=pooling.get("include_prompt", True),
        after_pooling=tuple(modules[2:]),
        prompt=prompting.get("prompts", {}).get(prompting.get("default_prompt_name")) or "",
        max_length=limits.get("max_seq_length"),
        lower_case=limits.get("do_lower_case", False),
        width=prompting.get("truncate_dim"),
    )
