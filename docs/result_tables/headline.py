"""The README's table of headline figures, each beside the strongest peer's."""

from collections.abc import Iterator
from contextlib import suppress

from result_tables.benchmark import fast_board
from result_tables.layout import Cell, block, count, hundredths, table
from result_tables.real_data import BASELINE, SEMI, scored
from result_tables.records import NotMeasuredError, read
from result_tables.speed import FITTERS, PEERS, fitting_means

Rows = Iterator[list[Cell]]


def _link(text: str, page: str) -> str:
    return f"[{text}](docs/results/{page})"


def _real_data() -> Rows:
    fitted, semi, found = (scored(command)["mean"] for command in ("fit", SEMI, "discover"))
    for measure, metric, line in (
        ("macro-F1 on known classes", "macro-f1", fitted),
        ("AUROC for unknown texts", "auroc", fitted),
        ("that AUROC, given unlabelled texts too", "auroc", semi),
    ):
        name = f"{_link('Real data', 'real-data.md#classifying')}: {measure}"
        yield [name, line["bolt"][metric], fitted[BASELINE][metric], "Logistic regression"]
    name = f"{_link('Real data', 'real-data.md#discovering')}: F1 of the new classes found"
    yield [name, found["bolt"]["found"], found[BASELINE]["found"], "k-means, told the class count"]


def _benchmark() -> Rows:
    for task, section, measure in (
        ("ostc", "open-set-classification", "macro-F1 with unknown texts"),
        ("gcd", "category-discovery", "accuracy with new classes"),
    ):
        board, ours = fast_board(task)
        best = next(entry for entry in board.ranked if entry.paper)
        scores = [board.estimate(entry, board.shown[0]).mean for entry in (ours, best)]
        name = f"{_link('Benchmark', f'benchmark.md#{section}')}: {measure}"
        yield [name, *scores, f"`{best.method}`, the paper's best"]


def _speed() -> Rows:
    line = read("encoding", part="speed", texts="short")[-1]
    rates = {engine: line[engine]["texts_a_second"] for engine in ("bolt", *PEERS)}
    peer = max(PEERS, key=rates.__getitem__)
    ratio = hundredths(line["ratio"])
    name = f"{_link('Encoding', 'speed.md#encoding')}: short texts a second"
    yield [name, count(rates["bolt"]), count(rates[peer]), PEERS[peer], ratio]

    lines = [read("student-speed", part=part)[-1] for part in ("predict", "onnxruntime")]
    name = f"{_link('A distilled student', 'speed.md#the-student')}: short texts a second"
    speeds = [count(line["texts_a_cpu_second"]) for line in lines]
    yield [name, *speeds, "ONNX Runtime, encoding alone", lines[0]["ratio"]]

    for line in read("serving", part="speed"):
        costs = {engine: line[engine]["cpu_ms_a_request"] for engine in ("bolt", *PEERS)}
        peer = min(PEERS, key=costs.__getitem__)
        clients = f"{line['clients']} client{'s' * (line['clients'] > 1)}"
        name = f"{_link('Serving', 'speed.md#serving')} {clients}: CPU milliseconds a request"
        ratio = hundredths(line["ratio_by_cpu_time"])
        yield [name, costs["bolt"], costs[peer], f"FastAPI with {PEERS[peer]}", ratio]


def _fitting() -> Rows:
    """The peers are compared on the sets that most of them were run on."""
    name = f"{_link('Fitting', 'speed.md#fitting')}: macro-F1 and CPU time"
    with suppress(NotMeasuredError):
        means = max((means for _, means in fitting_means()), key=len)
        shown = {
            side: "{macro_f1:.1f} in {fit_seconds:.1f} s".format(**means[side]) for side in means
        }
        ours = shown.pop("bolt")
        for side, theirs in shown.items():
            ratio = means[side]["fit_seconds"] / means["bolt"]["fit_seconds"]
            yield [name, ours, theirs, FITTERS[side], ratio]


@block
def headline() -> str:
    header = ["Measure", "BOLT", "Peer", "Which peer", "Times as fast"]
    untimed = [[*row, None] for row in (*_real_data(), *_benchmark())]
    return table(header, [*untimed, *_speed(), *_fitting()])
