"""A fitted open-set classifier that speaks in the user's own labels."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from bolt_core.arrays import Flags
from bolt_core.calibration import Calibration
from bolt_core.errors import BoltError
from bolt_core.method import CalibratedMethod
from bolt_core.model_folder import SavedModel, load_model, save_model
from bolt_core.predictions import OpenSetPrediction
from bolt_datasets import Table, TableSource, TextColumn
from bolt_encoders.features import preparation_of
from bolt_workflow.explaining import ExampleIndex, deciding_words
from bolt_workflow.nonsense import says_nothing
from bolt_workflow.provenance import Provenance
from bolt_workflow.rejection import UNLIKE, UNREADABLE, Thresholds, rounded
from bolt_workflow.text_columns import open_like

STUDENT_METHOD = "ostc-student"

logger = logging.getLogger("bolt")


class Classifier:
    """A fitted model, which gives each text one of its classes or says that it is unknown.

    `fit` makes one, and `load` opens a saved one. Pass it to `predict` or `evaluate`.

    Args:
        model: The fitted method with its class names, as `fit` and `load` build it.

    Attributes:
        left_out: How many labelled rows lost markup, quoted replies or boilerplate in `fit`, with
            the commonest passages. It quotes your texts, so it is not saved.

    Example:
        >>> from bolt_workflow import Classifier
        >>> model = Classifier.load("model")
        >>> len(model.classes), model.description["method"]
        (9, 'ostc-fast')
        >>> model.at(false_reject=0.1, min_confidence=0.8).save("strict-model")
    """

    def __init__(self, model: SavedModel) -> None:
        self.model = model
        #: What `fit` cut from the texts. It quotes them, so a loaded model does not have it.
        self.left_out: dict[str, Any] = {}
        self._has_noted_no_confidence = False

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        encoder_settings: Mapping[str, object] | None = None,
        *,
        preferred_settings: Mapping[str, object] | None = None,
    ) -> Self:
        """Open a saved model.

        Args:
            folder: The model's folder.
            encoder_settings: Settings of its encoder to change, such as `{"device": "cpu"}`.
            preferred_settings: More such settings, of which any that the encoder lacks are ignored.
        """
        model = load_model(
            Path(folder).expanduser(),
            encoder_settings=encoder_settings,
            preferred_settings=preferred_settings,
        )
        if "nonsense" not in model.notes:
            raise BoltError(f"{folder} was not made by `bolt fit`.")
        return cls(model)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model to `folder`, which must be new or empty, or hold only a model."""
        self.model = replace(self.model, id=save_model(self.model, Path(folder).expanduser()))

    def with_notes(self, **notes: Any) -> Self:
        return type(self)(replace(self.model, notes={**self.model.notes, **notes}))

    def made_by(
        self, command: str, parent: "Classifier | None", checksum: str | None = None
    ) -> Self:
        """The same model, recorded as a new one that `command` has just made from `parent`.

        `checksum` is that of its training file, if the command wrote a new one.
        """
        checksum = checksum or self.provenance.training_checksum
        made = Provenance.now(command, checksum, parent.id if parent else None)
        return type(self)(replace(self.model, id=None)).with_notes(provenance=asdict(made))

    def at(self, false_reject: float | None = None, min_confidence: float | None = None) -> Self:
        """Return the same model with another `false_reject` or `min_confidence`.

        These are as for `predict`. Nothing is fitted again, and None keeps a threshold as it is.
        """
        if false_reject is None and min_confidence is None:
            return self
        thresholds = self.checked(false_reject=false_reject, min_confidence=min_confidence)
        return self.with_notes(thresholds=asdict(thresholds))

    @property
    def classes(self) -> list[str]:
        """The names of its classes."""
        return list(self.model.classes)

    @property
    def id(self) -> str | None:
        """A checksum of the folder that it was loaded from or saved to, if there is one."""
        return self.model.id

    @property
    def provenance(self) -> Provenance:
        return Provenance(**self.model.notes.get("provenance", {}))

    @property
    def description(self) -> dict[str, Any]:
        """The facts that identify this model, as `GET /model` gives them.

        - `id` is a checksum of everything in its folder. Moving or copying the folder keeps it.
        - `made_by` and `created` are the command that made it, and the time in UTC.
        - `parent` is the `id` of the model that this command started from.
        - `training_checksum` is the SHA-256 of the labelled file. It is None for rows that were in
          no file.
        - `method`, `encoder` and `classes` are as it was fitted.
        """
        return {
            "id": self.id,
            **asdict(self.provenance),
            "method": self._name,
            "encoder": Path(self.model.method.encoder.name).name,
            "classes": self.classes,
        }

    @property
    def expectations(self) -> dict[str, Any]:
        """The estimates that `bolt fit` printed, as a dict of the fields of `Expectations`."""
        return dict(self.model.notes["expectations"])

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(**self.model.notes.get("thresholds", {}))

    @property
    def budget(self) -> Calibration | None:
        """The method's calibration, if it has one, at the model's rate of false rejection."""
        calibration, rate = self._calibration, self.thresholds.false_reject
        return calibration if calibration is None or rate is None else calibration.at(rate)

    @property
    def is_student(self) -> bool:
        return self._name == STUDENT_METHOD

    @property
    def distillation(self) -> dict[str, Any]:
        """The comparison that `bolt distill` printed, as a dict of `Distillation`'s fields."""
        return dict(self.model.notes.get("distillation", {}))

    @property
    def text_columns(self) -> list[str]:
        """The columns that it was fitted on, or none if the model does not record them."""
        return list(self.model.notes.get("text_columns", []))

    def open(self, data: TableSource, text_column: TextColumn = None, **options: Any) -> Table:
        """A table, read as the one that the model was fitted on."""
        return open_like(self.text_columns, data, text_column, **options)

    def index(
        self, labeled: TableSource, text_column: TextColumn = None, label_column: str | None = None
    ) -> ExampleIndex:
        """Labelled rows, among which `columns` can find the nearest."""
        table = self.open(labeled, text_column, label_column=label_column, labels="required")
        return ExampleIndex.of(self.model.method, table)

    def checked(
        self, top_k: int = 1, false_reject: float | None = None, min_confidence: float | None = None
    ) -> Thresholds:
        """The thresholds that these options give. What the model cannot do is refused."""
        thresholds, name = self.thresholds.overridden(false_reject, min_confidence), self._name
        if top_k < 1:
            raise BoltError(f"--top-k must be at least 1, not {top_k}.")
        if top_k > 1 and self.sample_answer.class_scores is None:
            raise BoltError(f"{name} does not rank classes. Leave out --top-k.")
        if min_confidence is not None and self.sample_answer.confidence is None:
            raise BoltError(f"--min-confidence does not apply. {self._no_confidence}")
        if false_reject is not None:
            if self._calibration is None:
                raise BoltError(f"{name} sets its own threshold, so --false-reject does not apply.")
            if self._calibration.fixed_threshold and self.expectations["false_reject"] is None:
                raise BoltError("This model promises no rate, so --false-reject does not apply.")
        return thresholds

    @cached_property
    def sample_answer(self) -> OpenSetPrediction:
        """The method's answer to one text, which shows the optional fields that it fills."""
        answer: OpenSetPrediction = self.model.method.predict(["hello"])
        return answer

    def decide(self, texts: Sequence[str]) -> OpenSetPrediction:
        """The prediction under the model's thresholds, in class ids."""
        return self.judge(texts, self.model.method.predict(texts), self.thresholds)[0]

    def judge(
        self, texts: Sequence[str], answer: OpenSetPrediction, thresholds: Thresholds
    ) -> tuple[OpenSetPrediction, list[str | None]]:
        """The method's `answer` under `thresholds`, and the reason for each rejection."""
        return thresholds.apply(answer, self.is_unreadable(texts), self._calibration)

    def is_unreadable(self, texts: Sequence[str]) -> Flags:
        prepared = preparation_of(self.model.method)(texts)
        return says_nothing(prepared, self.model.notes["nonsense"]["needs_letters"])

    def columns(
        self,
        texts: Sequence[str],
        top_k: int = 1,
        *,
        false_reject: float | None = None,
        min_confidence: float | None = None,
        explain: bool = False,
    ) -> dict[str, list[Any]]:
        """The columns that `predict` adds."""
        thresholds, method = self.checked(top_k, false_reject, min_confidence), self.model.method
        answer, reasons = self.judge(texts, method.predict(texts), thresholds)
        columns = self.columns_of(answer, reasons)
        if top_k > 1:
            columns |= self._runners_up(answer, top_k)
        if explain:
            pairs = zip(preparation_of(method)(texts), reasons, strict=True)
            readable = ["" if reason == UNREADABLE else text for text, reason in pairs]
            words = deciding_words(method, readable, [reason == UNLIKE for reason in reasons])
            columns["explanation"] = [each or None for each in words]
        return columns

    def columns_of(
        self, answer: OpenSetPrediction, reasons: list[str | None]
    ) -> dict[str, list[Any]]:
        """`prediction`, `is_unknown`, `nearest`, `score`, `confidence` and `reason`."""
        if answer.confidence is None and not self._has_noted_no_confidence:
            self._has_noted_no_confidence = True
            logger.warning("The column 'confidence' stays empty. %s", self._no_confidence)
        nearest, empty = self._class_names[answer.nearest], [None] * len(reasons)
        return {
            "prediction": np.where(answer.is_unknown, np.array(None), nearest).tolist(),
            "is_unknown": answer.is_unknown.tolist(),
            "nearest": nearest.tolist(),
            "score": rounded(answer.score).tolist() if "score" in self.model.spec.gives else empty,
            "confidence": empty if answer.confidence is None else answer.confidence.tolist(),
            "reason": reasons,
        }

    def _runners_up(self, answer: OpenSetPrediction, top_k: int) -> dict[str, list[Any]]:
        assert answer.class_scores is not None
        others, rows = answer.class_scores.copy(), np.arange(len(answer.nearest))
        others[rows, answer.nearest] = -np.inf
        ranked = np.argsort(-others, axis=1, kind="stable")[:, : min(top_k, others.shape[1]) - 1]
        columns = {}
        for rank, ids in enumerate([answer.nearest, *ranked.T], start=1):
            suffix = f"_{rank}" if rank > 1 else ""
            columns[f"nearest{suffix}"] = self._class_names[ids].tolist()
            columns[f"support{suffix}"] = rounded(answer.class_scores[rows, ids]).tolist()
        return columns

    @cached_property
    def _class_names(self) -> np.ndarray:
        gives_class = "class" in self.model.spec.gives
        return np.array([name if gives_class else None for name in self.classes], dtype=object)

    @property
    def _name(self) -> str:
        return self.model.spec.name

    @property
    def _calibration(self) -> Calibration | None:
        method = self.model.method
        return method.calibration_ if isinstance(method, CalibratedMethod) else None

    @property
    def _no_confidence(self) -> str:
        return f"This {self._name} model has no confidence. A new `bolt fit` without -m gives one."


ModelLike = Classifier | str | PathLike[str]


def as_model(model: ModelLike) -> Classifier:
    return model if isinstance(model, Classifier) else Classifier.load(model)


@contextmanager
def reopened(model: ModelLike, preferred_settings: Mapping[str, object]) -> Iterator[Classifier]:
    """A new copy of the model, whose encoder takes those of the settings that it has."""
    with TemporaryDirectory() as scratch:
        if isinstance(model, Classifier):
            folder, spec = Path(scratch, "model"), model.model.spec
            save_model(model.model, folder)
            yield Classifier(load_model(folder, spec=spec, preferred_settings=preferred_settings))
        else:
            yield Classifier.load(model, preferred_settings=preferred_settings)
