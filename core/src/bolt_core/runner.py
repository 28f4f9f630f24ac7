"""Scores a method on a split."""

import logging
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from time import perf_counter
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from bolt_core.access import Access
from bolt_core.building import (
    changed_settings,
    create_method,
    declared_access,
    encoder_choice,
    load_dataset,
    method_spec,
)
from bolt_core.dataset import Dataset, Rows
from bolt_core.digest import content_order
from bolt_core.encoder import AnyEncoder
from bolt_core.errors import BoltError, raised_at
from bolt_core.method import AnyMethod, GcdMethod
from bolt_core.named_predictions import named_predictions, scored_rows
from bolt_core.predictions import Outcome, answer_fault
from bolt_core.protocol import Protocol, make_split
from bolt_core.registry import installed
from bolt_core.result import Result, plain_json
from bolt_core.reuse import watch_reuse
from bolt_core.specs import MethodSpec, MetricSpec

logger = logging.getLogger("bolt")

DEFAULT_KCR = 0.5
DEFAULT_LAR = 1.0

DatasetLike = str | PathLike[str] | Dataset | None


class RunOptions(TypedDict, total=False):
    encoder: str | AnyEncoder | None
    kcr: float | None
    lar: float
    fold: int
    seed: int
    sampling: str
    split: str
    settings: Mapping[str, object] | None
    transductive: bool
    estimate_classes: bool


@overload
def run(
    dataset: DatasetLike = None, method: None = None, **options: Unpack[RunOptions]
) -> list[Result]: ...
@overload
def run(
    dataset: DatasetLike = None, *, method: str | MethodSpec, **options: Unpack[RunOptions]
) -> Result: ...
@overload
def run(
    dataset: DatasetLike, method: str | MethodSpec, **options: Unpack[RunOptions]
) -> Result: ...
def run(
    dataset: DatasetLike = None,
    method: str | MethodSpec | None = None,
    **options: Unpack[RunOptions],
) -> Result | list[Result]:
    """Score a method on a dataset, with some of its classes hidden, as `bolt run` does.

    Args:
        dataset: A dataset's name, a labelled file, a folder with train, dev and test files, or a
            `Dataset`. The default is `demo`.
        method: A method's name, `file.py:Class`, or a `MethodSpec`. By default, each installed
            task's default method is scored.
        encoder: An encoder, its name, or `file.py:Class`. By default, the method chooses.
        kcr: The known-class ratio: the share of the classes that the method is taught. The default
            is 0.5, or 1 for OSTC on a dataset with out-of-scope rows.
        lar: The labelled ratio: the share of the known classes' rows that keep their label. The
            default is 1.
        fold: Which choice of known classes to use, counted from 0.
        seed: The seed of the method's random choices. The default is 0.
        sampling: How folds are made: "fold5", which is the default, "fold10" or "similarity".
        split: The rows to score on: "test", which is the default, or "dev".
        settings: The method's settings by name. Those that start with `encoder.` go to its encoder.
        transductive: Whether a GCD method clusters the test texts together, as in the BOLT paper.
            By default, it answers for each text alone.
        estimate_classes: Whether a GCD method must estimate the number of classes.

    Returns:
        The `Result`, or a list of results if no method is named.

    Example:
        >>> from bolt_core import run
        >>> result = run("demo", "ostc-fast", encoder="tfidf", settings={"false-reject": 0.1})
        >>> 0 < result.metrics["f1"] < 100
        True
    """
    specs = installed().default_methods() if method is None else [method_spec(method)]
    loaded = dataset if isinstance(dataset, Dataset) else load_dataset(dataset)
    results = []
    for spec in specs:
        result, outcome, known = run_one(loaded, spec, **options_for(spec, specs, options))
        for name, error in result.metric_errors.items():
            logger.warning("The metric %s failed: %s", name, error)
        scored = scored_rows(loaded, result.split)
        rows = named_predictions(result.as_dict(), scored, known, outcome, spec.gives)
        results.append(replace(result, predictions=rows))
    return results if method is None else results[0]


def options_for(spec: MethodSpec, specs: list[MethodSpec], options: RunOptions) -> RunOptions:
    """Drop what is meant for the other methods of a run that has several."""

    def setting_names(of: MethodSpec) -> set[str]:
        return {described["name"] for described in of.settings.describe()}

    foreign = set().union(*map(setting_names, specs)) - setting_names(spec)
    own = options.copy()
    given = options.get("settings") or {}
    own["settings"] = {key: given[key] for key in given if key.replace("_", "-") not in foreign}
    if spec.task != "gcd" and any(other.task == "gcd" for other in specs):
        own["transductive"] = own["estimate_classes"] = False
    return own


def default_kcr(dataset: Dataset, spec: MethodSpec) -> float:
    has_own_unknowns = dataset.out_of_scope is not None and spec.task == "ostc"
    return 1.0 if has_own_unknowns else DEFAULT_KCR


def granted_access(
    spec: MethodSpec, method: AnyMethod, transductive: bool, estimate_classes: bool
) -> set[Access]:
    """What the method sees while it fits. Re-clustering shows it the test texts afterwards."""
    if spec.task != "gcd" and (transductive or estimate_classes):
        option = "--transductive" if transductive else "--estimate-classes"
        raise BoltError(f"{option} is for GCD methods, and {spec.name} is not one.")
    return declared_access(spec, method) - ({Access.CLASS_COUNT} if estimate_classes else set())


def run_one(
    dataset: Dataset,
    spec: MethodSpec,
    *,
    encoder: str | AnyEncoder | None = None,
    kcr: float | None = None,
    lar: float = DEFAULT_LAR,
    fold: int = 0,
    seed: int = 0,
    sampling: str = "fold5",
    split: str = "test",
    settings: Mapping[str, object] | None = None,
    transductive: bool = False,
    estimate_classes: bool = False,
) -> tuple[Result, Outcome[Any], tuple[str, ...]]:
    """The result, the outcome in the dataset's order, and the names of the known classes."""
    kcr = default_kcr(dataset, spec) if kcr is None else kcr
    protocol = Protocol(float(kcr), float(lar), fold, sampling, split)
    chosen = encoder_choice(encoder or spec.encoder)
    method = create_method(spec, chosen, settings, language=dataset.language, seed=seed)
    access = granted_access(spec, method, transductive, estimate_classes)
    changed = changed_settings(method, settings or {})
    parts = make_split(dataset, protocol, access)

    started = perf_counter()
    with watch_reuse() as reuse:
        method.fit(parts.training)
        if transductive and isinstance(method, GcdMethod):
            access.add(Access.TEST_TEXTS)
            prediction = method.recluster(parts.texts)
        else:
            prediction = method.predict(parts.texts)
    seconds = perf_counter() - started

    training = parts.training
    if fault := answer_fault(prediction, spec, len(parts.texts), training.n_known):
        raise BoltError(f"{spec.name} gave a malformed answer: {fault}")
    pinned = method.encoder.pinned()
    outcome = Outcome(parts.truth, training.n_known, prediction)
    outcome = in_dataset_order(outcome, scored_rows(dataset, split))
    metrics, metric_errors = measure(spec, outcome)
    result = Result(
        task=spec.task,
        dataset=dataset.name,
        method=spec.name,
        encoder=pinned.name,
        kcr=protocol.kcr,
        lar=protocol.lar,
        fold=fold,
        seed=seed,
        sampling=sampling,
        split=split,
        access=sorted(kind.value for kind in access),
        seconds=round(seconds, 3),
        cached=sorted(reuse.kinds),
        metrics=metrics,
        metric_errors=metric_errors,
        class_count=dataset.class_count,
        rows={
            "train": len(training.train),
            "dev": len(training.dev),
            "unlabelled": len(training.granted.get(Access.UNLABELLED, ())),
            "test": len(parts.texts),
        },
        settings=method.settings.as_dict(),
        encoder_settings=dict(pinned.settings),
        details=plain_json(method.details),
        changed=changed,
    )
    return result, outcome, parts.known


def in_dataset_order(outcome: Outcome[Any], scored: Rows) -> Outcome[Any]:
    """Undo the shuffle that kept the file's order from the method."""
    rows = np.argsort(content_order(scored.texts))
    columns = {
        name: np.asarray(column)[rows]
        for name, column in vars(outcome.prediction).items()
        if np.shape(column)[:1] == rows.shape
    }
    return Outcome(outcome.truth[rows], outcome.n_known, replace(outcome.prediction, **columns))


def metrics_of(spec: MethodSpec) -> list[MetricSpec]:
    return [metric for metric in installed().metrics(spec.task) if metric.needs <= spec.gives]


def measure(spec: MethodSpec, outcome: Outcome[Any]) -> tuple[dict[str, float], dict[str, str]]:
    """Every metric that the method's outputs and these rows define, and the errors of the rest."""
    values, errors = {}, {}
    for metric in metrics_of(spec):
        try:
            # A copy, because a metric that sorts in place would spoil the saved predictions.
            if (value := metric.load()(deepcopy(outcome))) is not None:
                values[metric.name] = round(float(value), 4)
        except Exception as error:
            errors[metric.name] = raised_at(error)
    return values, errors
