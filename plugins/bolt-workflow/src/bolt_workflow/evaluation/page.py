"""The page of an evaluation: one file, with plots in SVG and no script."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from bolt_workflow.evaluation.result import Evaluation, Grid

_ERRORS_SHOWN, _CHARACTERS_SHOWN = 50, 300


def page(evaluation: Evaluation, title: str, rows: Mapping[int, tuple[str, str | None]]) -> str:
    """`rows` has the text and the label of each row number."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    precisions = [each.precision for own in evaluation.systems.values() for each in own.curve]
    return environment.from_string(template).render(
        title=title,
        evaluation=evaluation,
        # The axis of precision starts at a round figure below every point.
        floor=max(each for each in (0, 0.5, 0.75, 0.9) if each <= min(precisions, default=0)),
        errors=_first_errors(evaluation, rows),
    )


def _first_errors(evaluation: Evaluation, rows: Mapping[int, tuple[str, str | None]]) -> Grid:
    errors, ranked_by = evaluation.errors, evaluation.performance.ranked_by
    cells = []
    for at, number in enumerate(errors["row"][:_ERRORS_SHOWN]):
        text, label = rows[number]
        shown = text[:_CHARACTERS_SHOWN] + "…" * (len(text) > _CHARACTERS_SHOWN)
        answer = errors["prediction"][at] or f"({errors['reason'][at]})"
        cells.append([shown, str(label), answer, str(errors[ranked_by][at]), str(number)])
    title = f"The surest errors: {len(cells)} of {len(errors['row']):,}"
    return Grid(title, ["text", "label", "answer", ranked_by, "row"], cells)
