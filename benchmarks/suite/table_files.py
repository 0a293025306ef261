"""CSV files for `table`, `cluster` and `model`, and benchmark results."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from random import Random

SIZES = [8 << step for step in range(20)]


def write_lines(path: Path, header: Iterable[str], lines: Iterable[str]) -> None:
    with path.open("w") as file:
        file.write(",".join(header) + "\n")
        file.writelines(line + "\n" for line in lines)


def write_jobs(path: Path, rng: Random, rows: int) -> None:
    """A centre's accounts, with a project for every 20 jobs."""
    write_lines(
        path,
        ["job", "project", "queue", "ranks", "seconds", "share", "bytes"],
        (
            f"{row},project-{rng.randrange(rows // 20 + 1)},queue-{rng.randrange(5)},"
            f"{2 << rng.randrange(12)},{rng.expovariate(0.01):.7g},{rng.random():.5f},{rng.getrandbits(36)}"
            for row in range(rows)
        ),
    )


def write_metrics(path: Path, rng: Random, rows: int, columns: int, clusters: int) -> None:
    """Each column is one of a few factors, plus noise."""
    pool = [rng.gauss(0, 0.5) for _ in range(100_000)]

    def line(row: int) -> str:
        factors = [rng.gauss(0, 1) for _ in range(clusters)]
        noise = rng.choices(pool, k=columns)
        return f"{row}," + ",".join([f"{factors[at % clusters] + noise[at]:.6f}" for at in range(columns)])

    write_lines(path, ["id", *(f"v{column}" for column in range(columns))], map(line, range(rows)))


def write_times(path: Path, rng: Random, kernels: int, points: int) -> None:
    """Kernels that divide their work, fall out of the cache and communicate, with 2% noise."""
    grid = [(ranks, size << 20) for ranks in range(2, 258, 2) for size in range(1, 65)]
    chosen = rng.sample(grid, points) if points <= len(grid) else rng.choices(grid, k=points)
    lines = []
    for kernel in range(kernels):
        work, cache, latency = rng.lognormvariate(-12, 1), 2 ** rng.uniform(16, 21), rng.lognormvariate(-5, 1)
        for ranks, size in chosen:
            seconds = work * size / ranks * (1 + 1 / (1 + (cache * ranks / size) ** 3)) + latency * math.log(
                ranks
            )
            lines.append(f"k{kernel},{ranks},{size},{seconds * rng.gauss(1, 0.02):.6g}")
    write_lines(path, ["kernel", "ranks", "size", "time"], lines)


def write_results(path: Path, rng: Random, cases: int) -> None:
    """Two protocols for each case. The first two cases price messages for `--machine`."""
    names = ["mpi/latency/host", "mpi/bibandwidth/host"]
    names += [f"mpi/pattern{number // 4}/host/variant{number % 4}" for number in range(cases - 2)]
    entries = []
    for case in names:
        latency, bandwidth = rng.uniform(3e-7, 2e-6), rng.uniform(5e9, 2e10)
        for size in SIZES:
            seconds = (latency * (1 if size < 8192 else 3) + size / bandwidth) * rng.gauss(1, 0.01)
            entries.append(
                {
                    "name": f"{case}/{size}",
                    "run_type": "iteration",
                    "real_time": 1e9 * seconds,
                    "time_unit": "ns",
                }
                | {"case": case, "bytes": size, "seconds": seconds, "samples": 100, "verified": True}
                | {"low_seconds": 0.99 * seconds, "high_seconds": 1.01 * seconds, "status": "ok"}
                | {"bytes_per_second": size / seconds, "link": "between"}
            )
    context = {"perfloom_format": 1, "hosts": "node0000", "ranks": 2, "mpi": "Generated"}
    path.write_text(json.dumps({"context": context, "benchmarks": entries}))
