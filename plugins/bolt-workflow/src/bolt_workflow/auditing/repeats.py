"""Texts that come more than once: within a part, across parts, or under different labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from bolt_workflow.auditing.corpus import Corpus
from bolt_workflow.auditing.findings import Case, Finding, Severity, counted

# Short requests repeat by chance, so below these shares of the rows a finding is only a note.
_SERIOUS_OVERLAP = 0.02
_SERIOUS_DUPLICATION = 0.05
_SERIOUS_CONFLICT = 0.001
_MOST_LABELS_NAMED = 3


def duplicates(corpus: Corpus) -> Iterator[Finding]:
    exact, near = [], []
    for part in dict.fromkeys(corpus.parts):
        same, close = _repeats(corpus, part, part)
        exact += _cases(corpus, same, "same as")
        near += _cases(corpus, close, "close to")
    yield Finding(
        "duplicate",
        _severity(len(exact) / len(corpus.texts), _SERIOUS_DUPLICATION),
        f"{counted(len(exact), 'row repeats', 'rows repeat')} an earlier text, "
        "ignoring case, spaces and punctuation.",
        "Keep one of each, or copies will fall on both sides of a random split.",
        exact,
    )
    yield Finding(
        "near-duplicate",
        "note",
        f"{counted(len(near), 'row differs', 'rows differ')} from an earlier text only in details.",
        "Such rows add little. Varied examples teach a model more.",
        near,
    )


def overlaps(corpus: Corpus) -> Iterator[Finding]:
    sizes = Counter(corpus.parts)
    near: dict[int, int] = {}
    for earlier, later in combinations(sizes, 2):
        exact, close = _repeats(corpus, earlier, later)
        near = close | near
        share = len(exact) / sizes[later]
        yield Finding(
            "overlap",
            _severity(share, _SERIOUS_OVERLAP),
            f"{counted(len(exact), f'{later} row has', f'{later} rows have')} "
            f"a copy in {earlier} ({share:.1%}).",
            f"Remove the copies from {earlier}, or the {later} score will be too high.",
            _cases(corpus, exact, "same as"),
        )
    yield Finding(
        "near-overlap",
        "note",
        f"{counted(len(near), 'row has', 'rows have')} a near-duplicate in another part.",
        "If they come from templates, keep each template within one part.",
        _cases(corpus, near, "close to"),
    )


def conflicts(corpus: Corpus) -> Iterator[Finding]:
    disputed = disputed_texts(corpus)
    cases = []
    for rows in disputed.values():
        votes = Counter(corpus.classes[row] for row in rows).most_common(_MOST_LABELS_NAMED)
        detail = "labelled " + ", ".join(f"'{label}' ({count})" for label, count in votes)
        cases += [corpus.case(row, detail) for row in rows]
    yield Finding(
        "conflicting-labels",
        _severity(len(cases) / len(corpus.texts), _SERIOUS_CONFLICT),
        f"{counted(len(disputed), 'text has', 'texts have')} more than one label.",
        "Choose one label for each.",
        cases,
    )


def disputed_texts(corpus: Corpus) -> dict[int, list[int]]:
    """The labelled rows of each text that has more than one label, by its first row."""
    copies = defaultdict(list)
    for row in corpus.filled:
        if corpus.classes[row] is not None:
            copies[corpus.twins[row]].append(row)
    return {
        twin: rows for twin, rows in copies.items() if len({corpus.classes[r] for r in rows}) > 1
    }


def _repeats(corpus: Corpus, earlier: str, later: str) -> tuple[dict[int, int], dict[int, int]]:
    """Rows of `later` with a twin in `earlier`, and others with a near-duplicate, and which."""

    def repeating(ids: Sequence[int]) -> dict[int, int]:
        first = {ids[row]: row for row in reversed(corpus.filled) if corpus.parts[row] == earlier}
        return {
            row: first[ids[row]]
            for row in corpus.filled
            if corpus.parts[row] == later and first.get(ids[row], row) != row
        }

    exact = repeating(corpus.twins)
    return exact, {row: to for row, to in repeating(corpus.templates).items() if row not in exact}


def _cases(corpus: Corpus, pairs: dict[int, int], relation: str) -> list[Case]:
    return [corpus.case(row, f"{relation} {corpus.place(pairs[row])}") for row in sorted(pairs)]


def _severity(share: float, serious: float) -> Severity:
    return "problem" if share >= serious else "note"
