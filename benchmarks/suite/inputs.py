"""The shapes of input. Each grows along one axis, so that a cost that outgrows the job shows."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from common import PERFLOOM, run

from suite.caliper_files import write_by_rank, write_study
from suite.mpi_runs import Application, write_profiles
from suite.table_files import write_jobs, write_metrics, write_results, write_times

SIZES = ("small", "usual", "large")


@dataclass(frozen=True)
class Shape:
    file: str
    noun: str
    counts: tuple[int, ...]  # for each of SIZES
    write: Callable[[Path, Random, int], object] | None  # None for TARPS, which is given
    power: int = 1  # the job grows with this power of the count

    @property
    def growth(self) -> float:
        return float((self.counts[2] / self.counts[1]) ** self.power)

    def __str__(self) -> str:
        return " / ".join(f"{count:,}" if count else "\N{EN DASH}" for count in self.counts) + " " + self.noun


@dataclass
class Inputs:
    folder: Path
    seed: int
    tarps: Path | None

    def path(self, shape: Shape, size: str) -> Path | None:
        """Writes it, unless an earlier run has."""
        if shape.write is None:
            half = {"usual": "lassen_data_cpu", "large": "lassen_data_gpu"}.get(size)
            return self.tarps / half if self.tarps and half else None
        count = shape.counts[SIZES.index(size)]
        home = self.folder / f"{self.seed}-{count}-{shape.file}"
        if not home.exists():
            partial = self.folder / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            shape.write(partial / shape.file, Random(f"{self.seed} {shape.file}"), count)
            partial.rename(home)
        return home / shape.file


def write_ipm_log(path: Path, rng: Random, ranks: int) -> None:
    Application(rng, ranks, peers=20).write(path.with_suffix(".perfloom"))
    run(PERFLOOM, "report", path.with_suffix(".perfloom"), "-o", path)


def write_model(path: Path, rng: Random, kernels: int, points: int) -> None:
    write_times(path.with_suffix(".csv"), rng, kernels, points)
    columns = ("--params", "ranks,size", "--metric", "time", "--by", "kernel")
    run(PERFLOOM, "model", path.with_suffix(".csv"), *columns, "-o", path)


def profile(
    name: str, noun: str, counts: tuple[int, ...], size: Callable[[int], dict[str, int]], power: int = 1
) -> Shape:
    return Shape(
        f"{name}.perfloom", noun, counts, lambda path, rng, n: Application(rng, **size(n)).write(path), power
    )


def study(name: str, noun: str, counts: tuple[int, ...], **fixed: int) -> Shape:
    return Shape(name, noun, counts, lambda path, rng, n: write_study(path, rng, **fixed, **{name: n}))


RANKS = profile("ranks", "ranks of 20 peers", (32, 1600, 16_000), lambda n: {"ranks": n, "peers": 20})
PAIRS = profile(
    "pairs", "ranks, all with all", (16, 160, 506), lambda n: {"ranks": n, "peers": n - 1}, power=2
)
SITES = profile(
    "sites", "call sites, 16 ranks", (30, 3000, 30_000), lambda n: {"ranks": 16, "phases": n // 3}
)
NESTED = profile("nested", "regions, 32 ranks", (10, 400, 4000), lambda n: {"ranks": 32, "regions": n})
SPLITS = profile("splits", "splits of 64 ranks", (4, 400, 4000), lambda n: {"ranks": 64, "splits": n})
IPM_LOG = Shape("ipm.xml", "ranks of 20 peers", (32, 400, 4000), write_ipm_log)
PROFILES = Shape("profiles", "MPI profiles", (6, 300, 3000), write_profiles)

RUNS = study("runs", "runs of 40 regions", (36, 1600, 16_000), regions=40)
REGIONS = study("regions", "regions, 16 runs", (20, 2000, 20_000), runs=16)
METRICS = study("metrics", "metrics, 64 runs", (5, 200, 2000), runs=64, regions=20)
KEYS = study("keys", "metadata keys, 256 runs", (10, 200, 2000), runs=256, regions=5)
RECORDS = Shape(
    "ranks.cali",
    "ranks of 50 regions",
    (8, 1000, 10_000),
    lambda path, rng, n: write_by_rank(path, rng, n, 50),
)
TARPS = Shape("tarps", "files of TARPS", (0, 3200, 55_088), None)

RESULTS = Shape("results.json", "cases of 20 sizes", (6, 200, 2000), write_results)
MACHINE = Shape("machine.json", "cases", (2, 2, 2), write_results)

JOBS = Shape("jobs.csv", "rows", (100, 100_000, 1_000_000), write_jobs)
COLUMNS = Shape(
    "columns.csv",
    "columns, 100 rows",
    (10, 2000, 20_000),
    lambda path, rng, n: write_metrics(path, rng, 100, n, 5),
)
TALL = Shape(
    "tall.csv",
    "rows of 100 metrics",
    (100, 10_000, 100_000),
    lambda path, rng, n: write_metrics(path, rng, n, 100, 8),
)
# Every pair of metrics is correlated.
WIDE = Shape(
    "wide.csv",
    "metrics, 200 rows",
    (20, 316, 1000),
    lambda path, rng, n: write_metrics(path, rng, 200, n, 10),
    2,
)
NOISE = Shape(
    "noise.csv",
    "unrelated metrics, 500 rows",
    (20, 316, 1000),
    lambda path, rng, n: write_metrics(path, rng, 500, n, n),
    2,
)

KERNELS = Shape(
    "kernels.csv", "kernels, 32 points", (1, 20, 200), lambda path, rng, n: write_times(path, rng, n, 32)
)
SAMPLES = Shape(
    "samples.csv", "points, 4 kernels", (20, 160, 1600), lambda path, rng, n: write_times(path, rng, 4, n)
)
MODEL = Shape("model.json", "kernels", (4, 4, 4), lambda path, rng, n: write_model(path, rng, n, 100))
MODELS = Shape("models.json", "kernels", (4, 30, 300), lambda path, rng, n: write_model(path, rng, n, 32))
POINTS = Shape(
    "points.csv", "points", (12, 10_000, 100_000), lambda path, rng, n: write_times(path, rng, 4, n // 4)
)
