"""The test that every method must pass."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bolt_core.access import Access
from bolt_core.building import create_method, declared_access, load_dataset, method_spec
from bolt_core.dataset import Dataset, Rows
from bolt_core.errors import BoltError, raised_at
from bolt_core.method import AnyMethod
from bolt_core.model_folder import SavedModel, load_model, save_model
from bolt_core.predictions import Prediction, answer_fault
from bolt_core.protocol import Protocol, Split, make_split
from bolt_core.specs import MethodSpec

_PROTOCOL = Protocol(kcr=0.5, lar=0.5)
_ANSWERS = "fits, and answers for each text"
_TEXTS_TRIED_ALONE = 12
# Loose enough for half precision, which adds up in another order in another batch.
_TOLERANCE = 5e-3


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    advice: str


def check(
    method: str | MethodSpec,
    *,
    encoder: str | None = None,
    dataset: str | Dataset = "demo",
    settings: Mapping[str, object] | None = None,
) -> list[Check]:
    """Run the contract test. Every check that applies to the method comes back, passed or not."""
    spec = method_spec(method)
    data = load_dataset(dataset) if isinstance(dataset, str) else dataset

    def fit(on: Dataset) -> tuple[AnyMethod, Split, set[Access]]:
        fresh = create_method(spec, encoder, settings, language=on.language, seed=1)
        access = declared_access(spec, fresh)
        split = make_split(on, _PROTOCOL, access)
        fresh.fit(split.training)
        return fresh, split, access

    try:
        fitted, split, access = fit(data)
        answer = fitted.predict(split.texts)
    except BoltError:
        raise
    except Exception as error:
        return [Check(_ANSWERS, False, f"{raised_at(error)}.")]
    if fault := answer_fault(answer, spec, len(split.texts), len(split.known)):
        return [Check(_ANSWERS, False, fault)]

    checks = [
        Check(_ANSWERS, True, ""),
        _try(
            "same seed, same answer",
            lambda: _agree(answer, fit(data)[0].predict(split.texts)),
            "Draw every random number from self.seed.",
        ),
        _try(
            "hidden labels change nothing",
            lambda: _agree(answer, fit(_scrambled(data, split.known))[0].predict(split.texts)),
            "Learn from the TrainingSet alone.",
        ),
        _try(
            "save and load keep predictions",
            lambda: _agree(
                answer, _reloaded(SavedModel(spec, fitted, split.known)).predict(split.texts)
            ),
            "Annotate each learned attribute on the class, with a name that ends in '_'.",
        ),
    ]
    if Access.TEST_TEXTS not in access:
        checks.append(
            _try(
                "same prediction alone or in any batch",
                lambda: _is_batch_independent(fitted.predict, split.texts, answer),
                "Compute statistics in fit, not over the texts being predicted.",
            )
        )
    if spec.task == "ostc" and "score" in spec.gives:
        unknown = split.truth >= len(split.known)
        checks.append(
            Check(
                "unknown texts score higher",
                bool(np.mean(answer.score[unknown, None] > answer.score[~unknown]) > 0.5),
                "A higher score must mean more unknown: negate a confidence.",
            )
        )
    return checks


def assert_contract(method: str | MethodSpec, **options: Any) -> None:
    """`check`, for a test suite."""
    failures = [f"{c.name}: {c.advice}" for c in check(method, **options) if not c.passed]
    if failures:
        raise AssertionError("The method breaks the contract.\n" + "\n".join(failures))


def _try(name: str, holds: Callable[[], bool], advice: str) -> Check:
    try:
        return Check(name, holds(), advice)
    except Exception as error:
        return Check(name, False, f"{advice} It raised {raised_at(error)}.")


def _agree(first: Prediction, second: Prediction) -> bool:
    pairs = [
        (getattr(first, column.name), getattr(second, column.name)) for column in fields(first)
    ]
    return all(
        np.allclose(a, b, rtol=_TOLERANCE, atol=_TOLERANCE)
        if a.dtype.kind == "f"
        else np.array_equal(a, b)
        for a, b in pairs
        if a is not None
    )


def _is_batch_independent(
    predict: Callable[[Sequence[str]], Prediction], texts: Sequence[str], answer: Prediction
) -> bool:
    shuffled = np.random.default_rng(0).permutation(len(texts))
    batches = [shuffled[: len(texts) // 3], *shuffled[:_TEXTS_TRIED_ALONE, None]]
    return all(_agree(answer.take(rows), predict([texts[row] for row in rows])) for rows in batches)


def _reloaded(model: SavedModel) -> AnyMethod:
    with TemporaryDirectory() as scratch:
        save_model(model, Path(scratch, "model"))
        method = load_model(Path(scratch, "model"), spec=model.spec).method
        # A method may read its files only when first used.
        method.predict(["warm up"])
        return method


def _scrambled(dataset: Dataset, known: Sequence[str]) -> Dataset:
    """The same visible rows, with the labels that no method may see shuffled among the rest."""
    rng = np.random.default_rng(0)
    flags = {
        "train": dataset.flags("train", _PROTOCOL.lar),
        "dev": dataset.flags("dev", _PROTOCOL.lar),
    }

    def scramble(rows: Rows, hidden: Sequence[bool]) -> Rows:
        labels = np.array(rows.labels, dtype=object)
        labels[list(hidden)] = rng.permutation(labels[list(hidden)])
        return replace(rows, labels=labels.tolist())

    def held_out(rows: Rows) -> list[bool]:
        return [label not in known for label in rows.labels]

    class Scrambled(Dataset):
        def known_classes(self, sampling: str, fold: int, kcr: float) -> Sequence[str]:
            return known

        def flags(self, part: str, lar: float) -> Any:
            return flags[part]

    # Each access reveals at most whether a row is of a known class, so that much is kept.
    train = scramble(dataset.train, held_out(dataset.train))
    train = scramble(train, (~flags["train"] & ~np.array(held_out(train))).tolist())
    return Scrambled(
        **{
            **{field.name: getattr(dataset, field.name) for field in fields(Dataset)},
            "train": train,
            "dev": scramble(dataset.dev, held_out(dataset.dev)),
            "test": scramble(dataset.test, [True] * len(dataset.test)),
        }
    )
