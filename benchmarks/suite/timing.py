"""Runs a feature once: as a command, as a Python call, or as a page in a browser."""

import multiprocessing
import resource
import shutil
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import PERFLOOM, Word
from playwright.sync_api import sync_playwright

Argument = str | int | bool | list[str]


@dataclass
class Job:
    """A feature with its inputs written."""

    command: str
    paths: list[Path]
    options: dict[str, Argument]
    output: str | None

    def words(self) -> list[Word]:
        words: list[Word] = [PERFLOOM, *self.command.split(), *self.paths]
        for name, value in self.options.items():
            words.append(f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}")
            if value is not True:
                words.append(",".join(value) if isinstance(value, list) else str(value))
        return [*words, "-o", self.output] if self.output else words


@dataclass(order=True)
class Cost:
    seconds: float
    mib: float | None = None


def of_command(words: list[Word], cpu_time: bool) -> Cost:
    # Through `time`, because a child's peak memory starts at that of its parent.
    timed: list[Word] = ["/usr/bin/time", "-o", "usage", "-f", "%M", *words]
    start, used = time.perf_counter(), children_cpu_seconds()
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    seconds = children_cpu_seconds() - used if cpu_time else time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, words))} failed:\n{done.stderr}")
    return Cost(seconds, int(Path("usage").read_text()) / 1024)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def call_in_python(job: Job, cpu_time: bool) -> Cost:
    from suite import python_calls

    return python_calls.measure(job, cpu_time)


def of_python(job: Job, cpu_time: bool) -> Cost:
    """In a fresh copy of an interpreter that has imported Perfloom and pandas."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["__main__", "suite.python_calls"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(call_in_python, job, cpu_time).result()


def of_page(page_file: Path) -> Cost:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        time.sleep(0.5)  # for the browser itself to finish starting
        start = time.perf_counter()
        page.goto(page_file.resolve().as_uri())
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return Cost(time.perf_counter() - start)
