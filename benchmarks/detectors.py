"""Times the paper's eight detectors against one, from an empty cache. Prints one JSON line."""

import argparse
import os
from importlib import import_module
from tempfile import TemporaryDirectory
from time import perf_counter

from measuring import emit

from bolt_core import load_dataset, run
from bolt_core.benchmark.machine import versions
from bolt_core.building import method_spec
from bolt_llm.openset.options import DEFAULT_MODEL

EIGHT = ["msp", "openmax", "tempscale", "energy", "logitnorm", "entropy", "klmatching", "maxlogit"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default=DEFAULT_MODEL)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--dataset", default="mcid")
    parser.add_argument("--epochs", type=int, default=5)
    given = parser.parse_args()

    dataset = load_dataset(given.dataset)
    specs = [method_spec(f"llm-{name}") for name in EIGHT]
    # Imports would otherwise count towards the first detector, and flatter the ratio.
    import_module("peft")
    for spec in specs:
        spec.load()

    settings = {"epochs": given.epochs, "encoder.device": given.device}
    seconds = {}
    with TemporaryDirectory() as cache:
        os.environ["BOLT_CACHE"] = cache
        for spec in specs:
            started = perf_counter()
            run(dataset, spec, encoder=given.encoder, settings=settings)
            seconds[spec.name] = round(perf_counter() - started, 2)
    report = {
        "encoder": given.encoder,
        "dataset": given.dataset,
        "epochs": given.epochs,
        "seconds": seconds,
        "eight_over_one": round(sum(seconds.values()) / seconds[specs[0].name], 3),
    }
    emit(**report, versions=versions())


if __name__ == "__main__":
    main()
