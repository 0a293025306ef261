"""Times every feature, as a command and in Python, on generated small, usual and large inputs."""

import argparse
import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from common import BUILD, print_table
from suite import timing
from suite.features import FEATURES, Feature
from suite.inputs import SIZES, Inputs, Shape
from suite.peers import CAT, Peers, remark_on
from suite.results import HEADER, Result

# A measurement is not repeated once it has taken this long in all.
ENOUGH_SECONDS = 0.3
WAYS = ("command", "python", "peers")


def parse_options() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="of the inputs")
    add("--filter", default="", metavar="REGEX", help="only the rows whose 'FEATURE: INPUT' matches")
    add("--sizes", nargs="+", choices=SIZES, default=SIZES)
    add("--ways", nargs="*", choices=WAYS, default=WAYS, help="none only writes the inputs")
    add(
        "--rounds",
        type=int,
        default=5,
        help=f"take the best of this many, or of what fits {ENOUGH_SECONDS} s",
    )
    add("--cpu-time", action="store_true", help="in place of wall time, for a busy machine")
    add("--inputs", type=absolute, metavar="FOLDER", help="keep the inputs here for the next run")
    add("--tarps", type=absolute, metavar="FOLDER", help="the one with lassen_data_cpu and lassen_data_gpu")
    add("--peer-python", type=absolute, action="append", default=[], help="one that has a peer; may repeat")
    add("--cali-query", type=absolute, metavar="PROGRAM")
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


def best_of(rounds: int, measure: Callable[[], timing.Cost], fewest: int = 1) -> timing.Cost:
    costs = [measure()]
    while len(costs) < rounds and (
        len(costs) < fewest or sum(cost.seconds for cost in costs) < ENOUGH_SECONDS
    ):
        costs.append(measure())
    return min(costs)


def measure(result: Result, size: str, job: timing.Job, options: argparse.Namespace) -> None:
    feature = result.feature
    best = partial(best_of, options.rounds)
    peers = Peers(options.peer_python, options.cali_query)
    theirs = {
        peer: best(partial(peers.measure, peer, job.paths[0]), 2 if peer is CAT else 1)
        for peer in feature.peers
        if "peers" in options.ways and size in peer.sizes and peers.has(peer)
    }
    if "command" in options.ways:
        # The first round may have to bring the input into the page cache.
        result.command[size] = best(partial(timing.of_command, job.words(), options.cpu_time), 2)
        if feature.in_browser:
            result.command[size] = timing.of_page(Path("out.html"))
    if "python" in options.ways and feature.is_in_python:
        result.python[size] = best(partial(timing.of_python, job, options.cpu_time))
    for peer, cost in theirs.items():
        result.add_peer(peer, size, cost, remark_on(peer, job.paths[0]))


def rows(inputs: Inputs, options: argparse.Namespace) -> Iterator[list[str]]:
    for feature in FEATURES:
        if not re.search(options.filter, feature.name):
            continue
        result = Result(feature)
        jobs = {size: job for size in options.sizes if (job := job_for(feature, size, inputs))}
        for size, job in jobs.items():
            measure(result, size, job, options)
        if jobs:
            yield result.cells()


def main() -> None:
    options = parse_options()
    # The variable is for the server from which Python's calls are forked.
    sys.path.append(str(BUILD / "python"))
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path[:1] + sys.path[-1:])
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        inputs = Inputs(options.inputs or Path(scratch, "inputs"), options.seed, options.tarps)
        print_table(HEADER, rows(inputs, options))


if __name__ == "__main__":
    main()
