"""Runs a chat model in this process, with no server."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import sdpa_kernel
from transformers import AutoModelForCausalLM, AutoTokenizer, LogitsProcessorList
from transformers.utils import logging as transformers_logging

from bolt_core import BoltError
from bolt_core.benchmark.fingerprint import code_digest
from bolt_encoders.hardware import choose_device
from bolt_encoders.training.packing import can_pack
from bolt_encoders.training.tensors import cpu_has_bfloat16
from bolt_encoders.transformer.source import ModelSource, hub_errors
from bolt_encoders.transformer.torch_engine import ATTENTION_KERNELS
from bolt_encoders.versions import library_versions
from bolt_llm.chat.messages import Answer, Prompt
from bolt_llm.chat.options import ChatSettings

_LONGEST_ANSWER = 1_024


class LocalModel:
    """Decodes greedily, in batches. Where a prompt has choices, it can write nothing else."""

    def __init__(self, model: str, settings: ChatSettings) -> None:
        self._settings, self._device = settings, choose_device()
        try:
            self._source = ModelSource.find(model)
        except BoltError as error:
            reason = str(error).splitlines()[0]
            raise BoltError(f"{reason}\nFor a model on a server, give the LLM's url too.") from None
        cpu_type = "bfloat16" if cpu_has_bfloat16() else "float32"
        self._dtype = cpu_type if self._device == "cpu" else "auto"
        arithmetic = (self._device, self._dtype, library_versions("transformers"))
        self.identity = (self._source.revision, code_digest(LocalModel), *arithmetic)
        with hub_errors(model):
            self._tokenizer = AutoTokenizer.from_pretrained(
                self._source.location, padding_side="left", **self._source.loading_options
            )
        if self._tokenizer.chat_template is None or self._tokenizer.eos_token is None:
            raise BoltError(f"{model} has no chat template. Choose an instruction-tuned model.")
        self._tokenizer.pad_token = self._tokenizer.eos_token

    def answer(self, prompts: Sequence[Prompt], keep: Callable[[Prompt, Answer], None]) -> None:
        by_length = sorted(prompts, key=lambda prompt: len(prompt.text))
        size = self._settings.llm_concurrency
        for start in range(0, len(by_length), size):
            batch = by_length[start : start + size]
            for prompt, answer in zip(batch, self._generate(batch), strict=True):
                keep(prompt, answer)

    @cached_property
    def _model(self) -> Any:
        transformers_logging.set_verbosity_error()
        transformers_logging.disable_progress_bar()
        # Training must draw the same numbers whether or not its answers were cached.
        with hub_errors(self._source.location), torch.random.fork_rng([], device_type="cuda"):
            return AutoModelForCausalLM.from_pretrained(
                self._source.location,
                dtype=self._dtype,
                **self._source.loading_options,
            ).to(self._device)

    def _generate(self, prompts: Sequence[Prompt]) -> list[Answer]:
        tokenizer = self._tokenizer
        chats = tokenizer.apply_chat_template(
            [[{"role": "user", "content": prompt.text}] for prompt in prompts],
            add_generation_prompt=True,
            enable_thinking=False,
            tokenize=False,
        )
        # Some templates always begin the model's reasoning, whose first word would be the choice.
        chats = [re.sub(r"<think>\s*\Z", "<think>\n\n</think>\n\n", chat) for chat in chats]
        tokens = tokenizer(chats, add_special_tokens=False)["input_ids"]
        lengths = [len(ids) for ids in tokens]
        width = max(lengths)
        # A choice takes at most a token for each character, a leading space and its end.
        longest_choice = max((len(c) + 2 for prompt in prompts for c in prompt.choices), default=0)
        longest = longest_choice or self._settings.llm_max_tokens or _LONGEST_ANSWER
        limit = getattr(self._model.config, "max_position_embeddings", None)
        if limit and width + longest > limit:
            raise BoltError(
                f"A prompt and its answer need {width + longest} tokens, and "
                f"{self._source.location} reads {limit}. Choose a model with a longer context."
            )
        with sdpa_kernel(ATTENTION_KERNELS), warnings.catch_warnings():
            # Its new name is unknown to the earlier 5.x releases, which BOLT supports.
            warnings.filterwarnings("ignore", "`past_key_values` is deprecated")
            written = self._model.generate(
                **self._inputs(tokens),
                do_sample=False,
                repetition_penalty=1.0,
                max_new_tokens=longest,
                pad_token_id=tokenizer.pad_token_id,
                **(self._only_choices(prompts, width) if prompts[0].choices else {}),
            )[:, width:].tolist()
        ends = {tokenizer.eos_token_id, *np.ravel(self._model.generation_config.eos_token_id)}
        replies = [list(takewhile(lambda id_: id_ not in ends, ids)) for ids in written]
        # Special tokens stay, since some models mark their reasoning with them.
        return [
            Answer(tokenizer.decode(ids), length, len(ids), is_cut_off=len(ids) == longest)
            for ids, length in zip(replies, lengths, strict=True)
        ]

    @torch.no_grad()
    def _inputs(self, tokens: list[list[int]]) -> dict[str, Any]:
        """The prompts' common beginning is read once, and padding goes between it and the rest."""
        can_skip_padding = len(tokens) > 1 and can_pack(self._model.config)
        columns = zip(*(ids[:-1] for ids in tokens), strict=False) if can_skip_padding else ()
        start = [ids[0] for ids in takewhile(lambda ids: len(set(ids)) == 1, columns)]
        rests = self._tokenizer.pad({"input_ids": [ids[len(start) :] for ids in tokens]})
        rows = {
            "input_ids": [[*start, *ids] for ids in rests["input_ids"]],
            "attention_mask": [[1] * len(start) + mask for mask in rests["attention_mask"]],
        }
        inputs = {name: torch.tensor(each, device=self._device) for name, each in rows.items()}
        if start:
            read = self._model.base_model(inputs["input_ids"][:1, : len(start)], use_cache=True)
            read.past_key_values.batch_repeat_interleave(len(tokens))
            inputs["past_key_values"] = read.past_key_values
        return inputs

    def _only_choices(self, prompts: Sequence[Prompt], width: int) -> dict[str, Any]:
        end = self._tokenizer.eos_token_id
        spellings = {
            choice: [*self._tokenizer.encode(choice, add_special_tokens=False), end]
            for choice in {choice for prompt in prompts for choice in prompt.choices}
        }

        def allowed(prompt: Prompt, begun: list[int]) -> set[int]:
            offered = (spellings[choice] for choice in prompt.choices)
            return {ids[len(begun)] for ids in offered if ids[:-1][: len(begun)] == begun} or {end}

        # The library's own constraint waits for the GPU once a row, and this once a batch.
        def restrict(ids: Tensor, scores: Tensor) -> Tensor:
            by_row = enumerate(map(allowed, prompts, ids[:, width:].tolist()))
            rows, tokens = torch.tensor([(row, id_) for row, next_ in by_row for id_ in next_]).T
            kept = torch.full_like(scores, -torch.inf)
            kept[rows, tokens] = scores[rows, tokens]
            return kept

        return {"logits_processor": LogitsProcessorList([restrict]), "eos_token_id": end}
