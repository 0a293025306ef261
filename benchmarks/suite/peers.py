"""Other tools that do a feature's job, or a part of it."""

import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from common import ROOT, Word

from suite import timing
from suite.peer_jobs import THICKET_VALUES
from suite.timing import Cost

CALI_QUERY = "select region,avg#inclusive#sum#time.duration format expand"


@dataclass(frozen=True)
class Peer:
    name: str
    sizes: tuple[str, ...]
    module: str = ""  # of a Python peer, whose job is in peer_jobs.py
    job: str = ""
    ends_in_pandas: bool = False  # so it is held against Perfloom's Python call, and not the command


CAT = Peer("`cat`", ("usual", "large"))
CALIPER = Peer("`cali-query`, two columns", ("usual",))
THICKET = Peer("Thicket", ("usual",), "thicket", "thicket", ends_in_pandas=True)
PANDAS_READING = Peer("pandas", ("large",), "pandas", "read", ends_in_pandas=True)
PANDAS_GROUPS = Peer("pandas", ("large",), "pandas", "groups", ends_in_pandas=True)
SCIKIT_LEARN = Peer("scikit-learn", ("usual",), "sklearn", "process")
EXTRA_P = Peer("Extra-P", ("usual",), "extrap", "formula")


def varclushi(clusters: int, *sizes: str) -> Peer:
    return Peer("fast-varclushi", sizes, "varclushi", f"{clusters} clusters")


@cache
def has_module(python: Path, module: str) -> bool:
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{module}'))"
    return subprocess.run([python, "-c", probe], check=False).returncode == 0


@dataclass
class Peers:
    pythons: list[Path]
    cali_query: Path | None

    def python_of(self, peer: Peer) -> Path | None:
        return next(
            (one for one in (Path(sys.executable), *self.pythons) if has_module(one, peer.module)), None
        )

    def has(self, peer: Peer) -> bool:
        return bool(self.python_of(peer) if peer.module else peer is CAT or self.cali_query)

    def measure(self, peer: Peer, path: Path) -> Cost:
        if not peer.module:
            program: list[Word] = ["cat"] if peer is CAT else [str(self.cali_query), "-q", CALI_QUERY]
            return timing.of_command(["find", path, "-name", "*.cali", "-exec", *program, "{}", "+"], False)
        python = ("env", f"PYTHONPATH={ROOT / 'benchmarks'}", str(self.python_of(peer)), "-W", "ignore")
        done = subprocess.run(
            [*python, "-m", "suite.peer_jobs", peer.job, path], stdout=subprocess.PIPE, check=True
        )
        return Cost(float(done.stdout.split()[-1]))


def remark_on(peer: Peer, path: Path) -> str:
    """After it has run."""
    if peer is not THICKET:
        return ""
    from suite.thicket_values import compare_values

    return compare_values(path, Path(THICKET_VALUES))
