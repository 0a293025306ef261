"""`perfloom bench mpi` in turn with OSU's programs: the time of a sweep, and whether the results agree."""

import argparse
import contextlib
import csv
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles

from common import PERFLOOM, TWO_RANKS, print_table, run

PROGRAMS = {
    "latency": "latency",
    "bandwidth": "bw",
    "bibandwidth": "bibw",
    "allreduce": "allreduce",
    "alltoall": "alltoall",
}
SIZES = {"8 B": 8, "256 B": 256, "8 KiB": 2**13, "128 KiB": 2**17, "1 MiB": 2**20, "4 MiB": 2**22}


def seconds_in(file: str) -> float:
    (row,) = csv.DictReader(run(PERFLOOM, "table", file).output.splitlines())
    return float(row["seconds"])


def sweep_times(osu: Path, rounds: int) -> None:
    ours = (PERFLOOM, "bench", "mpi", "--filter", f"^mpi/({'|'.join(PROGRAMS)})/host$", "--sizes", "4:4M")
    times = [
        (
            run(*TWO_RANKS, *ours).seconds,
            sum(run(*TWO_RANKS, osu / f"osu_{name}").seconds for name in PROGRAMS.values()),
        )
        for _ in range(rounds)
    ]
    print_table(
        ["Five sweeps", "Perfloom, verified", "OSU, unverified"],
        [["Seconds", *(f"{median(tool):.2f}" for tool in zip(*times, strict=True))]],
    )


def agreement(osu: Path, rounds: int) -> None:
    """By lower quartiles: a virtual machine's speed halves whenever its host moves the two CPUs apart."""
    times: dict[tuple[str, int], list[tuple[float, float]]] = defaultdict(list)
    for _ in range(rounds):
        for pattern, program in PROGRAMS.items():
            same_type = ("-T", "mpi_int") if pattern == "allreduce" else ()
            for size in SIZES.values():
                warm_up = ("-x", "100") if size <= 2**13 else ()  # osu_bw's own 10 leave its first size cold
                theirs = run(*TWO_RANKS, osu / f"osu_{program}", "-m", f"{size}:{size}", *same_type, *warm_up)
                Path("osu.out").write_text(theirs.output)
                case = ("--filter", f"^mpi/{pattern}/host$", "--sizes", str(size))
                run(*TWO_RANKS, PERFLOOM, "bench", "mpi", *case, "--reuse-buffers", "-o", "ours.json")
                times[pattern, size].append((seconds_in("ours.json"), seconds_in("osu.out")))

    def ratio(pattern: str, size: int) -> str:
        own, other = (quantiles(tool)[0] for tool in zip(*times[pattern, size], strict=True))
        return f"{own / other:.2f}"

    print_table(
        ["Our time / OSU's", *SIZES],
        ([pattern, *(ratio(pattern, size) for size in SIZES.values())] for pattern in PROGRAMS),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "osu", type=lambda path: Path(path).resolve(), help="the folder of osu_*, for Open MPI"
    )
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sweep_times(options.osu, min(options.rounds, 3))
        agreement(options.osu, options.rounds)


if __name__ == "__main__":
    main()
