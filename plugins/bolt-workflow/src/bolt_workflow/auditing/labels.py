"""Checks that look at the labels alone."""

from collections import Counter
from collections.abc import Iterator

from bolt_datasets import look_alike_labels
from bolt_workflow.auditing.corpus import Corpus
from bolt_workflow.auditing.findings import Case, Finding, counted

SMALLEST_SOUND_CLASS = 5
_SMALLEST_USABLE_CLASS = 3


def look_alikes(corpus: Corpus) -> Iterator[Finding]:
    groups = look_alike_labels(corpus.typed_labels)
    usual = {label: group[0] for group in groups for label in group[1:]}
    yield Finding(
        "look-alike-labels",
        "problem",
        f"{counted(len(groups), 'label is', 'labels are')} spelled in more than one way.",
        "Use one spelling for each, or a model will learn them as different classes.",
        [
            corpus.case(row, f"'{label}' is usually '{usual[label]}'")
            for row, label in enumerate(corpus.typed_labels)
            if label in usual
        ],
    )


def tiny_classes(corpus: Corpus) -> Iterator[Finding]:
    train = corpus.parts[0]
    distinct = {
        (corpus.classes[row], corpus.twins[row])
        for row in corpus.filled
        if corpus.parts[row] == train
    }
    sizes = Counter(label for label, _ in distinct)
    names = {label for label in corpus.classes if label and label != corpus.unknown_label}
    tiny = sorted((sizes[label], label) for label in names if sizes[label] < SMALLEST_SOUND_CLASS)
    yield Finding(
        "tiny-class",
        "problem" if tiny and tiny[0][0] < _SMALLEST_USABLE_CLASS else "note",
        f"{counted(len(tiny), 'class has', 'classes have')} fewer than {SMALLEST_SOUND_CLASS} "
        "distinct texts to learn from.",
        "Add examples, or merge each into a neighbouring class.",
        [Case(train, None, "", label, counted(size, "text", "texts")) for size, label in tiny],
    )
    yield Finding(
        "single-class",
        "problem",
        "Every labelled row is of one class.",
        "A classifier needs two. Check that the right column holds the label.",
        [Case(train, None, "", label, "") for label in names if len(names) == 1],
    )


def missing_labels(corpus: Corpus) -> Iterator[Finding]:
    rows = [row for row in corpus.filled if corpus.labels[row] is None]
    if any(corpus.labels):
        yield Finding(
            "unlabelled",
            "note",
            f"{counted(len(rows), 'row has', 'rows have')} no label.",
            "They count as unlabelled text.",
            [corpus.case(row) for row in rows],
        )
