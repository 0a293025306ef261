"""Errors of `model` beside Extra-P and scikit-learn, and what `--suggest` saves.

The input is TARPS's CPU half as one CSV file with the columns kernel, ranks, size and time; docs/model.md has
the command that writes it. The peers take part if they can be imported.
"""

import argparse
import contextlib
import csv
import functools
import importlib
import importlib.util
import io
import math
import random
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean, median

from common import PERFLOOM, print_table, run

Point = tuple[int, int]
Times = dict[str, dict[Point, float]]
Intervals = dict[tuple[str, Point], tuple[float, float, float]]  # value, low, high
Tool = Callable[[Times, Times], tuple[Intervals, float]]  # also gives the seconds of the fit

FIT = ("model", "train.csv", "--params", "ranks,size", "--metric", "time", "--by", "kernel", "-o", "m.json")
MIB = 1 << 20


def read(path: Path) -> Times:
    times: Times = defaultdict(dict)
    for kernel, ranks, size, seconds in list(csv.reader(path.read_text().splitlines()))[1:]:
        times[kernel][int(ranks), int(size)] = float(seconds)
    return times


def write(name: str, times: Times) -> None:
    rows = ((kernel, *point, value) for kernel, values in times.items() for point, value in values.items())
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([("kernel", "ranks", "size", "time"), *rows])


def at(times: Times, points: Iterable[Point]) -> Times:
    chosen = list(points)
    return {kernel: {point: values[point] for point in chosen} for kernel, values in times.items()}


def perfloom(train: Times, test: Times, method: str = "auto") -> tuple[Intervals, float]:
    write("train.csv", train)
    write("test.csv", test)
    seconds = run(PERFLOOM, *FIT, "--method", method).seconds
    rows = csv.DictReader(io.StringIO(run(PERFLOOM, "predict", "m.json", "test.csv").output))
    return {
        (row["kernel"], (int(row["ranks"]), int(row["size"]))): (
            float(row["predicted"]),
            float(row["low"]),
            float(row["high"]),
        )
        for row in rows
    }, seconds


def scikit_learn(train: Times, test: Times) -> tuple[Intervals, float]:
    """A plane, a Matérn term and noise, all on logarithms."""
    module = importlib.import_module("sklearn.gaussian_process")
    kernels = module.kernels
    intervals: Intervals = {}
    seconds = 0.0

    def logs(points: Iterable[Point]) -> list[list[float]]:
        return [[math.log(ranks), math.log(size / MIB)] for ranks, size in points]

    for name, values in train.items():
        kernel = kernels.DotProduct() + 0.1 * kernels.Matern([1, 1], nu=1.5) + kernels.WhiteKernel(1e-3)
        start = time.perf_counter()
        process = module.GaussianProcessRegressor(kernel, normalize_y=True)
        process.fit(logs(values), [math.log(value) for value in values.values()])
        seconds += time.perf_counter() - start
        for point, z, spread in zip(
            test[name], *process.predict(logs(test[name]), return_std=True), strict=True
        ):
            intervals[name, point] = (math.exp(z), math.exp(z - 1.645 * spread), math.exp(z + 1.645 * spread))
    return intervals, seconds


def extra_p(train: Times, test: Times) -> tuple[Intervals, float]:
    """Its default modeller, with the negative exponents that strong scaling needs."""
    entities = {
        name: getattr(importlib.import_module(f"extrap.entities.{name.lower()}"), name)
        for name in ("Measurement", "Coordinate")
    }
    modeller = importlib.import_module(
        "extrap.modelers.multi_parameter.multi_parameter_modeler"
    ).MultiParameterModeler()
    modeller.single_parameter_modeler.allow_negative_exponents = True
    measurements = [
        [
            entities["Measurement"](entities["Coordinate"](*point), None, None, [value])
            for point, value in sorted(values.items())
        ]
        for values in train.values()
    ]
    start = time.perf_counter()
    models = modeller.model(measurements)
    seconds = time.perf_counter() - start
    return {
        (name, point): (
            float(model.hypothesis.function.evaluate([float(x) for x in point])),
            math.nan,
            math.nan,
        )
        for name, model in zip(train, models, strict=True)
        for point in test[name]
    }, seconds


def score(intervals: Intervals, test: Times) -> tuple[float, float]:
    """The median kernel's mean relative error, and the share of points within their intervals."""
    error = median(
        mean(abs(intervals[k, p][0] / t - 1) for p, t in values.items()) for k, values in test.items()
    )
    return error, mean(low <= test[k][p] <= high for (k, p), (_, low, high) in intervals.items())


def split(times: Times, count: int, rng: random.Random, most_size: int = 40 * MIB) -> tuple[Times, Times]:
    """With a limit on the size, the test takes sizes from 1.5 times that limit."""
    points = sorted(next(iter(times.values())))
    rng.shuffle(points)
    train = [point for point in points if point[1] <= most_size][:count]
    larger = [point for point in points if point[1] > 1.5 * most_size]
    return at(times, train), at(times, (larger or points[count:])[:400])


def more_ranks(times: Times, count: int, rng: random.Random) -> tuple[Times, Times]:
    points = rng.sample(sorted(next(iter(times.values()))), 1000)
    train = [point for point in points if point[0] <= 80][:count]
    return at(times, train), at(times, [point for point in points if point[0] > 80][:400])


def laws(count: int, rng: random.Random) -> tuple[Times, Times]:
    """Textbook costs with 2% noise on a 5 x 5 grid, tested at up to 8 times the ranks."""
    train: Times = {}
    test: Times = {}
    for index in range(count):
        a, b = rng.choice([(-1, 0), (0, 1), (0.5, 0), (1, 0), (1, 1), (0, 0)])
        c, d = rng.choice([(1, 0), (1, 1), (1.5, 0), (2, 0)])
        constant = rng.uniform(0, 0.5)
        truth = {
            (p, n): constant + (p / 16) ** a * math.log(p, 16) ** b * (n / 4000) ** c * math.log(n, 4000) ** d
            for p in (4, 8, 16, 32, 64, 256, 512)
            for n in (1000, 2000, 4000, 8000, 16000, 32000, 64000)
        }
        train[f"law{index}"] = {
            (p, n): t * rng.gauss(1, 0.02) for (p, n), t in truth.items() if p <= 64 and n <= 16000
        }
        test[f"law{index}"] = {(p, n): t for (p, n), t in truth.items() if p > 64 and n > 16000}
    return train, test


def cell(tool: Tool, splits: Sequence[tuple[Times, Times]]) -> str:
    scores = [score(tool(train, test)[0], test) for train, test in splits]
    error, covered = map(mean, zip(*scores, strict=True))
    return f"{error:.1%}, {covered:.0%}" if covered else f"{error:.1%}"


def compare(times: Times, tools: dict[str, Tool], draws: int) -> None:
    rng = random.Random(1)
    cases: dict[str, Callable[[], tuple[Times, Times]]] = {
        "32 runs (1%)": lambda: split(times, 32, rng),
        "160 runs (5%)": lambda: split(times, 160, rng),
        "Sizes up to twice those of 320 runs": lambda: split(times, 320, rng, 20 * MIB),
        "Known formulas at 8 times the ranks": lambda: laws(len(times), rng),
        "Ranks up to twice those of 160 runs": lambda: more_ranks(times, 160, rng),
    }
    drawn = {name: [case() for _ in range(draws)] for name, case in cases.items()}
    print_table(
        ["Error, coverage", *tools],
        ([name, *(cell(tool, splits) for tool in tools.values())] for name, splits in drawn.items()),
    )


def savings(times: Times, draws: int) -> None:
    """Both ways start from the same 16 random runs, whose cost counts."""
    points = sorted(next(iter(times.values())))
    hours = {point: point[0] * sum(values[point] for values in times.values()) / 3600 for point in points}
    grid = ("--grid", "ranks=2:160:2", "--grid", "size=1M:40M:1M")
    results: dict[tuple[str, int], list[tuple[float, float]]] = defaultdict(list)
    for draw in range(draws):
        order = random.Random(draw).sample(points, len(points))
        test = at(times, order[-400:])
        chosen = order[:16]
        for count in (32, 48, 64, 96):
            write("train.csv", at(times, chosen))
            rows = csv.DictReader(
                io.StringIO(run(PERFLOOM, *FIT, "--suggest", str(count - len(chosen)), *grid).output)
            )
            chosen += [(int(row["ranks"]), int(row["size"])) for row in rows]
            for way, runs in (("suggested", chosen), ("random", order[:count])):
                unseen = at(test, set(order[-400:]) - set(chosen))
                error = score(perfloom(at(times, runs), unseen)[0], unseen)[0]
                results[way, count].append((sum(hours[point] for point in runs), error))
    print_table(
        ["Runs", "Core-hours", "Error"],
        (
            [
                f"{count} {way}",
                f"{mean(cost for cost, _ in pairs):.1f}",
                f"{mean(error for _, error in pairs):.2%}",
            ]
            for (way, count), pairs in sorted(results.items())
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("part", choices=("accuracy", "methods", "peers", "suggest"))
    parser.add_argument("--every", type=int, default=1, help="take every Nth kernel")
    parser.add_argument("--draws", type=int, default=3, help="random samples to average over")
    options = parser.parse_args()
    times = read(options.csv)
    times = {kernel: times[kernel] for kernel in sorted(times)[:: options.every]}
    tools: dict[str, Tool] = {"Perfloom": perfloom}
    if options.part == "methods":
        tools = {
            name: functools.partial(perfloom, method=name) for name in ("gp", "pmnf", "poly", "hyppo", "knn")
        }
    for name, module, tool in (("scikit-learn", "sklearn", scikit_learn), ("Extra-P", "extrap", extra_p)):
        if options.part == "peers" and importlib.util.find_spec(module):
            tools[name] = tool
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        if options.part == "suggest":
            savings(times, options.draws)
        else:
            compare(times, tools, options.draws)


if __name__ == "__main__":
    main()
