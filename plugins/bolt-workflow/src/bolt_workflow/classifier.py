"""A fitted open-set classifier that speaks in the user's own labels."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from bolt_core.errors import BoltError
from bolt_core.method import CalibratedMethod
from bolt_core.model_folder import SavedModel, load_model, save_model
from bolt_core.predictions import OpenSetPrediction
from bolt_workflow.nonsense import says_nothing


class Classifier:
    """A model made by `fit`, which gives each text one of its classes or says unknown."""

    def __init__(self, model: SavedModel) -> None:
        self.model = model

    @classmethod
    def load(
        cls, folder: str | PathLike[str], encoder_settings: Mapping[str, object] | None = None
    ) -> Self:
        model = load_model(Path(folder).expanduser(), encoder_settings=encoder_settings)
        if "nonsense" not in model.notes:
            raise BoltError(f"{folder} was not made by `bolt fit`.")
        return cls(model)

    def save(self, folder: str | PathLike[str]) -> None:
        save_model(self.model, Path(folder).expanduser())

    @property
    def classes(self) -> list[str]:
        return list(self.model.classes)

    @property
    def expectations(self) -> dict[str, Any]:
        """What `bolt fit` printed: the fields of `Expectations`."""
        return dict(self.model.notes["expectations"])

    def decide(self, texts: Sequence[str]) -> OpenSetPrediction:
        """The method's prediction, in class ids, with texts that say nothing rejected too."""
        answer: OpenSetPrediction = self.model.method.predict(texts)
        is_nonsense = says_nothing(texts, self.model.notes["nonsense"]["needs_letters"])
        score, method = answer.score, self.model.method
        if isinstance(method, CalibratedMethod):
            highest = method.calibration_.known_scores.max()
            score = np.where(is_nonsense, np.maximum(score, highest), score)
        return OpenSetPrediction(
            answer.nearest, answer.is_unknown | is_nonsense, score, answer.class_scores
        )

    def columns(self, texts: Sequence[str], top_k: int = 1) -> dict[str, list[Any]]:
        """`prediction`, `is_unknown`, `nearest` and `score`, then `nearest_2` and so on."""
        if top_k < 1:
            raise BoltError(f"--top-k must be at least 1, not {top_k}.")
        answer, gives = self.decide(texts), self.model.spec.gives
        names = np.array(self.classes if "class" in gives else [None] * len(self.classes), object)
        columns = {
            "prediction": np.where(
                answer.is_unknown, np.array(None), names[answer.nearest]
            ).tolist(),
            "is_unknown": answer.is_unknown.tolist(),
            "nearest": names[answer.nearest].tolist(),
            "score": _rounded(answer.score) if "score" in gives else [None] * len(texts),
        }
        if top_k == 1:
            return columns
        if answer.class_scores is None:
            raise BoltError(f"{self.model.spec.name} does not rank classes. Leave out --top-k.")
        others = answer.class_scores.copy()
        others[np.arange(len(texts)), answer.nearest] = -np.inf
        runners_up = np.argsort(-others, axis=1, kind="stable")[:, : min(top_k, len(names)) - 1]
        for rank, ids in enumerate([answer.nearest, *runners_up.T], start=1):
            suffix = f"_{rank}" if rank > 1 else ""
            columns[f"nearest{suffix}"] = names[ids].tolist()
            columns[f"support{suffix}"] = _rounded(answer.class_scores[np.arange(len(ids)), ids])
        return columns


def _rounded(values: np.ndarray) -> list[float]:
    # Later digits are float noise, which would differ from one machine to the next.
    rounded: list[float] = values.astype(float).round(4).tolist()
    return rounded
