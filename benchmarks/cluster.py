"""Times `perfloom cluster` from a CSV file to its JSON. With --peer, also fast-varclushi."""

import argparse
import json
import os
import random
import tempfile
import time
from pathlib import Path

from common import PERFLOOM, print_table, run

# Rows, columns, planted clusters, options, and whether the peer runs.
CASES = [
    (2000, 200, 10, "-k 10", True),
    (2000, 200, 10, "--resamples 20", False),
    (200, 50, 5, "--resamples 20", False),
    (100_000, 100, 8, "-k 8", True),
    (100_000, 100, 8, "--resamples 20", False),
    (50, 2000, 20, "-k 20", False),
    (50, 2000, 1, "-k 1", False),
]
# Reads and clusters, without Python's start and its imports.
PEER = """
import sys, time, pandas, varclushi
start = time.perf_counter()
varclushi.VarClusHi(pandas.read_csv(sys.argv[1], index_col=0), maxclus=int(sys.argv[2]), n_jobs=-1).varclus()
print(time.perf_counter() - start)
"""


def write_table(path: Path, rows: int, columns: int, clusters: int) -> None:
    """Each column is one of a few factors, plus noise."""
    generator = random.Random(1)
    pool = [generator.gauss(0, 0.5) for _ in range(100_000)]
    with path.open("w") as file:
        print("id", *(f"v{column}" for column in range(columns)), sep=",", file=file)
        for row in range(rows):
            factors = [generator.gauss(0, 1) for _ in range(clusters)]
            noise = generator.choices(pool, k=columns)
            cells = ",".join([f"{factors[at % clusters] + noise[at]:.6f}" for at in range(columns)])
            file.write(f"{row},{cells}\n")


def measure(*words: str) -> tuple[float, int]:
    """Seconds, and peak memory in KiB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(PERFLOOM, ["perfloom", *words], os.environ), 0)
    if status != 0:
        raise SystemExit(f"perfloom {' '.join(words)} failed")
    return time.perf_counter() - start, usage.ru_maxrss


def peer_time(python: str, path: Path, clusters: int) -> str:
    return f"{float(run(python, '-c', PEER, path, str(clusters)).output):.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON", help="one that has fast-varclushi")
    parser.add_argument("--folder", type=Path, help="keeps the tables for the next run")
    arguments = parser.parse_args()
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.json")
        for rows, columns, clusters, options, has_peer in CASES:
            path = Path(arguments.folder or scratch, f"{rows}x{columns}-{clusters}.csv")
            if not path.exists():
                write_table(path, rows, columns, clusters)
            words = ("cluster", str(path), *options.split(), "-o", str(result))
            seconds, memory = min(measure(*words) for _ in range(3))
            if json.loads(result.read_text())["k"] != clusters:
                raise SystemExit(f"{path.name}: the planted clusters were missed")
            peer = peer_time(arguments.peer, path, clusters) if arguments.peer and has_peer else ""
            size = f"{rows:,} \N{MULTIPLICATION SIGN} {columns:,}"
            lines.append((size, f"`{options}`", f"{seconds:.3f} s", f"{memory // 1024} MiB", peer))
    print_table(
        ("Rows \N{MULTIPLICATION SIGN} metrics", "Options", "Time", "Peak memory", "fast-varclushi"), lines
    )


if __name__ == "__main__":
    main()
