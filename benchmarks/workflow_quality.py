"""Whether `fit` keeps its false-rejection budget, and how well `gcd-fast` counts classes."""

import random
from collections import Counter
from itertools import product
from statistics import mean

from measuring import INTENT_SETS, as_table, distinct_pairs, emit, parts_asked

from bolt_core import create_encoder, load_dataset, run
from bolt_workflow import fit

ENCODER = create_encoder("minilm")
SPLITS = 20


def shuffled_rows(name: str, seed: int) -> list[tuple[str, str]]:
    data = load_dataset(name)
    rows = distinct_pairs(data.train, data.dev, data.test)
    return random.Random(seed).sample(rows, len(rows))


def first_of_each_class(rows: list[tuple[str, str]], count: int) -> list[tuple[str, str]]:
    seen: Counter[str] = Counter()
    return [row for row in rows if seen.update([row[1]]) or seen[row[1]] <= count]


def false_rejection() -> None:
    """A fifth of the rows is held out, in the dataset's own class proportions."""
    for name, per_class in product(("banking", "hwu", "trec"), (10, None)):
        rates: dict[float, list[float]] = {0.05: [], 0.1: []}
        for seed in range(SPLITS):
            rows = shuffled_rows(name, seed)
            held_out, train = rows[: len(rows) // 5], rows[len(rows) // 5 :]
            train = first_of_each_class(train, per_class or len(train))
            classifier = fit(as_table(train), encoder=ENCODER, turns=0, seed=seed)
            method = classifier.model.method
            texts = [text for text, label in held_out if label in classifier.classes]
            for budget, realised in rates.items():
                # The budget moves nothing but the threshold, so one fit serves both.
                method.calibration_ = method.calibration_.at(budget)
                realised.append(classifier.decide(texts).is_unknown.mean())
        realised = {str(budget): round(100 * mean(each), 2) for budget, each in rates.items()}
        emit(part="false-rejection", dataset=name, rows_a_class=per_class, realised=realised)


def class_count() -> None:
    for name in INTENT_SETS:
        data = load_dataset(name)
        told, guessed = (
            [
                run(
                    data,
                    "gcd-fast",
                    encoder=ENCODER,
                    kcr=0.5,
                    lar=0.1,
                    fold=fold,
                    estimate_classes=estimates,
                )
                for fold in range(5)
            ]
            for estimates in (False, True)
        )
        emit(
            part="class-count",
            dataset=name,
            classes=len(data.classes),
            estimates=[result.details["estimated-classes"] for result in guessed],
            acc_told=round(mean(result.metrics["acc"] for result in told), 2),
            acc_estimated=round(mean(result.metrics["acc"] for result in guessed), 2),
        )


if __name__ == "__main__":
    parts_asked({"false-rejection": false_rejection, "class-count": class_count})
