"""Time and memory of `report` and `table` on generated runs in which each rank has 26 neighbours."""

import contextlib
import runpy
import tempfile
from pathlib import Path
from statistics import median

from common import PERFLOOM, ROOT, Word, print_table, run

COMMANDS = (("report",), ("report", "-o", "out.html"), ("table", "--view", "calls", "-o", "out.csv"))


def cell(spool: str, command: tuple[str, ...]) -> str:
    timed: tuple[Word, ...] = (
        "/usr/bin/time",
        "-o",
        "memory",
        "-f",
        "%M",
        PERFLOOM,
        command[0],
        spool,
        *command[1:],
    )
    seconds = median(run(*timed).seconds for _ in range(5))
    return f"{1e3 * seconds:.0f} ms, {int(Path('memory').read_text()) / 1024:.0f} MiB"


def main() -> None:
    write_stencil = runpy.run_path(str(ROOT / "tests/synthetic.py"))["write_stencil"]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        spools = {side**3: write_stencil(f"{side}.spool", side) for side in (3, 12, 26)}
        print_table(
            ["Ranks", *(f"`{' '.join(command)}`" for command in COMMANDS)],
            (
                [f"{ranks:,}", *(cell(spool, command) for command in COMMANDS)]
                for ranks, spool in spools.items()
            ),
        )


if __name__ == "__main__":
    main()
