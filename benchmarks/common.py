"""What the benchmarks share: running commands in turn, and printing Markdown tables."""

import itertools
import os
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PERFLOOM_BUILD", ROOT / "build")).absolute()
PERFLOOM = BUILD / "bin/perfloom"
TWO_RANKS = ("mpirun.openmpi", "--allow-run-as-root", "--bind-to", "core", "-n", "2")

Word = str | Path


@dataclass
class Finished:
    output: str
    seconds: float


def run(*command: Word) -> Finished:
    start = time.perf_counter()
    done = subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return Finished(done.stdout, time.perf_counter() - start)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(cells) + " |", flush=True)
    print()
