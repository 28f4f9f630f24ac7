"""The test that every method must pass."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bolt_core.access import Access
from bolt_core.building import create_method, declared_access, load_dataset, method_spec
from bolt_core.dataset import Dataset
from bolt_core.errors import BoltError, raised_at
from bolt_core.method import AnyMethod, CalibratedMethod, FeatureMethod, OstcMethod
from bolt_core.model_folder import SavedModel, load_model, save_model
from bolt_core.predictions import NONE, Prediction, answer_fault
from bolt_core.protocol import Protocol, Split, make_split
from bolt_core.specs import MethodSpec
from bolt_core.training_set import TrainingSet

_PROTOCOL = Protocol(kcr=0.5, lar=0.5)
_ANSWERS = "fits, and answers for each text"
_TEXTS_TRIED_ALONE = 12
# Loose enough for half precision, which adds up in another order in another batch.
_TOLERANCE = 5e-3


@dataclass(frozen=True)
class Check:
    """One finding of the contract test. A note passes, and names an optional part that it lacks."""

    name: str
    passed: bool
    advice: str
    is_note: bool = False


def check(
    method: str | MethodSpec,
    *,
    encoder: str | None = None,
    dataset: str | Dataset | None = None,
    settings: Mapping[str, object] | None = None,
) -> list[Check]:
    """Test that a method behaves as BOLT expects, as `bolt check` does.

    The method is fitted up to four times, and must pass those of these checks that apply to it:

    - `predict` returns a prediction of NumPy arrays, with one entry for each text.
    - The same seed gives the same answer.
    - Saving and loading keep its predictions.
    - A text gets the same prediction alone as in any batch, unless the method has `test-texts`
      access.
    - Unknown texts get higher scores than known ones.
    - Known texts get their own class at least as often as by chance.
    - A `FeatureMethod` gives the same answer from features that another instance has made.

    Args:
        method: A method's name, `file.py:Class`, or a `MethodSpec`.
        encoder, dataset, settings: These are as for `run`.

    Returns:
        A record of each check, with its `name`, whether it `passed`, and `advice`. One with
        `is_note` names an optional part that the method lacks.

    Example:
        >>> from bolt_core import check
        >>> all(each.passed for each in check("ostc-fast", encoder="tfidf"))
        True
    """
    spec = method_spec(method)
    data = dataset if isinstance(dataset, Dataset) else load_dataset(dataset)

    def unfitted() -> AnyMethod:
        return create_method(spec, encoder, settings, language=data.language, seed=1)

    def fit(training: TrainingSet) -> AnyMethod:
        fresh = unfitted()
        fresh.fit(training)
        return fresh

    try:
        access = declared_access(spec, unfitted())
        split = make_split(data, _PROTOCOL, access)
        fitted = fit(split.training)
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
            lambda: _agree(answer, fit(split.training).predict(split.texts)),
            "Draw every random number from self.seed.",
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
    if spec.task == "ostc" and "class" in spec.gives:
        accuracy = np.mean((answer.nearest == split.truth)[split.truth < len(split.known)])
        checks.append(
            Check(
                "known texts get their own class",
                bool(accuracy >= 1 / len(split.known)),
                "It does worse than chance. Name the most similar class, by its id in the labels.",
            )
        )
    if isinstance(fitted, FeatureMethod) and not fitted.encoder.learns:
        checks.append(
            _try(
                "shared features give the same answer",
                lambda: _agree(answer, _from_features(fitted, unfitted(), split)),
                "Let fit_features and predict_features use nothing that learn_features sets.",
            )
        )
    lacks = _lacks(fitted)
    # Another fit would spend an LLM's budget again.
    if spec.task == "gcd" and Access.LLM not in access:
        granted = {**split.training.granted, Access.CLASS_COUNT: None}
        most = len(split.known) + 1
        capped = replace(split.training, granted=granted, most_classes=most)
        keeps_to_cap = _try(
            "a cap on the class count",
            lambda: len(set(fit(capped).predict(split.texts).cluster) - {NONE}) <= most,
            "Unless it keeps to data.most_classes, its estimate may split a small file into "
            "very many clusters.",
        )
        lacks += [] if keeps_to_cap.passed else [(keeps_to_cap.name, keeps_to_cap.advice)]
    return checks + [Check(f"lacks {name}", True, advice, is_note=True) for name, advice in lacks]


def assert_contract(method: str | MethodSpec, **options: Any) -> None:
    """Run `check` in a test suite, and raise an `AssertionError` that lists any failures.

    Args:
        method: A method's name, `file.py:Class`, or a `MethodSpec`.
        **options: The other arguments of `check`.

    Example:
        >>> from bolt_core import assert_contract
        >>> assert_contract("kmeans", encoder="tfidf")
    """
    failures = [f"{c.name}: {c.advice}" for c in check(method, **options) if not c.passed]
    if failures:
        raise AssertionError("The method breaks the contract.\n" + "\n".join(failures))


def _lacks(fitted: AnyMethod) -> list[tuple[str, str]]:
    """The optional parts that a method does not declare, and what the workflow does without."""
    lacks = []
    if not isinstance(fitted, FeatureMethod):
        lacks.append(("shared features", "Each refit encodes its texts anew. See FeatureMethod."))
    if isinstance(fitted, OstcMethod):
        if not isinstance(fitted, CalibratedMethod):
            advice = "`bolt fit` cannot show other false-reject rates. See CalibratedMethod."
            lacks.append(("a calibration", advice))
        if not isinstance(fitted, CalibratedMethod) or fitted.held_out is None:
            advice = "`bolt fit` measures accuracy on few rows. See CalibratedMethod.held_out."
            lacks.append(("held-out answers", advice))
        if fitted.trains:
            advice = "`bolt fit` hides classes only once. Set `trains = False` if a fit is quick."
            lacks.append(("quick refits", advice))
    return lacks


def _from_features(maker: Any, method: Any, split: Split) -> Any:
    method.fit_features(split.training, maker.features(split.training.texts))
    return method.predict_features(maker.features(split.texts))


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
