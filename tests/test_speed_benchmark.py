import re
import sys

from harness import ROOT, run

SPEED = (sys.executable, ROOT / "benchmarks/speed.py", "--rounds", "1")


def rows(*options):
    lines = run(*SPEED, *options).stdout.strip().splitlines()
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines[2:]]


def test_every_feature_runs_on_its_small_input_both_ways():
    table = rows("--sizes", "small", "--seed", "7", "--filter", "^`")
    commands = {re.match(r"`(\w+)", row[0])[1] for row in table}
    in_python = {"report", "table", "compare", "model", "predict", "cluster"}
    assert commands == in_python | {"replay", "record", "bench", "doctor"}
    for feature, _, milliseconds, mib, python_milliseconds, python_mib, _, _ in table:
        assert re.match(r"\d", milliseconds)
        assert int(mib.split()[0]) > 0
        is_in_python = re.match(r"`(\w+)", feature)[1] in in_python
        assert bool(python_milliseconds) == bool(python_mib) == is_in_python


def test_flags(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from suite.features import Feature
    from suite.inputs import RANKS, WIDE
    from suite.results import Result
    from suite.timing import Cost

    def flags(shape, *costs):
        by_size = {size: Cost(*cost) for size, cost in zip(("small", "usual", "large"), costs, strict=True)}
        return Result(Feature("", "report", (shape,)), by_size).flags()

    assert flags(RANKS, (0.09, 9), (0.1, 20), (1.2, 200)) == []
    assert flags(RANKS, (0.11, 9), (0.2, 20), (2, 2000)) == [
        "small input over 100 ms",
        "memory grows 100-fold, the job 10-fold",
    ]
    # Three times the metrics are ten times the pairs.
    assert flags(WIDE, (0.01, 9), (0.1, 20), (1, 200)) == []
    assert flags(WIDE, (0.01, 9), (0.1, 20), (3, 200)) == ["time grows 30-fold, the job 10-fold"]
