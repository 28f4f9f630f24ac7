"""`ostc-student`: a teacher's answers, learned by regressions that run no encoder."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.calibration import Calibration
from bolt_core.digest import content_order
from bolt_core.method import AnyMethod, CalibratedMethod
from bolt_core.predictions import OpenSetPrediction
from bolt_core.training_set import TrainingSet
from bolt_encoders.features import PreparingMethod, preparation_of
from bolt_encoders.student import Estimates, Student, normalised
from bolt_encoders.vectors import unit
from bolt_ostc.class_scales import class_scales
from bolt_ostc.confidence import Confidence
from bolt_ostc.lesson import Lesson
from bolt_ostc.options import SemiSettings
from bolt_ostc.ridge_classifier import Scores
from bolt_ostc.semi import OstcSemi

# Names and slips are usual in some traffic, and a strong push would reject texts for them.
_UNSEEN_POWERS, _CORRELATION_SPARED = (1, 1.5, 2, 3, 4, 6), 0.005
# The nearest class of a rejected text says little about that class.
_WEIGHT_OF_REJECTED = 0.3
_PERCENTILES = np.linspace(0, 1, 101)


class OstcStudent(PreparingMethod[SemiSettings, OpenSetPrediction], CalibratedMethod[SemiSettings]):
    """A fast imitation of a teacher's answers, by regressions that run no encoder.

    As a method, its teacher is `ostc-semi`. `bolt distill` takes any saved model as the teacher.

    1. The teacher answers up to `most-rows` distinct texts, labelled or not.
    2. The student learns the teacher's classes, and how far the teacher's score is below that of a
       mildly unknown text. A text that is like none that it learned therefore gets that score.
    3. The share of a text's terms that the student never saw pushes the score higher. The push is
       the strongest under which its scores still follow the teacher's.
    4. The threshold keeps the teacher's budget, on the student's own held-out scores.

    It knows only the words of the texts that it learned from, so it needs plenty of traffic, and
    rejects a known request in new words more often than its teacher does.
    """

    trains = False

    student_: Student
    scales_: Floats
    unknown_score_: float
    highest_score_: float
    unseen_power_: float
    confidence_: Confidence
    #: The usual distance of its score from the teacher's, and the percentiles of its doubt.
    score_error_: float
    doubts_: Floats

    def fit(self, data: TrainingSet) -> None:
        teacher = OstcSemi(self.settings, self.encoder, self.seed)
        teacher.fit(data)
        distinct = list(set(data.texts))
        texts = [distinct[row] for row in content_order(distinct)[: self.settings.most_rows]]
        self.learn(teacher, Lesson.of(teacher, texts), data.n_known, teacher.calibration_)

    def learn(
        self, teacher: AnyMethod, lesson: Lesson, n_known: int, budget: Calibration | None
    ) -> None:
        """Learn a lesson. Without the teacher's `budget`, reject as many of its texts as it did."""
        self.preparation_ = preparation_of(teacher)
        chances, is_rejected = lesson.chances(n_known), lesson.answer.is_unknown
        # With a step at the threshold, it learns the decision as well as the score.
        taught = lesson.scores + lesson.scores.std() * is_rejected
        self.highest_score_ = float(taught.max() + (taught.std() or 1) / 2)
        rejected = np.append(taught[is_rejected], self.highest_score_)
        self.unknown_score_ = float(np.quantile(rejected, 0.25))
        classes = (chances + lesson.choices(n_known)) / 2
        classes[is_rejected] *= _WEIGHT_OF_REJECTED
        # One column alone would count as much as all of the vectors.
        decisions = np.c_[normalised(lesson.class_scores(n_known)), normalised(taught[:, None]) / 4]
        self.student_, left_out = Student.fit(
            self.preparation_(lesson.texts),
            np.c_[self.unknown_score_ - taught, classes],
            [lesson.vectors, decisions],
            self.seed,
        )
        accepted = lesson.answer.nearest[~is_rejected]
        # A regression shrinks the outputs of small and varied classes most.
        self.scales_ = class_scales(left_out.outputs[~is_rejected, 1:], accepted)[0]
        self.unseen_power_ = self._strongest_push(left_out, taught)
        scores = self._scores(left_out, self.unseen_power_)
        known = lesson.like_known(budget)
        self._calibrate(scores, known, budget, is_rejected)
        # The teacher's chances are calibrated, so a class drawn by them stands in for a label.
        draws = np.random.default_rng(self.seed).random((len(known), 1))
        truth = (chances[known].cumsum(axis=1)[:, :-1] < draws).sum(axis=1)
        self.confidence_ = Confidence.fit(scores.take(known), truth, np.zeros(n_known, np.float32))
        self.score_error_ = max(float(np.std(scores.unknown - taught)), 1e-6)
        _, _, confidence = self.confidence_(scores)
        doubts = self._doubt(scores.unknown, confidence, self.calibration_.threshold)
        self.doubts_ = np.quantile(doubts, _PERCENTILES)

    def predict(self, texts: Sequence[str]) -> OpenSetPrediction:
        estimates = self.student_(self.preparation_(texts))
        return self.confidence_.answer(self._scores(estimates, self.unseen_power_), self.decide)

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        return unit(self.student_.reader(self.preparation_(texts)).outputs)

    def is_doubtful(
        self, score: Floats, confidence: Floats, threshold: float, share: float
    ) -> Flags:
        """Whether each answer is among the `share` of usual texts that it is least sure of."""
        least = np.interp(1 - share, _PERCENTILES, self.doubts_) if share < 1 else -1
        return (self._doubt(score, confidence, threshold) > least) & (share > 0)

    def _doubt(self, score: Floats, confidence: Floats, threshold: float) -> Floats:
        """Roughly, the chance that the teacher would decide otherwise."""
        accepts = ndtr((threshold - score.astype(float)) / self.score_error_)
        doubt: Floats = np.where(score > threshold, accepts, 1 - accepts * confidence)
        return doubt

    def _calibrate(
        self, scores: Scores, known: Ints, budget: Calibration | None, is_rejected: Flags
    ) -> None:
        if budget is not None and budget.fixed_threshold is None:
            self.calibration_ = Calibration(scores.unknown[known], budget.false_reject)
        else:
            threshold = float(np.quantile(scores.unknown, 1 - is_rejected.mean()))
            self.calibration_ = Calibration(scores.unknown[known], 0, threshold)

    def _strongest_push(self, left_out: Estimates, taught: Floats) -> float:
        """The lowest power under which the scores follow the teacher's about as well as any."""
        tried = [self._scores(left_out, power).unknown for power in _UNSEEN_POWERS]
        fits = np.array([normalised(each) @ normalised(taught) for each in tried])
        return _UNSEEN_POWERS[np.argmax(fits >= fits.max() - _CORRELATION_SPARED)]

    def _scores(self, estimates: Estimates, power: float) -> Scores:
        support = estimates.outputs[:, 0] + (self.highest_score_ - self.unknown_score_)
        support -= support.clip(min=0) * estimates.unseen**power
        return Scores(
            self.highest_score_ - support, estimates.outputs[:, 1:] / self.scales_, support
        )
