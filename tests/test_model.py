"""`model` and `predict` on data whose truth is known."""

import csv
import io
import itertools
import json
import math
import random
from pathlib import Path
from statistics import mean

import pytest
from harness import ROOT, files, perfloom

GOLDEN = ROOT / "tests/golden"
GRID = list(itertools.product((4, 8, 16, 32, 64), (1000, 2000, 4000, 8000, 16000)))
FIT = ("--params", "ranks,size", "--metric", "time")


def write(name, header, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return name


def fit(rows, *options, header="ranks,size,time"):
    """The report's rows for the groups."""
    names = [name for name in header.split(",") if name not in ("kernel", "time")]
    by = ("--by", "kernel") if "kernel" in header else ()
    done = perfloom(
        "model", write("runs.csv", header, rows), "--params", ",".join(names), "--metric", "time", *by,
        "-o", "m.json", "--format", "json", *options,
    )  # fmt: skip
    return json.loads(done.stdout)["sections"]["groups"]["tables"]["groups"]["rows"], done.stderr


def ask(*arguments, model="m.json"):
    def number(text):
        try:
            return float(text)
        except ValueError:
            return text

    rows = csv.DictReader(io.StringIO(perfloom("predict", model, *arguments).stdout))
    return [{key: number(value) for key, value in row.items()} for row in rows]


def predict(points, header="ranks,size"):
    return ask(write("points.csv", header, points))


def error(rows, truth):
    return mean(abs(row["predicted"] / truth(row["ranks"], row["size"]) - 1) for row in rows)


def law(ranks, size):
    return 0.5 + 0.002 * size / ranks + 0.05 * ranks


def node(ranks, size, cliff=3e6):
    """24 cores that ranks share, and a bandwidth that matters once a cache overflows."""
    return max(size / ranks * math.ceil(ranks / 24) * 1e-6, size * 1e-7 * max(0, 1 - cliff / size))


def scattered(count, rng, most_ranks=96):
    return [(rng.randint(1, most_ranks), round(10 ** rng.uniform(5.5, 7.5))) for _ in range(count)]


def fit_nodes(*options, count=60):
    rng = random.Random(1)
    points = scattered(count, rng)
    rows = [
        (f"k{k}", *point, node(*point, cliff=k * 1e6) * rng.gauss(1, 0.02))
        for k in range(1, 7)
        for point in points
    ]
    return fit(rows, *options, header="kernel,ranks,size,time")[0]


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("2 + 0.001 * size * log2(size) / ranks", lambda p, n: 2 + 1e-3 * n * math.log2(n) / p),
        ("1e-06 * ranks^(1/2) * size^2", lambda p, n: 1e-6 * p**0.5 * n**2),
        ("0.01 * size / ranks + 0.3 * log2(ranks)", lambda p, n: 0.01 * n / p + 0.3 * math.log2(p)),
        ("0.5 + 0.002 * size / ranks + 0.05 * ranks", law),
        ("7", lambda p, n: 7),
    ],
)
def test_an_exact_formula_is_found_and_reaches_far(formula, truth):
    [group], _ = fit([(*point, truth(*point)) for point in GRID])
    assert sorted(group["formula"].split(" + ")) == sorted(formula.split(" + "))
    assert error(predict([(4096, 10**6)]), truth) < 1e-6


@pytest.mark.parametrize(
    ("method", "limit"),
    [("auto", 0.01), ("gp", 0.02), ("pmnf", 0.01), ("poly", 0.02), ("hyppo", 0.03), ("knn", 0.1)],
)
def test_each_method_predicts_and_its_intervals_hold(method, limit):
    rng = random.Random(2)
    points = [(2 ** rng.uniform(2, 6), 1000 * 2 ** rng.uniform(0, 4)) for _ in range(700)]
    [group], _ = fit(
        [(*point, law(*point) * rng.gauss(1, 0.02)) for point in points[:200]], "--method", method
    )
    assert method == "auto" or group["method"].startswith(method)
    rows = predict(points[200:])
    assert error(rows, law) < limit
    covered = mean(r["low"] <= law(r["ranks"], r["size"]) * rng.gauss(1, 0.02) <= r["high"] for r in rows)
    assert 0.83 <= covered <= 0.96


@pytest.mark.parametrize("count", [1, 3, 4])
def test_other_numbers_of_parameters(count):
    rng = random.Random(count)
    names = ",".join("abcd"[:count])

    def truth(point):
        return 1 + math.prod(x**power for x, power in zip(point, (1, -1, 0.5, 2), strict=False))

    points = [[rng.uniform(1, 20) for _ in range(count)] for _ in range(140)]
    fit([(*point, truth(point) * rng.gauss(1, 0.01)) for point in points[:80]], header=names + ",time")
    rows = predict(points[80:], names)
    assert mean(abs(r["predicted"] / truth(p) - 1) for r, p in zip(rows, points[80:], strict=True)) < 0.01


@pytest.mark.parametrize("count", [60, 600])
def test_the_core_count_and_cliffs_are_learned(count):
    assert {group["regimes"] for group in fit_nodes(count=count)} == {"steps every 24 ranks"}
    rows = predict([("k3", *point) for point in scattered(200, random.Random(3))], "kernel,ranks,size")
    assert error(rows, node) < (0.04 if count == 60 else 0.015)


def test_steps_can_be_given_or_forbidden():
    assert {group["regimes"] for group in fit_nodes("--steps", "none")} == {""}
    assert "steps every 48 ranks" in {group["regimes"] for group in fit_nodes("--steps", "ranks=48")}


def test_a_single_jump_is_found_and_the_gap_around_it_is_flagged():
    rng = random.Random(4)
    sizes = [0, *(2**power for power in range(24))]
    rows = [(n, (1 + n / 5000 + (20 if n > 4096 else 0)) * rng.gauss(1, 0.01)) for n in sizes]
    [group], _ = fit(rows, "--method", "gp", header="bytes,time")
    assert group["regimes"] == "a step between bytes 4096 and 8192"
    assert [row["flag"] for row in ask("--grid", "bytes=0,4K,6K,8K")] == ["", "", "unseen regime", ""]


def test_intervals_widen_and_flags_rise_away_from_the_samples():
    fit_nodes()
    rows = [row for row in ask("--grid", "ranks=40,200", "--grid", "size=8M,64M,1G") if row["kernel"] == "k2"]
    assert [row["flag"] for row in rows] == [
        "",
        *["outside range"] * 2,
        *["outside range; unseen regime"] * 3,
    ]
    widths = [row["high"] / row["low"] for row in rows]
    assert widths[0] < widths[1] < widths[2] < widths[5]
    assert widths[0] < widths[3]


def test_parameters_that_move_together_cannot_be_told_apart():
    _, warnings = fit([(p, 1000 * p, law(p, 1000 * p)) for p in (2, 4, 8, 16, 32, 64)])
    assert "ranks and size move together" in warnings
    on, off = predict([(12, 12000), (4, 32000)])
    assert (on["flag"], off["flag"]) == ("", "outside range")
    assert off["low"] < law(4, 32000) < off["high"]


def test_repeats_give_the_noise_and_an_outlier_among_them_does_no_harm():
    rng = random.Random(5)
    rows = [(*point, law(*point) * math.exp(rng.gauss(0, 0.1))) for point in GRID for _ in range(40)]
    [group], _ = fit([*rows, (16, 4000, 500)])
    assert group["noise"] == pytest.approx(0.1, rel=0.15)
    [row] = predict([(16, 4000)])
    assert row["predicted"] == pytest.approx(law(16, 4000), rel=0.03)
    assert math.log(row["high"] / row["predicted"]) == pytest.approx(0.1645, rel=0.2)


def test_accidents_among_three_repeats_do_no_harm():
    rng = random.Random(7)
    rows = [(p, law(p, 4000) * rng.gauss(1, 0.01)) for p in (1, 2, 4, 8, 16, 32, 64) for _ in range(3)]
    rows = [(p, 8 * time if at in (3, 13) else time) for at, (p, time) in enumerate(rows)]
    [group], _ = fit(rows, header="ranks,time")
    assert group["noise"] < 0.02
    for row in ask("--grid", "ranks=2,16"):
        assert row["predicted"] == pytest.approx(law(row["ranks"], 4000), rel=0.02)


@pytest.mark.parametrize(
    ("sampled", "asked"), [((1, 8, 64), "3,20"), ((1, 4, 8, 16, 64), "2,30"), ((1, 2, 4, 8, 16), "32,64")]
)
def test_intervals_from_a_handful_of_runs_hold(sampled, asked):
    rng = random.Random(8)

    def measured(ranks):
        return (1 + 100 / ranks + 0.05 * ranks) * rng.gauss(1, 0.03)

    covered = []
    for _ in range(15):
        fit([(ranks, measured(ranks)) for ranks in sampled], header="ranks,time")
        covered += [r["low"] <= measured(r["ranks"]) <= r["high"] for r in ask("--grid", f"ranks={asked}")]
    assert mean(covered) >= 0.8


def test_a_turn_at_the_last_runs_is_followed_beyond_them():
    rng = random.Random(9)
    rows = [(2**power, law(2**power, 30000) * rng.gauss(1, 0.01)) for power in range(7)]
    fit(rows, header="ranks,time")
    [row] = ask("--grid", "ranks=256")
    assert row["predicted"] == pytest.approx(law(256, 30000), rel=0.25)  # a level line would give a third
    assert row["low"] < law(256, 30000) < row["high"]


def test_a_jump_that_was_seen_once_may_come_again():
    rng = random.Random(10)

    def truth(ranks):
        return math.ceil(ranks / 24) / ranks

    fit([(p, truth(p) * rng.gauss(1, 0.01)) for p in range(2, 49, 2)], header="ranks,time")
    for row in ask("--grid", "ranks=50,80,100"):
        assert row["flag"] == "outside range; unseen regime"
        assert row["low"] < truth(row["ranks"]) < row["high"]


def test_nested_regions_cost_once_and_have_short_names():
    shares = {"main": 1, "main/solve": 0.8, "main/solve/wait": 0.5, "main/wait": 0.1}
    rows = [
        (path, path.split("/")[-1], p, share * 3600 / p)
        for path, share in shares.items()
        for p in (1, 2, 4, 8)
    ]
    model = (
        "model",
        write("runs.csv", "path,region,ranks,time", rows),
        "--params",
        "ranks",
        "--metric",
        "time",
    )
    done = perfloom(*model, "--suggest", 1, "--grid", "ranks=6", "--report", "report.json")
    assert float(next(csv.DictReader(io.StringIO(done.stdout)))["core_hours"]) == pytest.approx(1, rel=0.01)
    groups = json.loads(Path("report.json").read_text())["sections"]["groups"]["tables"]["groups"]["rows"]
    assert [group["group"] for group in groups] == ["main", "…/solve", "…/solve/wait", "main/wait"]
    assert [group["path"] for group in groups] == list(shares)


def test_a_negative_metric_has_relative_errors():
    rng = random.Random(11)
    [group], _ = fit([(p, n, -n / p * rng.gauss(1, 0.05)) for p, n in GRID])
    assert 0.025 < group["error"] < 0.07
    assert predict([(48, 1500)])[0]["predicted"] == pytest.approx(-1500 / 48, rel=0.05)


def test_the_inverse_questions():
    fit([(*point, law(*point)) for point in GRID])
    candidates = range(1, 201)
    grid = ("--grid", "ranks=1:200:1", "--grid", "size=10000,4000000")
    rows = ask(*grid, "--fastest", "ranks")
    assert [(row["ranks"], row["flag"]) for row in rows] == [(20, ""), (200, "outside range; last candidate")]
    row = ask(*grid, "--largest", "ranks", "--efficiency", "0.8")[0]
    assert row["ranks"] == max(p for p in candidates if law(1, 10000) / law(p, 10000) / p >= 0.8)
    row = ask(*grid, "--largest", "ranks", "--efficiency", "0.8", "--weak")[0]
    assert row["ranks"] == 200
    # Without candidates it keeps to the samples' range, and to their powers of two.
    assert ask(write("sizes.csv", "size", [[10000]]), "--fastest", "ranks")[0]["ranks"] == 16


def test_suggestions_are_new_runs_where_little_is_known():
    rng = random.Random(6)
    points = scattered(30, rng, most_ranks=24)
    write("runs.csv", "ranks,size,time", [(*point, node(*point) * rng.gauss(1, 0.02)) for point in points])
    grid = ("--grid", "ranks=4:96:4", "--grid", "size=1M:16M", "--steps", "ranks=24")
    rows = list(
        csv.DictReader(io.StringIO(perfloom("model", "runs.csv", *FIT, "--suggest", 6, *grid).stdout))
    )
    assert len({(row["ranks"], row["size"]) for row in rows}) == 6
    assert sum(int(row["ranks"]) > 24 for row in rows) >= 4
    assert 0.3 < sum(float(row["gain"]) for row in rows) <= 1
    ranks, size = int(rows[0]["ranks"]), int(rows[0]["size"])
    assert 0.25 < float(rows[0]["core_hours"]) / (ranks * node(ranks, size) / 3600) < 4


def test_the_same_rows_in_any_order_give_the_same_file():
    fit_nodes()
    first = Path("m.json").read_bytes()
    header, *lines = Path("runs.csv").read_text().splitlines()
    fit([line.split(",") for line in reversed(lines)], header=header)
    assert Path("m.json").read_bytes() == first


def test_bad_rows_and_groups_are_named_and_cost_the_others_nothing():
    rows = [("good", *point, law(*point)) for point in GRID]
    rows += [("good", 5, 5, "crashed"), ("good", "", 5, 1), ("good", 6, 6, -1), ("good", 7, 7, "nan")]
    rows += [("few", 1, 1, 1), ("few", 2, 1, 1), *(("flat", p, 1000, 8 / p) for p in (1, 2, 4, 8))]
    groups, warnings = fit(rows, header="kernel,ranks,size,time")
    assert [group["group"] for group in groups] == ["flat", "good"]
    for expected in (
        "good: runs.csv, line 27: time is 'crashed', which is no number",
        "good: runs.csv, line 28: ranks is missing",
        "good: runs.csv, line 29: time is -1",
        "good: runs.csv, line 30: time is",
        "few: no model, since it has 2 different points and needs at least 3",
        "flat: size is always 1000",
    ):
        assert expected in warnings
    good, few, flat = predict([("good", 8, 3000), ("few", 1, 1), ("flat", 2, 2000)], "kernel,ranks,size")
    assert good["predicted"] == pytest.approx(law(8, 3000))
    assert (few["predicted"], few["flag"]) == ("", "no model")
    assert flat["flag"] == "outside range"
    assert flat["high"] >= 1.99 * flat["predicted"]


@pytest.mark.parametrize(
    "truth", [lambda p, n: n * math.log2(p / 4), lambda p, n: p - n / 200, lambda p, n: 0]
)
def test_metrics_that_reach_zero_or_change_sign(truth):
    fit([(*point, truth(*point)) for point in GRID])
    for row in predict([(4, 3000), (24, 12000)]):
        assert row["predicted"] == pytest.approx(truth(row["ranks"], row["size"]), rel=0.05, abs=0.01)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("model runs.csv --metric time", "--params needs one to 4"),
        ("model runs.csv --params ranks,sise --metric time", "no column 'sise'"),
        ("model runs.csv --params ranks,time --metric time", "'time' stands twice"),
        ("model runs.csv --params ranks --metric time --where ranks=4 -o new.json", "ranks is always 4"),
        ("model runs.csv --params ranks,size --metric time -o runs.csv", "must end in .json"),
        ("model runs.csv --params ranks,size --metric time --suggest 2", "every candidate has been measured"),
        ("predict m.json", "either in POINTS.csv or as --grid ranks="),
        ("predict m.json short.csv", "short.csv: it has no column 'size'"),
        ("predict m.json words.csv", "words.csv, line 3: size is 'big'"),
        ("predict m.json --grid ranks=0 --grid size=1", "only positive values"),
        ("predict m.json --grid ranks=1:1e9:1 --grid size=1", "at most 1000000 points"),
        ("predict m.json --grid size=1 --largest ranks --efficiency 80", "at most 1"),
        ("predict runs.csv runs.csv", "runs.csv cannot be read as a model"),
    ],
)
def test_refusals(command, message):
    fit([(*point, law(*point)) for point in GRID])
    write("short.csv", "ranks,other", [(1, 2)])
    write("words.csv", "ranks,size", [(1, 2), (2, "big")])
    before = files()
    done = perfloom(*command.split(), status=2)
    assert message in done.stderr
    assert (done.stdout, files()) == ("", before)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model.update(version=2), "its version is 2"),
        (lambda model: model["groups"][0]["members"][0]["trend"].pop(), "Gaussian processes are damaged"),
        (lambda model: model["groups"][0]["samples"].clear(), "samples are damaged"),
        (lambda model: model["structure"]["steps"][0].update(parameter=9), "steps are damaged"),
        (lambda model: model["groups"][0].update(interval=-1), "intervals are damaged"),
        (lambda model: model["groups"][0]["members"][0].update(weight_inside=7), "weights are damaged"),
        (lambda model: model["groups"][0]["samples"][0].__setitem__(2, -1), "-1 is out of range"),
        (lambda model: model["groups"][0]["samples"][0][0].__setitem__(0, 1e9), "samples are damaged"),
        (lambda model: model.pop("groups"), "'groups' not found"),
    ],
)
def test_a_damaged_model_is_refused(damage, message):
    model = json.loads((GOLDEN / "model-v1.json").read_text())
    damage(model)
    Path("m.json").write_text(json.dumps(model))
    assert message in perfloom("predict", "m.json", GOLDEN / "model-v1.csv", status=2).stderr


def test_version_1_still_gives_its_predictions():
    rows = ask(GOLDEN / "model-v1.csv", model=GOLDEN / "model-v1.json")
    for row, stored in zip(
        rows, csv.DictReader((GOLDEN / "model-v1.csv").read_text().splitlines()), strict=True
    ):
        assert row["flag"] == stored["flag"]
        for column in ("predicted", "low", "high"):
            assert row[column] == pytest.approx(float(stored[column]), rel=1e-6)


def test_the_page_draws_the_group_that_is_searched_for(browser):
    names = ("alpha", "<b>beta</b>")
    rows = [(name, p, n, law(p, n) if name == "alpha" else n / p) for name in names for p, n in GRID]
    perfloom(
        "model", write("runs.csv", "kernel,ranks,size,time", rows), *FIT, "--by", "kernel", "-o", "m.html"
    )
    page = browser.new_page()
    faults = []
    page.on("pageerror", lambda fault: faults.append(fault.message))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.set_content(Path("m.html").read_text())
    assert page.locator(".surrogate .js-plotly-plot").count() == 4
    page.get_by_label("Find a group").fill("ALPH")
    assert "0.05 * ranks" in page.inner_text(".surrogate-summary")
    page.get_by_label("Find a group").fill("<b>")
    assert page.inner_text(".chooser select") == "<b>beta</b>"
    assert page.inner_text(".surrogate-summary").endswith("time = 1 * size / ranks")
    dots = page.evaluate("document.querySelector('.surrogate .js-plotly-plot').data[1]")
    assert dots["z"] == pytest.approx([n / p for p, n in zip(dots["x"], dots["y"], strict=True)], rel=1e-3)
    assert faults == []


def test_points_may_spell_their_header_in_another_case():
    fit([(ranks, size, size / ranks) for ranks, size in GRID])
    assert ask(write("points.csv", "Ranks,SIZE", [(8, 2000)]))[0]["predicted"] == pytest.approx(250, rel=0.01)


def test_the_process_answers_where_the_chosen_formula_is_not_positive():
    fit([(ranks, size, size / ranks) for ranks, size in GRID])
    model = json.loads(Path("m.json").read_text())
    for member in model["groups"][0]["members"]:
        member["weight_inside"] = float(member["method"] == "pmnf")
        member["weight_outside"] = float(member["method"] == "gp")
        if member["method"] == "pmnf":
            member["formula"] = [member["formula"][0] | {"coefficient": -1.0}]
    Path("m.json").write_text(json.dumps(model))
    assert ask("--grid", "ranks=12", "--grid", "size=3000")[0]["predicted"] == pytest.approx(250, rel=0.02)
