"""Whether `fit` keeps its false-rejection budget."""

import random
from collections import Counter
from itertools import product
from statistics import mean

from measuring import as_table, distinct_pairs, emit

from bolt_core import create_encoder, load_dataset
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
        emit(dataset=name, rows_a_class=per_class, realised=realised)


if __name__ == "__main__":
    false_rejection()
