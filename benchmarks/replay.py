"""A replay's time beside the MPI time of the run that it was made from.

Needs Debian's hpcc, lammps and lammps-examples.
"""

import argparse
import contextlib
import json
import re
import tempfile
from pathlib import Path
from statistics import median

from common import PERFLOOM, ROOT, TWO_RANKS, Word, print_table, run
from profiler import HPCC_INPUT, MELT

PROGRAMS: dict[str, tuple[Word, ...]] = {
    "Exchange, 8 B": ("./communicate", "exchange", "8", "200000"),
    "Exchange, 512 KiB": ("./communicate", "exchange", "524288", "2000"),
    "Ping-pong, 1 KiB": ("./communicate", "ping-pong", "1024", "100000"),
    "Both send, then both receive, 64 B": ("./communicate", "send-first", "64", "100000"),
    "32 messages in flight, 64 B": ("./communicate", "stream", "64", "10000"),
    "Broadcasts back to back, 64 B": ("./communicate", "bcast", "64", "200000"),
    "Allreduce, 64 KiB": ("./communicate", "allreduce", "65536", "5000"),
    "The same, buffers from malloc": ("./communicate", "allreduce", "65536", "5000", "malloc"),
    "Alltoall, 256 KiB": ("./communicate", "alltoall", "262144", "5000"),
    "LAMMPS melt": ("lmp", "-in", MELT, "-log", "none"),
    "HPCC": ("hpcc",),
}


def measure(program: tuple[Word, ...], budget: str) -> tuple[float, float]:
    """The recorded and the replayed seconds."""
    run(PERFLOOM, "record", "-q", "-o", "run.perfloom", "--", *TWO_RANKS, *program)
    run(*TWO_RANKS, PERFLOOM, "replay", "run.perfloom", "--budget", budget, "-o", "replay.json")
    total = json.loads(Path("replay.json").read_text())["benchmarks"][-1]
    return total["recorded_seconds"], total["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--budget", default="0.5")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run("mpicc.openmpi", "-O2", ROOT / "benchmarks/communicate.c", "-o", "communicate")
        Path("hpccinf.txt").write_text(re.sub(r"2( +Ps)", r"1\1", HPCC_INPUT.read_text()))
        for name, program in PROGRAMS.items():
            pairs = [measure(program, options.budget) for _ in range(options.rounds)]
            ratios = [replayed / recorded for recorded, replayed in pairs]
            times = [f"{1e3 * median(column):.1f}" for column in zip(*pairs, strict=True)]
            rows.append([name, *times, f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"])
    print_table(["Program", "Recorded, ms", "Replayed, ms", "Ratio (range)"], rows)


if __name__ == "__main__":
    main()
