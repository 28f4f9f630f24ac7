"""The tables of real-data.md."""

from collections.abc import Sequence

from result_tables.layout import Cell, block, dataset_name, source, table
from result_tables.records import Record, by, read

BASELINE, SEMI = "best baseline", "fit --unlabeled"


def scored(command: str, labels: str = "sample") -> dict[str, Record]:
    """One command's line for each set, and for their mean."""
    return by(read("real-data", command=command, labels=labels), "set")


def _figures(line: Record, names: Sequence[str], system: str = "bolt") -> list[Cell]:
    return [line.get(system, {}).get(name) for name in names]


@block
def classifying() -> str:
    names = ("macro-f1", "auroc", "routing", "rejected")
    rows = [["Sample", "Logistic regression", *_figures(scored("fit")["mean"], names, BASELINE)]]
    rows += [
        [labels.title(), f"`bolt {command}`", *_figures(scored(command, labels)["mean"], names)]
        for labels in ("sample", "tidy")
        for command in ("fit", SEMI)
    ]
    header = ["Labels", "Classifier", "Macro-F1", "AUROC", "Routing", "Rejected"]
    return table(header, rows, source("real-data"))


@block
def classifying_by_set() -> str:
    semi = scored(SEMI)
    rows = [
        [
            dataset_name(name),
            *(
                line[side][metric]
                for metric in ("macro-f1", "auroc")
                for side in (BASELINE, "bolt")
            ),
            semi[name]["bolt"]["auroc"],
        ]
        for name, line in scored("fit").items()
        if name != "mean"
    ]
    header = ["Set", "Macro-F1: baseline", "`fit`", "AUROC: baseline", "`fit`", f"`{SEMI}`"]
    return table(header, rows, source("real-data"))


@block
def discovering() -> str:
    names, of_tidy = ("found", "false-new", "quiet-new", "ami"), ("found", "quiet-new")
    sample, tidy = scored("discover"), scored("discover", "tidy")
    rows = [
        [dataset_name(name), *_figures(line, names), *_figures(tidy[name], of_tidy)]
        for name, line in sample.items()
    ]
    rows.append(["Mean of k-means", *_figures(sample["mean"], names, BASELINE), None, None])
    header = ["Set", "Found", "False new", "Quiet new", "AMI", "Tidy: found", "Tidy: quiet new"]
    return table(header, rows, source("real-data"))


@block
def promoting() -> str:
    rows = [
        [dataset_name(line["dataset"]), line["promoted"], line["true_labels"]]
        for line in read("promotion")
    ]
    return table(["Set", "F1 from clusters", "F1 from true labels"], rows, source("promotion"))


@block
def class_names() -> str:
    rows = [
        [dataset_name(line["dataset"]), line["cosine"], line["bolt"], line["rejected"]]
        for line in read("class-names")
    ]
    header = ["Set", "Accuracy: baseline", "`bolt fit`", "Rejected"]
    return table(header, rows, source("class-names"))


@block
def labelling() -> str:
    lines = read("labelling")
    kinds = list(by(lines, "labels"))
    scores = {(line["set"], line["labels"]): line["macro_f1"] for line in lines}
    rows = [[dataset_name(name), *(scores[name, k] for k in kinds)] for name in by(lines, "set")]
    return table(["Set", *(f"{kind} labels" for kind in kinds)], rows, source("labelling"))
