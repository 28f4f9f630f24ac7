"""An OSTC method that is fitted to a user's examples, and can be fitted again on fewer.

Without `-m`, `bolt fit` takes `ostc-semi` if there are any unlabelled texts, and otherwise
`ostc-fast`. It takes `ostc-seeded` instead if any of these holds:

- The median class has under five distinct examples, and no class has eight.
- A quarter of the classes or more have only their name.
- No class has eight examples, and those are all near-duplicates of each other, or would make the
  usual method reject nine unlabelled texts in ten.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bolt_core.access import Access
from bolt_core.building import create_method, declared_access, method_spec, split_settings
from bolt_core.calibration import Calibration
from bolt_core.encoder import AnyEncoder
from bolt_core.errors import BoltError
from bolt_core.method import AnyMethod, CalibratedMethod
from bolt_core.predictions import OpenSetPrediction, Outcome
from bolt_core.specs import MethodSpec
from bolt_datasets import detect_language
from bolt_workflow.examples import Examples
from bolt_workflow.seeds import MANY_EXAMPLES
from bolt_workflow.shared_features import SharedFeatures

DEFAULT_METHOD, _DEFAULT_WITH_UNLABELLED = "ostc-fast", "ostc-semi"
SEEDED_METHOD = "ostc-seeded"
DEFAULT_FALSE_REJECT = 0.05
#: A refit is one of several, so it takes only the first of the unlabelled texts.
MOST_UNLABELLED_IN_A_REFIT = 2_000
# More would hide a language that only the labelled rows are in.
_UNLABELLED_READ_FOR_LANGUAGE = 1_000
# No traffic that a user means to classify is this foreign to the classes.
_ABSURD_REJECTION = 0.9


@dataclass(frozen=True, eq=False)
class FittedMethod:
    """A fitted method, with the features that its refits share."""

    spec: MethodSpec
    method: AnyMethod
    shared: SharedFeatures
    language: str

    @classmethod
    def fit(
        cls,
        spec: MethodSpec,
        examples: Examples,
        encoder: str | AnyEncoder | None,
        false_reject: float | None,
        settings: Mapping[str, object] | None,
        seed: int,
        more: Sequence[str] = (),
    ) -> Self:
        """Fit a method, and keep the features of its training texts and of `more` texts."""
        most = max(len(examples.rows), _UNLABELLED_READ_FOR_LANGUAGE)
        language = detect_language(examples.rows.texts + examples.unlabelled[:most])
        chosen = {**_usual_settings(spec, examples, false_reject), **(settings or {})}
        method = create_method(spec, encoder, chosen, language=language, seed=seed)
        data = examples.training_set(declared_access(spec, method), language)
        shared = SharedFeatures.learn(method, data, more)
        shared.fit(method, data)
        return cls(spec, method, shared, language)

    def refit(self, examples: Examples) -> Self:
        like = self.method
        # A copy, because a method that takes no features may teach its encoder anew.
        again = create_method(
            self.spec, copy(like.encoder), like.settings.as_dict(), seed=like.seed
        )
        examples = replace(examples, unlabelled=examples.unlabelled[:MOST_UNLABELLED_IN_A_REFIT])
        data = examples.training_set(declared_access(self.spec, again), self.language)
        self.shared.fit(again, data)
        return replace(self, method=again)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        answer: OpenSetPrediction = self.shared.predict(self.method, texts)
        return answer

    @property
    def takes_unlabelled(self) -> bool:
        return Access.UNLABELLED in declared_access(self.spec, self.method)

    @property
    def calibration(self) -> Calibration | None:
        return self.method.calibration_ if isinstance(self.method, CalibratedMethod) else None

    @property
    def held_out(self) -> Outcome[OpenSetPrediction] | None:
        return self.method.held_out if isinstance(self.method, CalibratedMethod) else None


def fit_by_default(
    examples: Examples,
    encoder: str | AnyEncoder | None,
    false_reject: float | None,
    settings: Mapping[str, object] | None,
    seed: int,
    *,
    are_seeds: bool = False,
) -> FittedMethod:
    """Fit the method that suits the examples, for a user who names none."""

    def fit(name: str) -> FittedMethod:
        return FittedMethod.fit(method_spec(name), examples, encoder, false_reject, settings, seed)

    asked = {name.replace("_", "-") for name in split_settings(settings or {})[0]}
    may_seed = asked <= setting_names(method_spec(SEEDED_METHOD))
    if may_seed and (are_seeds or examples.are_seeds):
        return fit(SEEDED_METHOD)
    fitted = fit(_DEFAULT_WITH_UNLABELLED if examples.unlabelled else DEFAULT_METHOD)
    is_small = np.bincount(examples.rows.labels).max() < MANY_EXAMPLES
    return fit(SEEDED_METHOD) if may_seed and is_small and _is_misled(fitted, examples) else fitted


def _is_misled(fitted: FittedMethod, examples: Examples) -> bool:
    """Whether the examples are so like each other that real texts all look unknown beside them."""
    if fitted.method.details.get("calibrated") is False:
        return True
    traffic = examples.unlabelled[:MOST_UNLABELLED_IN_A_REFIT]
    return bool(traffic and fitted.predict(traffic).is_unknown.mean() > _ABSURD_REJECTION)


def setting_names(spec: MethodSpec) -> set[str]:
    return {described["name"] for described in spec.settings.describe()}


def _usual_settings(
    spec: MethodSpec, examples: Examples, false_reject: float | None
) -> dict[str, object]:
    """The settings that the workflow gives a method, unless the user sets them."""
    if spec.task != "ostc":
        raise BoltError(f"{spec.name} discovers classes, so it goes with `bolt discover -m`.")
    if "decision" not in spec.gives:
        raise BoltError(f"{spec.name} only ranks texts and never decides, so it cannot be fitted.")
    offered = setting_names(spec)
    chosen: dict[str, object] = {}
    if "false-reject" in offered:
        chosen["false-reject"] = DEFAULT_FALSE_REJECT if false_reject is None else false_reject
    elif false_reject is not None:
        raise BoltError(f"{spec.name} sets its own threshold, so --false-reject does not apply.")
    if "unknown-train" in offered and examples.unknown:
        chosen["unknown-train"] = True
    return chosen
