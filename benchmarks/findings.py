"""What each finding predicts for its example, and what the repair saves. Arguments choose examples."""

import contextlib
import json
import sys
import tempfile
from statistics import median
from typing import Any

from common import PERFLOOM, ROOT, TWO_RANKS, Word, print_table, run

ROUNDS = 3
# Examples that need several hosts get this many ranks, two to a made-up host.
RANKS = {"slow_node": 6, "rank_placement": 4}
NAMES = [
    "load_imbalance",
    "late_sender",
    "late_receiver",
    "waiting_in_turn",
    "small_messages",
    "latency_bound_collectives",
    "busy_polling",
    "low_bandwidth",
    "mpi_io",
    *RANKS,
]


def launcher(name: str) -> tuple[Word, ...]:
    if name not in RANKS:
        return TWO_RANKS
    crowd = ("--oversubscribe", "--bind-to", "none", "-n", str(RANKS[name]))
    return (*TWO_RANKS[:2], *crowd, "env", "LD_PRELOAD=./hosts.so", "RANKS_A_HOST=2")


def findings(name: str, *options: str) -> list[dict[str, Any]]:
    run(*launcher(name), PERFLOOM, "record", "-q", "-o", "run.perfloom", "--", "./findings", name, *options)
    machine = ("--machine", "machine.json") if name == "low_bandwidth" else ()
    return list(
        json.loads(run(PERFLOOM, "report", "run.perfloom", "--format", "json", *machine).output)["findings"]
    )


def unprofiled_seconds(name: str, *options: str) -> float:
    return float(run(*launcher(name), "./findings", name, *options).output.split()[0])


def row(name: str) -> list[str]:
    predicted, before, after, others = [], [], [], set()
    for _ in range(ROUNDS):
        found = findings(name)
        predicted.append(sum(finding["seconds"] for finding in found if finding["kind"] == name))
        others |= {finding["kind"] for finding in found} - {name}
        before.append(unprofiled_seconds(name))
        after.append(unprofiled_seconds(name, "--repaired"))
    left = [finding["kind"] for finding in findings(name, "--repaired")]
    times = (median(before), median(predicted), median(before) - median(after))
    kinds = (", ".join(sorted(names)) or "none" for names in (others, left))
    return [f"`{name}`", *(f"{1e3 * seconds:.0f} ms" for seconds in times), *kinds]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run("mpicc.openmpi", "-g", "-O2", ROOT / "examples/findings.c", "-o", "findings")
        run("mpicc.openmpi", "-shared", "-fPIC", ROOT / "tests/programs/saboteur.c", "-o", "hosts.so")
        run(
            *TWO_RANKS,
            PERFLOOM,
            "bench",
            "mpi",
            "--filter",
            "/(latency|bibandwidth)/host$",
            "-o",
            "machine.json",
        )
        print_table(
            ["Example", "Runs for", "Predicted", "Saved", "Other findings", "Findings after the repair"],
            map(row, sys.argv[1:] or NAMES),
        )


if __name__ == "__main__":
    main()
