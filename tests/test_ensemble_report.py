"""`report` on Caliper files and ensembles, with known answers."""

import json
import shutil
from pathlib import Path

import pytest
from cali_files import AVG, write_cali
from harness import perfloom, record

FIELDS = ("--path-fields", "run_{ranks}_{size}")
ODD = "<img src=x onerror=alert(1)></script>"


def report(*arguments):
    return json.loads(perfloom("report", *arguments, "--format", "json").stdout)


def rows(document, section, name=None):
    return document["sections"][section]["tables"][name or section]["rows"]


def write_grid():
    """Kernel f scales perfectly, with 8 bytes and 2 flops an element; the other is 25% slower in b."""
    for ranks in (1, 2, 4, 8):
        for size in range(2400, 2400 * 9, 2400):
            for tuning in "ab":
                seconds = size / ranks / 1000
                work = {"Bytes/Rep": 8.0 * size / ranks, "Flops/Rep": 2.0 * size / ranks, "Reps": 10.0}
                records = [
                    ("main", {AVG: 30 * seconds, **work}),
                    ("main/f", {AVG: 2 * seconds, **work}),
                    (("main", ODD), {AVG: seconds * (1.25 if tuning == "b" else 1)}),
                ]
                metadata = {
                    "jobsize": ranks,
                    "tuning": tuning,
                    "each": size // ranks,
                    "launchdate": size + ranks,
                }
                write_cali(f"runs/run_{ranks}_{size}/{tuning}.cali", records, **metadata)


def top_down(names, *shares):
    return {AVG: 1.0} | dict(zip(names, map(float, shares), strict=True))


OLD = [
    f"any#topdown.{name}"
    for name in (
        "retiring",
        "bad_speculation",
        "frontend_bound",
        "backend_bound",
        "memory_bound",
        "core_bound",
    )
]
NEW = [
    f"avg#avg#topdown.{name}"
    for name in ("retiring", "bad_spec", "fe_bound", "be_bound", "mem_bound", "core_bound")
]
EVENTS = [
    f"sum#perf::topdown-{name}" for name in ("retiring", "bad-spec", "fe-bound", "be-bound", "mem-bound")
]
COUNTERS = [
    f"sum#papi.{name}"
    for name in (
        "CPU_CLK_THREAD_UNHALTED:THREAD_P",
        "UOPS_RETIRED:RETIRE_SLOTS",
        "UOPS_ISSUED:ANY",
        "INT_MISC:RECOVERY_CYCLES",
        "IDQ_UOPS_NOT_DELIVERED:CORE",
    )
]


def test_one_file_gives_its_call_tree():
    text = perfloom("report", write_cali("a.cali", {"main": 4, "main/f": 3, "main/f/g": 1, "io": 1})).stdout
    assert [line.rstrip().split("  ")[-1].strip() for line in text.splitlines()[-4:]] == [
        "1.00 s",
        "2.00 s",
        "1.00 s",
        "1.00 s",
    ]
    assert "\n      g " in text
    assert "80.0%" in text


def test_parameters_variants_and_rates():
    write_grid()
    assert report("runs")["parameters"] == ["ranks", "tuning", "folder number 2"]
    document = report("runs", *FIELDS)
    assert document["parameters"] == ["ranks", "size", "tuning"]
    odd = next(row for row in rows(document, "variants") if row["region"] == ODD)
    assert (odd["best"], odd["second"], odd["margin"], odd["points"]) == ("a", "b", pytest.approx(0.25), 32)
    (rate,) = rows(document, "rates")
    assert (rate["region"], rate["bytes_per_second"], rate["gflops"]) == (
        "f",
        pytest.approx(320_000),
        pytest.approx(8e-5),
    )
    assert set(document["sections"]["quality"]["facts"].values()) == {"none"}


def test_flaws_in_the_data_are_found():
    write_grid()
    Path("runs/run_2_4800/b.cali").unlink()
    shutil.copy("runs/run_4_2400/a.cali", "runs/run_4_2400/copy.cali")
    write_cali("runs/run_8_7200/a.cali", {"main": 27, "main/f": 24}, tuning="a")
    document = report("runs", *FIELDS)
    assert rows(document, "quality", "gaps") == [{"where": "ranks 2, size 4800, b"}]
    assert [(row["run"], row["shares"]) for row in rows(document, "quality", "duplicates")] == [
        ("runs/run_4_2400/copy.cali", "values")
    ]
    assert [(row["region"], row["factor"]) for row in rows(document, "quality", "spikes")] == [
        ("f", pytest.approx(10))
    ]
    assert [list(row.values()) for row in rows(document, "quality", "missing_regions")] == [
        [ODD, 1, "runs/run_8_7200/a.cali"]
    ]


def test_repeats_give_a_spread():
    for at, seconds in enumerate((9, 10, 11)):
        write_cali(
            f"runs/{at}.cali", {"main": seconds}, hostname=f"n{at}", result=1.23456 + at**2 / 9, take=at
        )
    assert report("runs")["parameters"] == ["take"]
    (row,) = rows(report("runs", "--repeats", "take"), "spread")
    assert (row["deviation"], row["low"], row["median"], row["high"]) == (pytest.approx(0.1), 9, 10, 11)


@pytest.mark.parametrize(
    ("values", "memory", "bottleneck"),
    [
        (top_down(OLD, 0.2, 0.1, 0.1, 0.6, 0.9, 0.3), pytest.approx(0.45), "Memory bound"),
        (top_down(NEW, 20, 10, 10, 60, 15, 45), pytest.approx(0.15), "Core bound"),
        (top_down(EVENTS, 2e9, 1e9, 1e9, 6e9, 4e9), pytest.approx(0.4), "Memory bound"),
        (top_down(COUNTERS, 1000, 800, 1000, 50, 400), None, "Back-end bound"),
    ],
)
def test_top_down_from_every_source(values, memory, bottleneck):
    (row,) = rows(report(write_cali("a.cali", [("f", values)])), "top_down", "regions")
    assert [row[key] for key in ("retiring", "bad_speculation", "front_end", "back_end")] == pytest.approx(
        [0.2, 0.1, 0.1, 0.6]
    )
    assert (row["memory"], row["class"]) == (memory, bottleneck)


def test_impossible_top_down_records_get_no_class():
    document = report(write_cali("a.cali", [("f", top_down(OLD, 0.2, 0.3, 1.8, 0, 0.5, 0.5))]))
    assert rows(document, "top_down", "regions")[0]["class"] == ""
    assert "1 of 1 top-down record" in document["warnings"][0]


def test_recorded_runs_vary_by_ranks_and_arguments(openmpi):
    Path("runs").mkdir()
    for ranks, steps in ((2, 10), (3, 10), (2, 20)):
        record(*openmpi.scenario(ranks, "ring", steps))
        Path("run.perfloom").rename(f"runs/{ranks}-{steps}.perfloom")
    document = report("runs")
    assert document["parameters"] == ["ranks", "argument number 1"]
    assert len(rows(document, "runs")) == 3
    changes = json.loads(perfloom("compare", "runs", "runs", "--format", "json", "--fail-above", 0).stdout)
    assert {row["kind"] for row in rows(changes, "changes")} == {"region", "call"}


def traces(page, selector):
    return page.eval_on_selector(selector, "chart => chart.data.map(({name, x, y, z}) => ({name, x, y, z}))")


def test_the_page_draws_every_view_of_any_region(show):
    write_grid()
    write_cali("classes.cali", [("other/f", top_down(NEW, 70, 10, 10, 10, 5, 5))])
    page = show("runs", *FIELDS, "--classes", "classes.cali")
    chart = ".explorer .chart"
    assert page.locator(".gallery h3").all_text_contents() == ["Retiring (1)", "No class (1)"]
    assert page.locator(f"{chart} canvas").count() > 0
    views = page.locator(".explorer .tabs button").all_text_contents()
    assert views == ["Surface", "Heat map", "Strong scaling", "Weak scaling", "Slices", "Rates", "Variants"]
    for view in views[1:]:
        page.click(f".explorer .tabs button:text-is('{view}')")
        assert page.locator(f"{chart} .scatterlayer path, {chart} .heatmaplayer image").count() > 0
        if "scaling" in view:
            assert traces(page, chart)[-1]["y"] == pytest.approx([100] * len(traces(page, chart)[-1]["y"]))
    page.fill(".explorer input[type=search]", "IMG")
    assert page.inner_text(".explorer h3") == f"main/{ODD}"
    assert page.locator(".variant option").all_text_contents() == ["a (fastest)", "b"]
    assert page.locator("main img").count() == 0
    assert traces(page, "#rates .chart")[1]["x"] == pytest.approx([0.25])


def test_the_page_stacks_both_top_down_levels(show):
    for at in range(2):
        write_cali(f"runs/{at}.cali", [((ODD,), top_down(NEW, 20, 10, 10, 60, 15, 45) | {AVG: 1.0 + at})])
    page = show("runs")
    assert traces(page, ".explorer .chart")[0]["x"] == [1, 2]
    page.click("#top_down button:text-is('Level 2')")
    shares = {trace["name"]: trace["x"][0] for trace in traces(page, "#top_down .chart")}
    assert shares == pytest.approx(
        {"Retiring": 20, "Bad speculation": 10, "Front end": 10, "Memory": 15, "Core": 45}
    )
    assert page.locator("#top_down .ytick").all_text_contents() == [ODD + " "]


def test_shares_are_of_all_ranks_time():
    records = [("main", {"mpi.rank": rank, "sum#time.duration": 8.0 * rank}) for rank in range(2)]
    write_cali("a.cali", [*records, ("main/write", {"mpi.rank": 0, "sum#time.duration": 8.0})])
    tree = rows(report("a.cali"), "call_tree")
    assert [(row["seconds"], row["share"]) for row in tree] == [(8, 1), (8, 0.5)]


def test_a_diagonal_is_weak_scaling_and_threads_are_no_size(show):
    for ranks in (1, 2, 4):
        write_cali(f"weak/{ranks}.cali", {"main": 1 + ranks}, jobsize=ranks, size=1000 * ranks)
        for threads in (1, 2):
            write_cali(
                f"hybrid/{ranks}-{threads}.cali",
                {"main": 8 / ranks / threads},
                jobsize=ranks,
                threads=threads,
            )
    assert show("weak").locator(".explorer .tabs button").all_text_contents() == ["Weak scaling", "Slices"]
    page = show("hybrid")
    page.click(".explorer .tabs button:text-is('Strong scaling')")
    last = traces(page, ".explorer .chart")[-1]
    assert (last["name"], last["y"]) == ("threads 2", [100, 100, 100])
