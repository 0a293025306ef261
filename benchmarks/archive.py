"""Files a second of `perfloom.dask.to_parquet` on a local cluster, beside `perfloom table`.

Usage: archive.py [--profiles N] [--workers N] [FOLDER...]. Each folder, such as TARPS, gets a row of its own.
"""

import argparse
import os
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from common import PERFLOOM, print_table, run
from distributed import Client, LocalCluster
from suite.mpi_runs import write_profiles

sys.path.insert(0, str(PERFLOOM.parent.parent / "python"))
from perfloom.dask import to_parquet

DISTINCT_PROFILES = 240


def generate(folder: Path, count: int) -> Path:
    """Copies of a few runs, since making one takes far longer than reading it."""
    write_profiles(folder / "originals", Random(1), DISTINCT_PROFILES)
    for number in range(count):
        user = folder / "profiles" / f"user{number % 50}"
        user.mkdir(parents=True, exist_ok=True)
        shutil.copy(
            folder / "originals" / f"{number % DISTINCT_PROFILES}.perfloom", user / f"{number}.perfloom"
        )
    return folder / "profiles"


def peak_mebibytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def row(name: str, profiles: Path, client: Client, archive: Path) -> list[str]:
    columns = "run,waiting_seconds"
    command_line = [
        run(PERFLOOM, "table", profiles, "--view", "runs", "--columns", columns) for _ in range(2)
    ][-1]  # the first fills the cache
    start = time.perf_counter()
    files = to_parquet(profiles, archive).added
    first = time.perf_counter() - start
    if to_parquet(profiles, archive).unchanged != files:
        raise SystemExit(f"the second import of {profiles} did not find all files stored")
    again = time.perf_counter() - start - first
    size = sum(path.stat().st_size for path in archive.rglob("*.parquet"))
    shutil.rmtree(archive)
    return [
        f"{name}, {files:,} files",
        f"{first:.1f} s, {files / first:,.0f} files/s",
        f"{again:.2f} s",
        f"{size / 1e6:.0f} MB",
        f"{peak_mebibytes():.0f}, {max(client.run(peak_mebibytes).values()):.0f} MiB",
        f"{command_line.seconds:.1f} s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--profiles", type=int, default=30_000)
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(n_workers=options.workers, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        inputs = (
            [("Generated profiles", generate(Path(scratch), options.profiles))] if options.profiles else []
        )
        inputs += [(folder.name, folder) for folder in options.folders]
        print_table(
            ["Input", "Import", "Rerun", "Parquet", "Peak so far: client, worker", "`table --view runs`"],
            [row(name, folder, client, Path(scratch, "archive")) for name, folder in inputs],
        )


if __name__ == "__main__":
    main()
