"""Times every feature, as a command and in Python, on generated small, usual and large inputs."""

import argparse
import contextlib
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import print_table
from suite import timing
from suite.features import FEATURES, Feature
from suite.inputs import SIZES, Inputs, Shape
from suite.results import HEADER, Result

# A measurement is not repeated once it has taken this long in all.
ENOUGH_SECONDS = 0.5


def parse_options() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="of the inputs")
    add("--filter", default="", metavar="REGEX", help="only the rows whose 'FEATURE: INPUT' matches")
    add("--sizes", nargs="+", choices=SIZES, default=SIZES)
    add("--ways", nargs="*", choices=("command", "python"), default=("command", "python"))
    add("--rounds", type=int, default=5, help=f"take the best of this many, or of what fits {ENOUGH_SECONDS} s")
    add("--cpu-time", action="store_true", help="in place of wall time, for a busy machine")
    add("--inputs", type=absolute, metavar="FOLDER", help="keep the inputs here for the next run")
    add("--tarps", type=absolute, metavar="FOLDER", help="the one with lassen_data_cpu and lassen_data_gpu")
    return parser.parse_args()


def job_for(feature: Feature, size: str, inputs: Inputs) -> timing.Job | None:
    """None if the feature has no input of that size."""
    paths = [path for shape in feature.shapes if (path := inputs.path(shape, size))]
    if len(paths) < len(feature.shapes) or (not paths and size != "small"):
        return None
    options = {
        name: str(inputs.path(value, size)) if isinstance(value, Shape) else value
        for name, value in feature.options.items()
    }
    return timing.Job(feature.command, paths, options, feature.output)


def best_of(rounds: int, measure: Callable[[], timing.Cost]) -> timing.Cost:
    costs = [measure()]
    while len(costs) < rounds and sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
        costs.append(measure())
    return min(costs)


def measure(result: Result, size: str, job: timing.Job, options: argparse.Namespace) -> None:
    if "command" in options.ways:
        result.command[size] = best_of(options.rounds, lambda: timing.of_command(job.words(), options.cpu_time))
        if result.feature.in_browser:
            result.command[size] = timing.of_page(Path("out.html"))


def main() -> None:
    options = parse_options()
    results = []
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        inputs = Inputs(options.inputs or Path(scratch, "inputs"), options.seed, options.tarps)
        for feature in FEATURES:
            if not re.search(options.filter, feature.name):
                continue
            print(feature.name, file=sys.stderr)
            jobs = {size: job for size in options.sizes if (job := job_for(feature, size, inputs))}
            if jobs:
                results.append(Result(feature))
            for size, job in jobs.items():
                measure(results[-1], size, job, options)
    print_table(HEADER, (result.cells() for result in results))


if __name__ == "__main__":
    main()
