"""`compare` finds planted changes, and nothing in noise."""

import json
import random
from pathlib import Path

import pytest
from cali_files import write_cali
from harness import perfloom


def write_side(folder, repeats, seed, factors=None, **metadata):
    dice = random.Random(seed)
    for repeat in range(repeats):
        times = {f"k{at}": (1 + at) * dice.gauss(1, 0.01) * (factors or {}).get(at, 1) for at in range(70)}
        write_cali(
            f"{folder}/{seed}-{repeat}.cali", {name: time for name, time in times.items() if time}, **metadata
        )


def compare(*options, sides=("base", "new"), status=0):
    return json.loads(perfloom("compare", *sides, "--format", "json", *options, status=status).stdout)


def rows(document, name="changes"):
    return document["sections"][name]["tables"][name]["rows"]


@pytest.mark.parametrize(("base", "new"), [(10, 10), (3, 3), (8, 1), (40, 40)])
def test_a_lone_regression_fails_and_nothing_else_is_flagged(base, new):
    write_side("base", base, 1)
    write_side("new", new, 2, {5: 1.3, 9: 0.5, 11: 0})
    document = compare("--fail-above", 10, status=1)
    flagged = {row["name"]: row for row in rows(document) if row["verdict"] != "within noise"}
    assert {name: row["verdict"] for name, row in flagged.items()} == {"k5": "slower", "k9": "faster"}
    assert flagged["k5"]["low"] < flagged["k5"]["change"] < flagged["k5"]["high"]
    assert flagged["k5"]["change"] == pytest.approx(0.3, abs=0.03)
    assert [row["name"] for row in rows(document, "vanished")] == ["k11"]
    assert compare("--fail-above", 40)["regressions"] == 0
    assert compare(sides=("new", "base"))["appeared"] == 1


def test_single_runs_are_judged_by_the_limit_alone():
    write_cali("base/a.cali", {"main": 10, "main/tiny": 1e-4})
    write_cali("new/a.cali", {"main": 11, "main/tiny": 9e-4})
    document = compare("--fail-above", 5, status=1)
    assert [(row["name"], row["verdict"], row["low"]) for row in rows(document)] == [
        ("main", "untested", None),
        ("main/tiny", "too small", None),
    ]
    assert compare("--fail-above", 15)["regressions"] == 0


def test_ensembles_are_matched_by_their_parameters():
    for ranks in (2, 4):
        write_side("base", 5, ranks, jobsize=ranks, compiler="old")
        write_side("new", 5, 10 + ranks, {0: ranks / 2}, jobsize=ranks, compiler="new")
    regressions = rows(compare("--fail-above", 5, status=1), "regressions")
    assert [(row["name"], row["where"]) for row in regressions] == [("k0", "ranks 4")]


def test_benchmarks_use_their_own_intervals(show):
    header = "case,bytes,seconds,low_seconds,high_seconds\n"
    Path("base.csv").write_text(header + "<b>,8,1,0.9,1.1\nnoisy,8,1,0.5,2\n")
    Path("new.csv").write_text(header + "<b>,8,2,1.8,2.2\nnoisy,8,1.5,1,2\n")
    sides = ("base.csv", "new.csv")
    slower, noisy = rows(compare("--fail-above", 20, sides=sides, status=1))
    assert (slower["verdict"], slower["low"], slower["high"]) == (
        "slower",
        pytest.approx(1.8 / 1.1 - 1),
        pytest.approx(2.2 / 0.9 - 1),
    )
    assert noisy["verdict"] == "within noise"
    assert show(*sides, command="compare").locator(".ytick").all_text_contents() == [
        "<b> (8 B) ",
        "noisy (8 B) ",
    ]


def test_sides_that_cannot_be_compared():
    Path("bench.csv").write_text("case,bytes,seconds\na,8,1\n")
    first, second = write_cali("a.cali", {"a": 1}), write_cali("b.cali", {"b": 1})
    assert "no region" in perfloom("compare", first, second, status=2).stderr
    assert "cannot be compared" in perfloom("compare", first, "bench.csv", status=2).stderr
    assert perfloom("compare", "x.cali", "y.cali", status=2).stderr.count("cannot open") == 2


@pytest.mark.parametrize(
    "metadata",
    [
        lambda size, noise: {"cmdline": f"[./app,-s,{size},-o,out{noise}]"},
        lambda size, noise: {"dx": 1 / size / 3},
        lambda size, noise: {"output_interval": size},
        lambda size, noise: {"size": size + 1000 + size // 80, "peak_kb": 5000 + noise},
    ],
)
def test_parameters_are_told_from_results(metadata):
    dice = random.Random(3)
    for side, factor in (("base", 1), ("new", 1.5)):
        for size in (10, 20, 40, 80):
            for repeat in range(3):
                times = {"main": size * factor * dice.gauss(1, 0.01)}
                write_cali(f"{side}/{size}-{repeat}.cali", times, **metadata(size, dice.randrange(1000)))
    document = compare("--fail-above", 5, status=1)
    assert (document["regressions"], document["appeared"]) == (4, 0)


def test_one_tick_of_the_clock_is_no_regression():
    for repeat in range(3):
        write_cali(f"base/{repeat}.cali", {"main": 100 + repeat, "main/init": 1e-6})
        write_cali(f"new/{repeat}.cali", {"main": 100 + repeat, "main/init": 2e-6})
    assert compare("--fail-above", 5)["regressions"] == 0
