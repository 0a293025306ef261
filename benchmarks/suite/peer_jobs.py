"""Runs in a peer's own Python as `-m suite.peer_jobs JOB PATH`, and prints the job's seconds last.

They leave out the interpreter's start and the imports.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import surrogates

THICKET_VALUES = "thicket.csv"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def thicket(folder: Path) -> float:
    """The lower of wall and CPU time, since it works on one core, and for long."""
    module = import_module("thicket")
    files = sorted(map(str, folder.rglob("*.cali")))
    wall, cpu = time.perf_counter(), time.process_time()
    loaded = module.Thicket.from_caliperreader(files, disable_tqdm=True)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(
        f"Thicket {module.__version__}: {wall:.1f} s of wall time, {cpu:.1f} s of CPU time", file=sys.stderr
    )
    frame = loaded.dataframe.select_dtypes("number").drop(columns="nid").reset_index()
    frame["run"] = frame.pop("profile").map(loaded.profile_mapping)
    frame["path"] = ["/".join(step.frame["name"] for step in node.path()) for node in frame.pop("node")]
    # Perfloom's records view has no aliases.
    reader = import_module("caliperreader").CaliperReader()
    reader.read(files[0])
    names = {reader.attribute(name).get("attribute.alias"): name for name in reader.attributes()}
    frame.rename(columns=names).to_csv(THICKET_VALUES, index=False)
    return min(wall, cpu)


def varclushi(path: Path, clusters: int) -> float:
    pandas, module = import_module("pandas"), import_module("varclushi")
    return timed(
        lambda: module.VarClusHi(pandas.read_csv(path, index_col=0), maxclus=clusters, n_jobs=-1).varclus()
    )


def pandas_groups(path: Path) -> float:
    pandas = import_module("pandas")
    statistics = ["count", "mean", "median", "min", "max", "std"]
    return timed(
        lambda: pandas.read_csv(path).drop(columns="queue").groupby("project", sort=False).agg(statistics)
    )


def fit(tool: surrogates.Tool, path: Path) -> float:
    times = surrogates.read(path)
    return tool(times, times)[1]


JOBS: dict[str, Callable[[Path], float]] = {
    "thicket": thicket,
    "8 clusters": lambda path: varclushi(path, 8),
    "10 clusters": lambda path: varclushi(path, 10),
    "read": lambda path: timed(partial(import_module("pandas").read_csv, path)),
    "groups": pandas_groups,
    "process": lambda path: fit(surrogates.scikit_learn, path),
    "formula": lambda path: fit(surrogates.extra_p, path),
}

if __name__ == "__main__":
    print(JOBS[sys.argv[1]](Path(sys.argv[2])))
