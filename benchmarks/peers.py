"""`discover` beside BERTopic, and `fit` beside AutoIntent and SetFit.

bertopic  PEER_PYTHON names the Python of an environment with `pip install bertopic`.
fitting   takes labelled files that lie beside their scorer, `score.py`, which splits them. It adds
          to --out what that file lacks. AUTOINTENT_PYTHON and SETFIT_PYTHON name the Pythons of
          environments with `autointent[sentence-transformers]` and `setfit`. Set OMP_NUM_THREADS=1.
"""

import argparse
import json
import os
import runpy
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np
from measuring import INTENT_SETS, as_table, distinct_pairs, emit, timed
from sklearn.metrics import adjusted_rand_score

from bolt_core import create_encoder, load_dataset
from bolt_core.benchmark.machine import versions
from bolt_workflow import discover, fit

WARM_UP_ROWS = 4200  # UMAP switches to the neighbour search that it has to compile at 4,096.
#: Each side of `fitting`, as a library and its options. A step of SetFit's takes 16 pairs.
SIDES = {
    "bolt": ("bolt", {}),
    "autointent": ("autointent", {}),
    "setfit-head": ("setfit", {"steps": 0}),
    "setfit": ("setfit", {"steps": 400}),
}
DRAW = 0

Ask = Callable[..., dict[str, Any]]


@contextmanager
def peer(variable: str = "PEER_PYTHON") -> Iterator[Ask]:
    line = [os.environ[variable], Path(__file__).with_name("peer_runner.py")]
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def ask(**job: object) -> dict[str, Any]:
            print(json.dumps(job), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def bertopic() -> None:
    """Both get each set's distinct training texts, already embedded. Unassigned is one group."""
    encoder = create_encoder("minilm")
    with peer() as ask, TemporaryDirectory() as scratch:

        def theirs(texts: list[str]) -> dict[str, Any]:
            np.save(f"{scratch}/vectors.npy", encoder.encode(texts))
            return ask(peer="bertopic", texts=texts, vectors=f"{scratch}/vectors.npy")

        theirs(list(load_dataset("stackoverflow").test.texts[:WARM_UP_ROWS]))
        for name in INTENT_SETS:
            table = as_table(distinct_pairs(load_dataset(name).train))
            answer = theirs(table["text"])
            found, seconds = timed(discover, table["text"], encoder=encoder)
            emit(
                part="bertopic",
                dataset=name,
                ari=round(100 * adjusted_rand_score(table["label"], found.cluster), 1),
                their_ari=round(100 * adjusted_rand_score(table["label"], answer["answers"]), 1),
                seconds=seconds,
                their_seconds=round(answer["seconds"], 2),
            )


def bolt(model: str, revision: str, text: list[str], label: list[str], test: list[str]) -> dict:
    """`fit` with its defaults, which also calibrates, and refits to estimate how it will do."""
    started = process_time()
    classifier = fit(text, label, encoder=model, settings={"encoder.revision": revision})
    fitted = process_time()
    columns = classifier.columns(test)
    return {
        "fit_seconds": fitted - started,
        "predict_seconds": process_time() - fitted,
        "nearest": columns["nearest"],
        "score": columns["score"],
        "setup": {"method": classifier.model.spec.name},
        "versions": versions(),
    }


def fitting(files: list[Path], sides: list[str], out: Path) -> None:
    """Every side loads the same encoder and encodes every text, with an empty embedding cache."""
    out.touch()
    done = {(row["set"], row["side"]) for row in map(json.loads, out.read_text().splitlines())}
    with ExitStack() as stack, out.open("a") as file:
        os.environ["BOLT_CACHE"] = stack.enter_context(TemporaryDirectory())

        @cache
        def started(library: str) -> Ask:
            if library == "bolt":
                return bolt
            return partial(stack.enter_context(peer(f"{library.upper()}_PYTHON")), peer=library)

        @cache
        def warmed_up(side: str, model: str) -> Ask:
            """A first small job pays for imports, downloads and building our encoder's graph."""
            library, options = SIDES[side]
            revision = create_encoder(model).source.revision
            ask = partial(started(library), model=model, revision=revision)
            rows = as_table(distinct_pairs(load_dataset("demo").train))
            few = {"text": rows["text"][:50], "label": ["one", "other"] * 25}
            ask(**few, test=rows["text"][50:60], **dict.fromkeys(options, 0))
            return partial(ask, **options)

        for path, side in product(files, sides):
            if (path.stem, side) in done:
                continue
            scorer = runpy.run_path(str(path.with_name("score.py")))
            labelled, _, test, _ = scorer["split"](path, DRAW)
            model = scorer["OTHER" if path.stem.endswith(scorer["NOT_ENGLISH"]) else "ENGLISH"]
            answer = warmed_up(side, model)(**labelled.to_dict("list"), test=list(test.text))
            nearest, score = answer.pop("nearest"), np.array(answer.pop("score"))
            figures = scorer["classifying"](test, set(labelled.label), nearest, score, -score)
            with redirect_stdout(file):
                emit(
                    set=path.stem,
                    side=side,
                    draw=DRAW,
                    encoder=model,
                    labelled=len(labelled),
                    tested=len(test),
                    macro_f1=round(100 * figures["macro-f1"], 1),
                    auroc=round(100 * figures["auroc"], 1),
                    fit_seconds=round(answer.pop("fit_seconds"), 2),
                    predict_seconds=round(answer.pop("predict_seconds"), 2),
                    **answer,
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parts = parser.add_subparsers(required=True)
    parts.add_parser("bertopic").set_defaults(part=bertopic)
    options = parts.add_parser("fitting")
    options.set_defaults(part=fitting)
    options.add_argument("files", nargs="+", type=Path)
    options.add_argument("--sides", nargs="+", choices=SIDES, default=list(SIDES))
    options.add_argument("--out", type=Path, required=True)
    asked = vars(parser.parse_args())
    asked.pop("part")(**asked)
