"""`perfloom cluster` on tables and profiles whose answers are known."""

import json
import math
import random
import re
import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import PROFILE, perfloom, record
from synthetic import entry, region, write_rank


def write(columns, path="in.csv"):
    lines = [columns, *zip(*columns.values(), strict=True)]
    Path(path).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return path


def cluster(*arguments):
    return json.loads(perfloom("cluster", *arguments, "--format", "json").stdout)


def refusal(*arguments):
    return perfloom("cluster", *arguments, status=2).stderr


def planted(sizes=(5, 4, 3), rows=80, noise=0.3):
    """Columns a0, a1, … follow one factor, b0, b1, … the next, each with its own sign and scale."""
    generator = random.Random(1)
    columns = {"id": [f"r{row}" for row in range(rows)]}
    for letter, size in zip("abcdefgh", sizes, strict=False):
        factor = [generator.gauss(0, 1) for _ in range(rows)]
        for at in range(size):
            columns[f"{letter}{at}"] = [
                (-10) ** (at % 7) * (7 + x + generator.gauss(0, noise)) for x in factor
            ]
    return columns


def letters(result):
    return sorted("".join(name[0] for name in index["variables"]) for index in result["indices"])


def test_two_metrics_have_closed_forms():
    result = cluster(write({"x": [1, 2, 3, 4], "y": [10, 30, 20, 40]}), "-k", 1)  # r = 0.8
    assert (result["merge"], result["cluster"]) == ([[-1, -2]], [1, 1])
    assert result["height"] == pytest.approx([0.2])
    assert result["eigenvalues"] == pytest.approx([1.8, 0.2])
    assert result["squared_loading"] == pytest.approx([0.9, 0.9])
    assert result["indices"][0]["coefficients"] == pytest.approx({"x": 0.4**0.5, "y": 0.004**0.5})


def test_a_category_and_a_missing_value():
    # NA becomes 4, and the kinds' means of 2 and 6 then explain 24 of the 36 in squares.
    result = cluster(write({"x": [1, 1, "NA", 4, 7, 7], "kind": "aaabbb"}), "-k", 1)
    assert result["height"] == pytest.approx([1 - math.sqrt(24 / 36)])
    assert "1 in x" in result["warnings"][0]


@pytest.mark.parametrize("sizes", [(5, 4, 3), (12, 2, 2, 3, 2), (6,), (2, 2)])
def test_stability_finds_the_planted_clusters(sizes):
    result = cluster(write(planted(sizes)))
    assert letters(result) == [letter * size for letter, size in zip("abcde", sizes, strict=False)]
    assert (result["outliers"], len(result["groups"])) == ([], 1)
    assert result == cluster("in.csv", "--threads", 1)


def test_noise_does_not_split_large_clusters():
    assert cluster(write(planted((60,) * 8, rows=50, noise=0.6)), "--resamples", 10)["k"] == 8


def test_formulas_give_the_scores():
    columns = planted()
    columns["a1"] = [1e6 + value for value in columns["a1"]]
    columns["kind"] = ["low" if value < 7 else "high" for value in columns["b0"]]
    result = cluster(write(columns), "-k", 3, "--refine")
    columns |= {f"[kind={level}]": [kind == level for kind in columns["kind"]] for level in ("low", "high")}
    printed = result["sections"]["indices"]["tables"]["formulas"]["rows"]
    for index, line in zip(result["indices"], printed, strict=True):
        terms = re.findall(r" ([+-]) (\S+) \u00d7 (\S+)", line["formula"])
        constant = float(line["formula"].split()[2])
        values = [
            constant + sum(float(s + c) * columns[name][row] for s, c, name in terms) for row in range(80)
        ]
        assert values == pytest.approx(index["scores"], abs=0.01)
        assert statistics.pvariance(index["scores"]) == pytest.approx(index["homogeneity"])
        best = statistics.correlation(index["scores"], columns[index["representative"]])
        loadings = dict(zip(result["variables"], result["squared_loading"], strict=True))
        assert best == pytest.approx(math.sqrt(max(loadings[name] for name in index["variables"])))


def test_constant_identical_and_nearly_constant_columns():
    columns = planted((9, 9), rows=6)
    columns |= {
        "one": [1] * 6,
        "twin": columns["b3"],
        "spike": [0, 0, 0, 5, 0, 0],
        "huge": [1e300, 0, 2e300] * 2,
    }
    result = cluster(write(columns))
    assert result["set_aside"] == [{"variable": "one", "reason": "constant"}]
    assert [result["variables"][-node - 1] for node in result["merge"][0]] == ["b3", "twin"]
    assert result["height"][0] == 0
    assert (len(result["eigenvalues"]), sum(result["eigenvalues"])) == (5, pytest.approx(21))
    assert all(-1 <= point["mean"] <= 1 for point in result["stability"])


def test_bad_input_is_named():
    columns = planted()
    columns["b1"][4] = "failed"
    assert "in.csv, line 6: column b1 holds numbers, but here 'failed'" in refusal(write(columns))
    assert len(cluster("in.csv", "--without", "b*")["variables"]) == 8
    assert "-k 9 is more than the 5 metrics" in refusal("in.csv", "--columns", "a?", "-k", 9)
    assert "'a0'" in refusal("in.csv", "--columns", "a00")
    assert "line 3: column x holds inf" in refusal(write({"x": [1, "inf", 3], "y": [1, 2, 4]}))
    assert "at least 3 rows, not 2" in refusal(write({"x": [1, 2], "y": [1, 2]}))
    assert "Set aside: y (constant)" in refusal(write({"x": [1, 2, 3], "y": [1, 1, 1]}))


def test_repeats_can_be_averaged():
    columns = {"name": "aabbcc", "x": [0, 2, 1, 3, 3, 3], "y": [1, "", 3, 3, 1, 3]}
    result = cluster(write(columns), "--id", "name", "--average", "-k", 1)
    assert (result["rows"], result["height"]) == (["a", "b", "c"], pytest.approx([0.5]))


def test_the_baseline_gives_the_indices():
    baseline = planted(rows=30)
    applications = {name: [values[7], values[20]] for name, values in reversed(baseline.items())}
    applications |= {"id": ["twin", "alien"], "extra": [1, 2]}
    applications["c0"][1] += 40
    result = cluster(write(applications), "--baseline", write(baseline, "base.csv"))
    assert result["indices"] == cluster("base.csv")["indices"]
    twin, alien = result["applications"]
    assert (twin["nearest"], twin["distance"]) == ("r7", pytest.approx(0, abs=1e-12))
    assert twin["scores"] == pytest.approx([index["scores"][7] for index in result["indices"]])
    assert alien["distance"] > 3
    assert result["answer"][3].startswith("Nothing in the baseline represents row alien")
    assert result["set_aside"] == [{"variable": "extra", "reason": "not in the baseline"}]
    without = cluster("in.csv", "--baseline", "base.csv", "--baseline-where", "id != r7")
    assert without["applications"][0]["distance"] > 0.05


def test_a_metric_that_the_indices_miss_makes_a_match_loose():
    baseline = planted(rows=30) | {"io": [0] * 30}
    applications = {name: [values[7]] * 3 for name, values in baseline.items()}
    applications |= {"id": ["twin", "writer", "skewed"], "io": [0, 0.6, 0]}
    applications["a0"][2] += 5  # and a2, which rises with it, falls as far
    applications["a2"][2] -= 500
    result = cluster(write(applications), "--baseline", write(baseline, "base.csv"))
    twin, writer, skewed = result["applications"]
    assert "exception" not in twin
    assert skewed["distance"] < 0.1
    assert skewed["exception"]["metric"] in {"a0", "a2"}
    assert (writer["nearest"], writer["exception"]) == ("r7", {"metric": "io", "own": 0.6, "nearest": 0})
    assert result["answer"][3] == (
        "Row writer is loosely represented by the baseline's row r7, 0.00 standard deviations away."
        " They differ in io (0.6 against 0)."
    )


def test_no_metric_is_said_to_stand_for_one_that_it_does_not_follow():
    assert cluster(write(planted((1,) * 8)))["answer"][:2] == [
        "The 8 metrics of 80 rows correlate no more than by chance.",
        "None stands for another, so collect them all next time.",
    ]
    assert cluster(write(planted((4, 1))), "-k", 1)["answer"][1].endswith(" That says little of b0.")


def shifted(rows, shifts, sizes=(3, 3)):
    """The first factor is moved in some rows."""
    columns = planted(sizes, rows)
    for at in range(sizes[0]):
        for row, shift in shifts.items():
            columns[f"a{at}"][row] += (-10) ** at * shift
    return cluster(write(columns), "-k", len(sizes))


@pytest.mark.parametrize(
    ("rows", "shifts"), [(4, {0: 500}), (8, {0: 60, 4: 60}), (16, {0: 30, 8: 30}), (100, {5: 1000, 9: 30})]
)
def test_outliers_among_few_rows_and_behind_others(rows, shifts):
    result = shifted(rows, shifts)
    assert [row for found in result["outliers"] for row in found["rows"]] == [f"r{row}" for row in shifts]
    assert {item["metric"][0] for found in result["outliers"] for item in found["differences"]} == {"a"}
    assert len(result["groups"]) == 1


def test_a_straggler_beside_an_even_spread():
    waits = [0.1 if rank == 5 else 2 + rank % 7 / 5 for rank in range(700)]
    result = cluster(write({"rank": range(700), "wait": waits, "sent": [*range(100)] * 7}), "-k", 2)
    assert result["answer"][2] == "Rank 5 differs from the rest in wait (0.1 against 2.6)."


def test_groups_that_one_index_of_many_parts():
    result = shifted(60, dict.fromkeys(range(25), 10), (3,) * 8)
    assert result["outliers"] == []
    assert result["groups"][1]["rows"] == [f"r{row}" for row in range(25)]


def test_a_small_count_is_no_outlier():
    generator = random.Random(1)
    columns = {name: generator.choices([0, 1, 2], [74, 22, 4], k=100) for name in "abcdef"}
    assert cluster(write(columns), "-k", 6, "--groups", 1)["outliers"] == []


@pytest.mark.parametrize("first", [{"Rank ID": range(20)}, {"rank": [*range(10)] * 2}])
def test_the_number_of_a_row_is_no_metric(first):
    columns = first | planted((2,), rows=20)
    del columns["id"]
    assert cluster(write(columns), "-k", 1)["variables"] == ["a0", "a1"]


def test_units_and_numbers_too_small_are_reported():
    columns = planted((2,), rows=8) | {"wait": ["4 ms", "5 ms"] * 4, "tiny": [1e-310, 3e-310] * 4}
    assert cluster(write(columns))["warnings"][:2] == [
        "Column wait is read as text, for cells like '4 ms'. Numbers take no unit.",
        "Set aside: tiny (too small or large to compute with).",
    ]


def write_run(spool, length=1.0, waiting=1.0):
    """Odd ranks send larger messages, and ranks 0 and 32 need more memory."""
    generator = random.Random(1)
    for rank in range(64):
        sends = round(length * 100) * generator.randint(100, 110)
        records = [
            region(1, "solve", 6 * length),
            region(2, "write", 2 * length),
            entry(
                "MPI_Send", sends, length * (0.2 + rank % 2), (rank + 1) % 64, 1000 * (1 + rank % 2), region=1
            ),
            entry("MPI_Waitall", 100, length * waiting * generator.uniform(1, 1.2), region=1),
            entry("MPI_Allreduce", round(length * 100), length * 0.5, size=8, region=2),
        ]
        memory = (900 if rank % 32 == 0 else generator.randint(100, 110)) * 10**6
        write_rank(spool, rank, 64, 10 * length, records, memory=memory)
    return spool


def test_ranks_are_grouped_and_outliers_named():
    result = cluster(write_run("run.spool"))
    assert result["answer"][2] == "Ranks 0 and 32 differ from the rest in max_rss_bytes (900M against 106M)."
    odd, even = result["groups"]
    assert (odd["rows"], len(even["rows"])) == ([str(rank) for rank in range(1, 64, 2)], 30)
    assert {"metric": "message_bytes", "mean": 2000, "others": 1000} in odd["differences"]
    assert cluster("run.spool", "--where", "rank >= 60")["rows"] == ["60", "61", "62", "63"]


def test_the_length_of_a_run_does_not_count():
    for name, length, waiting in (("a", 1, 1), ("b", 8, 1), ("c", 1, 2), ("d", 4, 4)):
        write_run(f"{name}.spool", length, waiting)
    result = cluster(".")
    assert result["rows"] == ["a.spool", "b.spool", "c.spool", "d.spool"]
    assert {"variable": "messages/s", "reason": "constant"} in result["set_aside"]
    assert all(
        index["scores"][0] == pytest.approx(index["scores"][1], abs=1e-6) for index in result["indices"]
    )
    (placed,) = cluster(
        write_run("app.spool", 3, 2),
        "--baseline",
        "a.spool",
        "--baseline",
        "c.spool",
        "--baseline",
        "d.spool",
    )["applications"]
    assert (placed["nearest"], placed["distance"]) == ("c.spool", pytest.approx(0, abs=1e-6))


def raw(result, metric):
    """Its values, from an index that has no other metric."""
    (index,) = (index for index in result["indices"] if index["variables"] == [metric])
    values = [(score - index["constant"]) / index["coefficients"][metric] for score in index["scores"]]
    return pytest.approx(dict(zip(result["rows"], values, strict=True)), abs=1e-9)


def test_regions_of_an_mpi_profile():
    result = cluster(
        write_run("run.spool"), "--view", "regions", "--columns", "collective_*/s,*ive_share", "-k", 2
    )
    assert raw(result, "collective_calls/s") == {"(whole run)": 10, "solve": 0, "write": 50}
    assert raw(result, "collective_share") == {"(whole run)": 0.05, "solve": 0, "write": 0.25}


def test_caliper_counts_become_rates():
    columns = [{"is_value": True}] * 3 + [{"is_value": False}]
    records = [[rank, 10**9 * (1 + rank * at), 12 * at, at] for rank in range(3) for at in range(3)]
    profile = {
        "data": records,
        "columns": ["mpi.rank", "sum#time.duration.ns", "sum#papi.PAPI_TOT_INS", "path"],
        "column_metadata": columns,
        "nodes": [{"label": label, "column": "path"} for label in "abc"],
    }
    Path("run.json").write_text(json.dumps(profile))
    rate = "sum#papi.PAPI_TOT_INS/s"
    ranks = cluster("run.json", "--view", "ranks", "-k", 3)
    assert raw(ranks, rate) == {"0": 12, "1": 6, "2": 4}
    assert raw(ranks, "a share") == {"0": 1 / 3, "1": 1 / 6, "2": 1 / 9}
    assert raw(cluster("run.json", "-k", 2), rate) == {"a": 0, "b": 36 / 2, "c": 72 / 3}


def test_every_figure_is_drawn_and_saves_as_svg(show):
    hostile = "<b>&x</b></script>"
    columns = planted()
    columns[hostile] = columns.pop("a0")
    applications = {name: values[:2] for name, values in columns.items()} | {"id": [hostile, "two"]}
    page = show(write(applications), "--baseline", write(columns, "base.csv"), command="cluster")
    assert page.locator(".treemap polygon").count() == 12
    assert page.locator("main b").count() == 0
    texts = {}
    for button in page.get_by_text("Save as SVG").all():
        with page.expect_download() as saved:
            button.click()
        texts[saved.value.suggested_filename] = "".join(
            ElementTree.parse(saved.value.path()).getroot().itertext()
        )
    named = ["metrics.svg", "rows.svg", "dendrogram.svg", "correlations.svg"]
    assert set(texts) == {*named, "scree.svg", "biplot.svg", "stability.svg"}
    assert {name: texts[name] for name in named if hostile not in texts[name]} == {}
    page.locator("#rows select").first.select_option(index=2)
    assert page.locator("#rows .xtitle").text_content().startswith("I3: c")


def test_treemap_labels_stay_in_their_cells(show):
    columns = {f"{name}_cache_misses/s": values for name, values in planted((9,) * 8).items()}
    page = show(write(columns), "-k", 8, command="cluster")
    inside = """() => [...document.querySelectorAll(".treemap g text")].map((text) => {
        const { x, y, width, height } = text.getBBox();
        const corners = [[x, y], [x + width, y], [x, y + height], [x + width, y + height]];
        return [...document.querySelectorAll(".treemap polygon")].some((cell) =>
            corners.every((corner) => cell.isPointInFill(new DOMPoint(...corner))));
    })"""
    labels = page.evaluate(inside)
    assert len(labels) >= 72
    assert all(labels)


def test_a_recorded_run(openmpi):
    record(*openmpi.launcher(3), openmpi.build("collectives.c"))
    result = cluster(PROFILE)
    assert result["rows"] == ["0", "1", "2"]
    known = {*result["variables"], *(item["variable"] for item in result["set_aside"])}
    assert {"mpi_share", "collective_share", "collective_calls/s", "imbalance", "max_rss_bytes"} <= known


def test_a_region_named_total_is_kept():
    columns = {"name": ["a", "b", "total", "c"], "nodes": [2] * 4, "threads": [4] * 4, "cores": [8] * 4}
    assert cluster(write(columns | {"x": [1, 2, 9, 4], "y": [3, 1, 7, 2]}))["rows"] == columns["name"]
