"""Time and memory of `report` and `table` on generated runs in which each rank has 26 neighbours."""

import contextlib
import math
import runpy
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

from common import PERFLOOM, ROOT, Word, print_table, run
from playwright.sync_api import sync_playwright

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


def page_cell() -> str:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        time.sleep(1)  # for the browser itself to finish starting
        start = time.perf_counter()
        page.goto(Path("out.html").resolve().as_uri())
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return f"{Path('out.html').stat().st_size / 1e6:.1f} MB, {time.perf_counter() - start:.1f} s"


def row(sides: tuple[int, int, int]) -> list[str]:
    spool = runpy.run_path(str(ROOT / "tests/synthetic.py"))["write_stencil"](f"{sides[0]}.spool", *sides)
    cells = [cell(spool, command) for command in COMMANDS]
    page = page_cell()
    run(PERFLOOM, "report", spool, "-o", "ipm.xml")
    return [
        f"{math.prod(sides):,}",
        *cells,
        page,
        f"{cell('ipm.xml', COMMANDS[1])} for {Path('ipm.xml').stat().st_size / 1e6:.1f} MB",
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_table(
            [
                "Ranks",
                *(f"`{' '.join(command)}`" for command in COMMANDS),
                "The page, drawn",
                "HTML from an IPM log",
            ],
            map(row, ((3, 3, 3), (13, 14, 9), (32, 32, 16))),
        )


if __name__ == "__main__":
    main()
