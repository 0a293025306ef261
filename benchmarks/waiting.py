"""The waiting that `report` finds, over that planted: from the profile alone, and with --machine."""

import contextlib
import json
import tempfile

from common import PERFLOOM, ROOT, TWO_RANKS, print_table, run

STEPS = 200
CASES = {
    "8 B, 1 ms": (8, 1000),
    "32 KiB, 50 µs": (2**15, 50),
    "1 MiB, 1 ms": (2**20, 1000),
    "8 MiB, 2 ms": (2**23, 2000),
}


def cell(pattern: str, size: int, microseconds: int) -> str:
    program = ("./planted_delay", pattern, str(size), str(microseconds))
    run(PERFLOOM, "record", "-q", "-o", "run.perfloom", "--", *TWO_RANKS, *program)
    found = (
        json.loads(run(PERFLOOM, "report", "run.perfloom", "--format", "json", *options).output)[
            "waiting_seconds"
        ]
        for options in ((), ("--machine", "machine.json"))
    )
    return " / ".join(f"{seconds / (STEPS * microseconds / 1e6):.2f}" for seconds in found)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run("mpicc.openmpi", "-g", "-O2", ROOT / "benchmarks/planted_delay.c", "-o", "planted_delay")
        curves = "/(latency|bibandwidth|allreduce|bcast)/host$"
        run(*TWO_RANKS, PERFLOOM, "bench", "mpi", "--filter", curves, "-o", "machine.json")
        print_table(
            ["Size and delay", *CASES],
            (
                [f"`{pattern}`", *(cell(pattern, *case) for case in CASES.values())]
                for pattern in ("recv", "wait", "halo", "shift", "bcast", "allreduce")
            ),
        )


if __name__ == "__main__":
    main()
