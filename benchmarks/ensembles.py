"""Time and memory on TARPS, beside `cat` and Caliper's cali-query, with the files in the page cache."""

import argparse
import contextlib
import shlex
import tempfile
from pathlib import Path
from statistics import median

from common import PERFLOOM, print_table, run
from reading import page_cell

FIELDS = "--path-fields 'custom_{ranks}_{size}'"
QUERY = "select region,avg#inclusive#sum#time.duration format expand"


def commands(folder: Path, cali_query: Path | None) -> dict[str, str]:
    files = f"find {shlex.quote(str(folder))} -name '*.cali'"

    def perfloom(command: str, options: str) -> str:
        return f"{shlex.join([str(PERFLOOM), command, str(folder)])} {options} {FIELDS}"

    five_columns = "--leaves --columns 'region,tuning,ranks,size,Avg time/rank' -o out.csv"
    all_commands = {
        "`cat`": f"{files} -exec cat {{}} + >/dev/null",
        "`table`, five columns": perfloom("table", five_columns),
        "The same, `--threads 1`": perfloom("table", f"{five_columns} --threads 1"),
        "`table`, all columns": perfloom("table", "-o out.csv"),
        "`report -o out.html`": perfloom("report", "-o out.html"),
        "`compare`, with itself": perfloom("compare", shlex.quote(str(folder))),
    }
    if cali_query:
        query = shlex.join([str(cali_query), "-q", QUERY])
        all_commands["`cali-query`, two columns"] = f"{files} -exec {query} {{}} + >out.txt"
    return all_commands


def measure(all_commands: dict[str, str], rounds: int) -> dict[str, str]:
    seconds: dict[str, list[float]] = {name: [] for name in all_commands}
    cells = {}
    run("sh", "-c", all_commands["`cat`"])
    for turn in range(rounds):
        for name, command in all_commands.items():
            if turn > 0 and "cali-query" in name:
                continue
            seconds[name].append(
                run("/usr/bin/time", "-o", "memory", "-f", "%M", "sh", "-c", command).seconds
            )
            cells[name] = f"{median(seconds[name]):.2f} s, {int(Path('memory').read_text()) / 1024:.0f} MiB"
    return cells | {"That page, drawn": page_cell()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=lambda text: Path(text).resolve())
    parser.add_argument("--cali-query", type=lambda text: Path(text).resolve())
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        columns = [
            measure(commands(folder, options.cali_query), options.rounds) for folder in options.folders
        ]
    print_table(
        ["", *(folder.name for folder in options.folders)],
        ([name, *(column[name] for column in columns)] for name in columns[0]),
    )


if __name__ == "__main__":
    main()
