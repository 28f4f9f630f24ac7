"""`distill`: a much faster student of a classifier, from unlabelled text."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import compress
from os import PathLike
from pathlib import Path
from time import perf_counter
from timeit import repeat

import numpy as np

from bolt_core.building import create_encoder, create_method, method_spec
from bolt_core.errors import BoltError
from bolt_core.model_folder import SavedModel, check_replaceable
from bolt_core.progress import progress
from bolt_datasets import TableSource, TextColumn
from bolt_datasets.columns import listed
from bolt_ostc.lesson import Lesson
from bolt_ostc.student import OstcStudent
from bolt_workflow.classifier import STUDENT_METHOD, Classifier, ModelLike, as_model, reopened
from bolt_workflow.examples import paths_among
from bolt_workflow.expectations import Expectations
from bolt_workflow.referring import Referral
from bolt_workflow.rejection import Thresholds
from bolt_workflow.unlabelled import sample_of

LEAST_TEXTS, ENOUGH_TEXTS = 100, 5_000
_SHARE_HELD_OUT, _MOST_HELD_OUT = 0.1, 1_000
_LEAST_TEXTS_OF_A_CLASS = 5
_TEXTS_TIMED_ON_THE_TEACHER = 256

logger = logging.getLogger("bolt")


@dataclass(frozen=True)
class Distillation:
    """How a student compares with its teacher, on texts that it did not learn.

    Agreement is not accuracy, because the two differ most where the teacher is unsure too. To score
    a student on labelled rows, use `evaluate`.

    Attributes:
        learned, held_out: How many texts it learned, and how many were kept aside for this
            comparison. That is a tenth of them, up to 1,000.
        agreement: The share of texts with the same prediction, be it a class or unknown.
        class_agreement: Of the texts that the teacher accepts, the share with the same nearest
            class.
        unknown, teacher_unknown: The share that each of the two rejects.
        referred, referred_agreement: The share that `predict` passes to a `teacher`, and the
            agreement then.
        speed, teacher_speed, speed_up: Texts a second on this machine, without the embedding cache,
            and the ratio of the two.

    Example:
        >>> from bolt_workflow import distill
        >>> 0 < distill("model", "inbox.csv").distillation["agreement"] <= 1
        True
    """

    learned: int
    held_out: int
    agreement: float
    class_agreement: float | None
    unknown: float
    teacher_unknown: float
    referred: float
    referred_agreement: float
    speed: float
    teacher_speed: float
    speed_up: float


def distill(
    model: ModelLike,
    traffic: TableSource,
    *,
    out: str | PathLike[str] | None = None,
    text_column: TextColumn = None,
    seed: int = 0,
) -> Classifier:
    """Make a much faster model, called a student, that imitates a fitted one, its teacher.

    The student learns the teacher's answers from the words of your texts, and runs no encoder. It
    keeps the teacher's share of false rejections and its minimum confidence. It knows only the
    words and classes that are in its texts. Leave the unknown texts among them, or it will be worse
    at rejecting a new topic that is written in familiar words. To add classes, promote the teacher
    and distill the new model.

    Args:
        model: The teacher, or its folder.
        traffic: A table of unlabelled texts like those that the student will classify. It needs 100
            distinct texts, and should have 5,000. At most 20,000 are used.
        out: The folder in which to save the student.
        text_column, seed: See :mod:`bolt_workflow`.

    Returns:
        The student, as a `Classifier`. Its `distillation` compares it with the teacher.

    Example:
        >>> from bolt_workflow import distill, predict
        >>> student = distill("model", "inbox.csv", out="fast")
        >>> predict(student, ["Where is my parcel?"], teacher="model", doubtful=0)[0]["answered_by"]
        'student'
    """
    teacher, spec = as_model(model), method_spec(STUDENT_METHOD)
    if "class" not in teacher.model.spec.gives:
        raise BoltError(f"{teacher.model.spec.name} names no class, so it cannot teach a student.")
    if out is not None:
        check_replaceable(Path(out).expanduser(), paths_among(model, traffic))
    encoder = create_encoder("none", language=teacher.model.method.encoder.language)
    method = create_method(spec, encoder, seed=seed)
    assert isinstance(method, OstcStudent)

    table = teacher.open(traffic, text_column)
    sample, _ = sample_of(text for batch in table.batches() for text in batch.texts)
    texts = list(compress(sample, ~teacher.is_unreadable(sample)))
    if len(texts) < LEAST_TEXTS:
        raise BoltError(
            f"{table.name} has {len(texts)} distinct, readable texts. A student needs "
            f"{LEAST_TEXTS} at the least, and thousands to come near its teacher."
        )
    held_out = texts[: min(round(_SHARE_HELD_OUT * len(texts)), _MOST_HELD_OUT)]
    lesson, own = _lesson(teacher, texts[len(held_out) :]), teacher.thresholds
    budget = teacher.budget if own.max_score is None else None
    with progress("Teaching the student"):
        method.learn(teacher.model.method, lesson, len(teacher.classes), budget)

    notes = {
        "text_columns": teacher.text_columns or table.text_columns,
        "nonsense": teacher.model.notes["nonsense"],
        "expectations": asdict(Expectations()),
        "thresholds": asdict(Thresholds(min_confidence=own.min_confidence)),
    }
    student = Classifier(SavedModel(spec, method, teacher.classes, notes))
    with progress("Comparing the two"):
        compared = _compared(student, teacher, model, held_out, len(lesson.texts))
    student = student.with_notes(distillation=asdict(compared)).made_by("distill", teacher)
    _warn_of_gaps(teacher, lesson, len(texts))
    if out is not None:
        student.save(out)
    return student


def _lesson(teacher: Classifier, texts: Sequence[str]) -> Lesson:
    """The teacher's answers under its thresholds, but for that of confidence, which is kept."""
    lesson = Lesson.of(teacher.model.method, texts)
    thresholds = replace(teacher.thresholds, min_confidence=None)
    answer, _ = teacher.judge(texts, lesson.answer, thresholds)
    if answer.is_unknown.all():
        raise BoltError("The model rejects all of these texts, so they teach none of its classes.")
    if "score" not in teacher.model.spec.gives:
        answer = replace(answer, score=answer.is_unknown.astype(np.float32))
    return replace(lesson, answer=answer)


def _compared(
    student: Classifier, teacher: Classifier, source: ModelLike, texts: list[str], learned: int
) -> Distillation:
    ours, theirs = student.decide(texts), teacher.decide(texts)
    is_same = ours.label == theirs.label
    is_same_class = (ours.nearest == theirs.nearest)[~theirs.is_unknown]
    is_referred = Referral(student, teacher).referred(student.columns(texts))
    with reopened(source, {"cache": False}) as uncached:
        # The first call loads the encoder.
        uncached.decide(texts[-2:])
        timed = texts[:_TEXTS_TIMED_ON_THE_TEACHER]
        started = perf_counter()
        uncached.decide(timed)
        teacher_speed = len(timed) / (perf_counter() - started)
    # A student's run is so short that one pause of the process would spoil it.
    speed = len(texts) / min(repeat(lambda: student.decide(texts), number=1, repeat=3))
    return Distillation(
        learned,
        len(texts),
        float(is_same.mean()),
        float(is_same_class.mean()) if len(is_same_class) else None,
        float(ours.is_unknown.mean()),
        float(theirs.is_unknown.mean()),
        float(is_referred.mean()),
        float((is_same | is_referred).mean()),
        speed,
        teacher_speed,
        speed / teacher_speed,
    )


def _warn_of_gaps(teacher: Classifier, lesson: Lesson, texts: int) -> None:
    if texts < ENOUGH_TEXTS:
        logger.warning(
            "With %s texts, the student may be well behind its teacher. Give %s or more if you "
            "can.",
            *(f"{texts:,}", f"{ENOUGH_TEXTS:,}"),
        )
    accepted = lesson.answer.nearest[~lesson.answer.is_unknown]
    is_rare = np.bincount(accepted, minlength=len(teacher.classes)) < _LEAST_TEXTS_OF_A_CLASS
    if is_rare.any():
        logger.warning(
            "The student will hardly know %s, because the teacher gave each under %d texts.",
            *(listed(compress(teacher.classes, is_rare)), _LEAST_TEXTS_OF_A_CLASS),
        )
    if "target" in teacher.model.notes:
        logger.warning("The precision was found for the teacher. Run `bolt evaluate` again.")
