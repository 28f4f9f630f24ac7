"""`export`: a model folder that holds all that prediction needs."""

import logging
import sys
from os import PathLike
from pathlib import Path

from bolt_core.atomic import atomic_path
from bolt_core.errors import BoltError
from bolt_core.model_folder import check_replaceable
from bolt_core.registry import installed
from bolt_workflow.classifier import Classifier, ModelLike, reopened
from bolt_workflow.examples import paths_among

# It runs on any machine, and writes nothing there.
_PORTABLE = {"device": "cpu", "cache": False}
_PROBES = ["Where is my order?", "今天北京的天气怎么样？", "The committee met on Tuesday. " * 40]

logger = logging.getLogger("bolt")


def export(model: ModelLike, out: str | PathLike[str]) -> Classifier:
    """Copy a model together with its encoder, so that it needs no download and no cache.

    The copy is an ordinary model, which can be moved and made read-only. It runs on the CPU, and
    writes nothing when it predicts. It is saved only if it answers some trial texts exactly as
    `model` does on a CPU.

    It needs no PyTorch, unless its method tunes a transformer, as `ostc-tuned` does. To add classes
    to such a model, promote the original. A model cannot be exported if it uses the encoder
    `words`, or one that predicts in PyTorch or reads over 1,024 tokens.

    Args:
        model: A `Classifier`, or its folder.
        out: The folder to write.

    Returns:
        The exported `Classifier`.

    Example:
        >>> from bolt_workflow import export
        >>> export("model", "exported").description["made_by"]
        'export'
    """
    target = Path(out).expanduser()
    check_replaceable(target, paths_among(model))
    with reopened(model, _PORTABLE) as source:
        installed().method(source.model.spec.name)  # No other method could be loaded again.
        # Predicting prepares the encoder's files, of which `bundle` then keeps those it used.
        expected = _answers(source)
        source.model.method.encoder.bundle()
        parent = model if isinstance(model, Classifier) else source
        with atomic_path(target) as draft:
            source.made_by("export", parent).save(draft)
            try:
                is_same = _answers(Classifier.load(draft)) == expected
            except BoltError as error:
                raise BoltError(
                    f"This {source.model.spec.name} model cannot be exported, because it runs "
                    f"{source.model.method.encoder.name} in PyTorch. Fit one without -m and -e."
                ) from error
            if not is_same:
                raise BoltError("Nothing was saved: the exported model gave other answers.")
    if source.model.method.trains and "torch" in sys.modules:
        logger.warning("%s needs the extra `train` wherever it runs.", source.model.spec.name)
    return Classifier.load(target)


def _answers(classifier: Classifier) -> list[list[object]]:
    answer = classifier.decide(_PROBES)
    return [answer.label.tolist(), answer.score.tolist()]
