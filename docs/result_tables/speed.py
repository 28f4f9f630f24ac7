"""The tables of speed.md."""

from collections.abc import Iterator
from statistics import mean

from bolt_report.table import Figure
from result_tables.layout import (
    REAL_SETS,
    Cell,
    block,
    count,
    dataset_name,
    hundredths,
    machine,
    machines,
    source,
    table,
)
from result_tables.records import Record, by, read, runs, where

PEERS = {"openvino": "OpenVINO", "onnxruntime": "ONNX Runtime"}
_ENGINES = {"bolt": "BOLT", **PEERS}
FITTERS = {
    "bolt": "`bolt fit`",
    "autointent": "AutoIntent",
    "setfit": "SetFit",
    "setfit-head": "SetFit, head only",
}
_LEARNERS = {
    "teacher": "Teacher",
    "student": "Student",
    "fasttext": "fastText",
    "model2vec": "model2vec",
}


def fitting_means() -> Iterator[tuple[list[str], dict[str, Record]]]:
    """Lists of sets, longest first, each with the means of the sides that were run on all of it."""
    lines = read("fitting-peers")
    sides = {side: by(own, "set") for side in FITTERS if (own := where(lines, side=side))}
    shared = {tuple(sorted(own.keys() & sides["bolt"].keys())) for own in sides.values()}
    keys = ("labelled", "macro_f1", "auroc", "fit_seconds")
    for names in sorted(shared, key=lambda names: (-len(names), names)):
        means = {
            side: {key: mean(own[name][key] for name in names) for key in keys}
            for side, own in sides.items()
            if own.keys() >= set(names)
        }
        if len(means) > 1:
            yield list(names), means


@block
def fitting() -> str:
    rows = [
        [
            "All" if set(names) == set(REAL_SETS) else ", ".join(map(dataset_name, names)),
            count(figures["labelled"]),
            FITTERS[side],
            *(figures[key] for key in ("macro_f1", "auroc", "fit_seconds")),
        ]
        for names, means in fitting_means()
        for side, figures in means.items()
    ]
    header = ["Sets", "Rows", "Tool", "Macro-F1", "AUROC", "CPU seconds"]
    return table(header, rows, source("fitting-peers"), machines(read("fitting-peers")))


@block
def encoding() -> str:
    lines = by(read("encoding", part="speed"), "texts")
    rows: list[list[Cell]] = [
        [
            name,
            *(count(line[engine]["texts_a_second"]) for line in lines.values()),
            *(Figure(line[engine]["cosine_to_fp32"], format=".3f") for line in lines.values()),
        ]
        for engine, name in _ENGINES.items()
    ]
    ratios = [hundredths(line["ratio"]) for line in lines.values()]
    rows.append(["BOLT over the fastest peer", *ratios, *[""] * len(lines)])
    header = ["Engine", *(f"{kind.title()} texts a second" for kind in lines)]
    header += [f"Cosine, {kind}" for kind in lines]
    return table(header, rows, source("encoding"), machines(lines.values()))


@block
def serving() -> str:
    lines = by(read("serving", part="speed"), "clients")
    rows = [
        [
            count(clients),
            *(line[engine]["cpu_ms_a_request"] for engine in _ENGINES),
            hundredths(line["ratio_by_cpu_time"]),
        ]
        for clients, line in lines.items()
    ]
    header = ["Clients", *_ENGINES.values(), "BOLT's speed over the fastest peer's"]
    return table(header, rows, source("serving"), machines(lines.values()))


@block
def exporting() -> str:
    lines = read("exporting")
    rows = [
        [
            dataset_name(line["dataset"]),
            count(line["classes"]),
            count(line["folder_megabytes"]),
            line["cpu_seconds"],
            count(line["megabytes"]),
        ]
        for line in lines
    ]
    header = ["Dataset", "Classes", "Folder, MB", "CPU seconds to start", "Memory, MB"]
    return table(header, rows, source("exporting"), machines(lines))


@block
def student_speed() -> str:
    lines = read("student-speed")
    (peer,) = where(lines, part="onnxruntime")
    rows = [["ONNX Runtime, encoding alone", count(peer["texts_a_cpu_second"]), None, None]]
    rows += [
        [
            f"A student, on {line['rows']:,} rows",
            count(line["texts_a_cpu_second"]),
            line["ratio"],
            count(line["megabytes"]),
        ]
        for line in where(lines, part="predict")
    ]
    header = ["Model", "Texts a CPU second", "Ratio", "Memory, MB"]
    return table(header, rows, source("student-speed"), machines(lines))


@block
def student_quality() -> str:
    files = ("student-intents", "student-real")

    def means(model: str) -> Iterator[Cell]:
        for lines in (read(name, model=model) for name in files):
            for metric in ("macro_f1", "auroc"):
                yield mean(line[metric] for line in lines) if lines else None

    rows = [[name, *means(model)] for model, name in _LEARNERS.items()]
    header = ["Model", "Intent sets: macro-F1", "AUROC", "Real sets: macro-F1", "AUROC"]
    return table(header, rows, source(*files))


@block
def commands() -> str:
    """`fit` is left to the table beside its peers, so that its time is given once."""
    lines = [line for line in read("interfaces") if line["command"] != "fit"]
    sizes = sorted({line["rows"] for line in lines} - {None})
    rows = []
    for command in by(lines, "command"):
        own = by(where(lines, command=command), "rows")
        # A command that reads no rows is shown with the smallest input.
        small, large = own.get(sizes[0]) or own[None], own.get(sizes[-1], {})
        times = [line.get(key) for line in (small, large) for key in ("seconds", "python")]
        rows.append([f"`{command}`", *times])
    header = ["Command", f"{sizes[0]:,} rows", "In Python", f"{sizes[-1]:,} rows", "In Python"]
    return table(header, rows, source("interfaces"), machines(lines))


@block
def large_inputs() -> str:
    (found,), (asked,) = read("discovery-million"), read("labelling-speed")

    def row(work: str, seconds: Cell, line: Record) -> list[Cell]:
        return [work, seconds, line["megabytes"] / 1000, machine(line)]

    rows = [
        row(f"`discover` on {found['rows']:,} rows", count(found["seconds"]), found),
        row(f"`label` opens {asked['messages']:,} rows", count(asked["start_up_seconds"]), asked),
        row("`label` asks its next question", hundredths(asked["median_seconds"]), asked),
    ]
    header = ["Work", "Seconds", "Memory, GB", "Hardware"]
    return table(header, rows, source("discovery-million", "labelling-speed"))


@block
def training() -> str:
    files = ("training-speed", "discovery-steps", "biencoder-speed")
    loops, steps, (pairs,) = map(read, files)
    names = {"adb": "A run of `adb`", "full": "Tuning every layer"}
    timed = [(names[line["part"]], line, line["seconds"]) for line in loops]
    timed += [(f"A step of `{line['part']}`", line, line["step_seconds"]) for line in steps]
    if pairs["time_share"]:
        both = {"bolt": pairs["ours"][-1]["seconds"], "plain": pairs["their_seconds"]}
        timed.append(("A bi-encoder", pairs, both))
    rows = [
        [
            work,
            f"`{line['encoder']}`",
            *(hundredths(seconds[side]) for side in ("bolt", "plain")),
            seconds["plain"] / seconds["bolt"],
        ]
        for work, line, seconds in timed
    ]
    header = ["Work", "Encoder", "BOLT, seconds", "Baseline, seconds", "Ratio"]
    return table(header, rows, source(*files), machines(line for _, line, _ in timed))


@block
def detectors() -> str:
    """The first detector trains the model, and so takes longest. The others find it cached."""
    lines = read("detector-cost")
    timed = [("llm", line["dataset"], list(line["seconds"].values())) for line in lines]
    trained = [run for run in runs("biencoder-runs") if run["method"].startswith("biencoder-")]
    timed += [
        ("biencoder", name, [run["seconds"] for run in where(trained, dataset=name)])
        for name in by(trained, "dataset")
    ]
    rows = [
        [f"`{family}-*`", dataset_name(name), count(max(seconds)), count(sum(seconds))]
        for family, name, seconds in timed
    ]
    header = ["Detectors", "Dataset", "One, seconds", "All eight, seconds"]
    return table(header, rows, source("detector-cost", "biencoder-runs"), machines(lines + trained))
