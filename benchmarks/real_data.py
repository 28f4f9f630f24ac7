"""Updates results/real-data.jsonl from what the real sets' scorer printed, read on standard input.

The scorer is kept with the sets, outside this repository. It prints a table with a row for each
set and system, and then a JSON line with the means of `bolt` and of the best baseline.
Figures that it did not print, such as the baselines', stay as they are.
"""

import argparse
import json
import sys
from io import StringIO
from pathlib import Path

import pandas as pd

FILE = Path(__file__).parents[1] / "results/real-data.jsonl"
OF_FIT = ("macro-f1", "auroc", "routing", "rejected")
OF_DISCOVER = ("found", "false-new", "quiet-new", "ami")

Systems = dict[str, dict[str, float]]


def by_set(printed: str) -> dict[str, Systems]:
    """Each set's figures in the form of the scorer's last line, which becomes the set `mean`."""
    header, _, *rows, means = printed.rstrip().splitlines()
    table = pd.read_fwf(StringIO("\n".join([header, *rows])))
    names, systems, figures = table.iloc[:, 0].ffill(), table.iloc[:, 1], table.iloc[:, 2:]
    is_ours = systems == "bolt"
    return {
        name: {
            system: figures[(names == name) & is_its].max().dropna().to_dict()
            for system, is_its in (("bolt", is_ours), ("best baseline", ~is_ours))
        }
        for name in names.unique()
    } | {"mean": json.loads(means)}


def update(file: Path, printed: str, traffic: bool, curated: bool) -> None:
    stored = map(json.loads, file.read_text("utf-8").splitlines())
    lines = {(line["command"], line["labels"], line["set"]): line for line in stored}
    commands = {"fit --unlabeled" if traffic else "fit": OF_FIT, "discover": OF_DISCOVER}
    for command, columns in commands.items():
        for name, systems in by_set(printed).items():
            about = {"command": command, "labels": "tidy" if curated else "sample", "set": name}
            own = {
                system: {column: figures[column] for column in columns if column in figures}
                for system, figures in systems.items()
            }
            if own["bolt"]:
                line = lines.setdefault(tuple(about.values()), about)
                line |= {system: figures for system, figures in own.items() if figures}
    file.write_text("".join(json.dumps(line) + "\n" for line in lines.values()), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--traffic", "--curated"):
        parser.add_argument(option, action="store_true", help="the scorer had this option")
    update(FILE, sys.stdin.read(), **vars(parser.parse_args()))
