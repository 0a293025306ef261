"""The Python calls that do a command's job. Where the command prints a table, they end in pandas."""

import time
import warnings
from pathlib import Path
from typing import Any

import pandas
import perfloom
import pyarrow

from suite.timing import Cost, Job

warnings.simplefilter("ignore", perfloom.InputWarning)
# The first conversion imports more.
pyarrow.table(pandas.DataFrame({"text": ["a"]})).to_pandas(use_threads=False)


def call(job: Job) -> None:
    options: dict[str, Any] = dict(job.options)
    suggestions = options.pop("suggest", None)
    result = getattr(perfloom, job.command)(*job.paths, **options)
    if suggestions:
        result = result.suggest(suggestions)
    if isinstance(result, perfloom.Model) and job.output == "out.html":
        result = result.report()
    if job.output:
        result.save(job.output)
    elif isinstance(result, perfloom.Table):
        result.to_pandas()
    else:
        result.text()


def peak_mib() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def measure(job: Job, cpu_time: bool) -> Cost:
    """The memory is what the call adds to the interpreter's."""
    clock = time.process_time if cpu_time else time.perf_counter
    before, start = peak_mib(), clock()
    call(job)
    return Cost(clock() - start, peak_mib() - before)
