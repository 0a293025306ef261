"""The Python package gives what the command line gives."""

import json
import multiprocessing
import os
import pickle
import random
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pandas
import perfloom
import pytest
from cali_files import write_cali
from harness import BUILD, ROOT, run, started
from harness import perfloom as command
from synthetic import write_stencil

GOLDEN = ROOT / "tests/golden"
FIELDS = "run_{ranks}_{size}"
FIT = {"params": ["ranks", "size"], "metric": "seconds"}


def words(options):
    """The command line's spelling of keywords."""
    for name, value in options.items():
        option = "-k" if name == "k" else "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            yield from [option] if each is True else [option, each]


def write_runs(folder, slowdown=1):
    noise = random.Random(slowdown)
    for ranks in (2, 4, 8, 16):
        for size in (100, 200, 400, 800):
            for repeat in range(3):
                solve, halo = slowdown * size / ranks * noise.uniform(1, 1.02), ranks * noise.uniform(1, 1.02)
                times = {"main": solve + halo + 1, "main/solve": solve, "main/halo": halo}
                write_cali(f"{folder}/run_{ranks}_{size}/{repeat}.cali", times)
    return folder


@pytest.fixture
def folder():
    return write_runs("runs")


@pytest.fixture
def metrics():
    noise = random.Random(3)
    rows = []
    for row in range(40):
        sources = [noise.gauss(0, 1) for _ in range(3)]
        rows.append(
            {"name": f"k{row}"} | {f"m{at}": sources[at % 3] + noise.gauss(0, 0.2) for at in range(9)}
        )
    pandas.DataFrame(rows).to_csv("metrics.csv", index=False)
    return "metrics.csv"


def assert_same_table(table, *arguments):
    printed = command(*arguments).stdout
    table.save("python.csv")
    assert Path("python.csv").read_text() == printed
    expected = pandas.read_csv("python.csv")
    actual = table.to_pandas()
    assert list(actual.columns) == table.columns
    assert len(table) == len(expected) > 0
    for name in expected:
        assert actual[name].isna().tolist() == expected[name].isna().tolist(), name
        assert actual[name].dropna().tolist() == expected[name].dropna().tolist(), name


@pytest.mark.parametrize(
    ("path", "options"),
    [
        *[("v1.perfloom", {"view": view}) for view in ("regions", "runs", "ranks", "calls", "traffic")],
        ("v1.perfloom", {"per_rank": True}),
        ("v1.perfloom", {"view": "calls", "where": ["bytes > 0", "rank = 1"], "sort": "seconds:desc"}),
        ("bench-v1.json", {}),
        ("model-v1.csv", {}),
    ],
)
def test_each_view_is_the_command_lines(path, options):
    for source in (GOLDEN / path, perfloom.read(GOLDEN / path)):
        assert_same_table(perfloom.table(source, **options), "table", GOLDEN / path, *words(options))


@pytest.mark.parametrize(
    "options",
    [
        {"view": "records"},
        {"leaves": True, "columns": ["size", "Avg time/rank"], "sort": ["size:desc", "ranks"]},
        {"region": "h*", "group_by": ["ranks"], "stats": ["median", "count"], "columns": "seconds"},
        {"best": "ranks", "threads": 1},
    ],
)
def test_options_for_ensembles_are_the_command_lines(folder, options):
    table = perfloom.table(perfloom.read(folder, path_fields=FIELDS), **options)
    assert_same_table(table, "table", folder, "--path-fields", FIELDS, *words(options))


def test_runs_never_mix_old_files_with_new_ones(folder):
    runs = perfloom.read(folder)
    write_cali("runs/late.cali", {"main": 1})
    assert len(perfloom.table(runs, "records")) == 3 * len(runs) == 144
    write_cali("runs/run_2_100/0.cali", {"main": 1})
    assert len(perfloom.table(runs)) == 144
    with pytest.raises(perfloom.Error, match=r"runs/run_2_100/0\.cali is needed again"):
        perfloom.table(runs, per_rank=True)
    with pytest.raises(perfloom.Error, match="Give it to read"):
        perfloom.table(runs, path_fields=FIELDS)


def test_keywords_as_people_write_them(folder, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    table = perfloom.table("~/runs", columns="region,seconds", leaves=numpy.True_, where=f"complete = {True}")
    assert (table.columns, len(table)) == (["region", "seconds"], 96)
    with pytest.raises(TypeError, match="where one string is wanted"):
        perfloom.report(folder, metric=["seconds"])
    with pytest.raises(TypeError, match="a DataFrame is given where paths are wanted"):
        perfloom.read(table.to_pandas())


def assert_same_report(report, *arguments, status=0):
    assert report.text() == str(report) == command(*arguments, status=status).stdout
    assert report.json() == json.loads(command(*arguments, "--format", "json", status=status).stdout)
    report.save("python.html")
    command(*arguments, "-o", "command.html", status=status)
    assert report.html() == Path("python.html").read_text() == Path("command.html").read_text()


@pytest.mark.parametrize("options", [{}, {"detail": "terse", "machine": GOLDEN / "bench-v1.json"}])
def test_report_of_a_run(options):
    spool = write_stencil("run.spool", 3, 3, 3)
    report = perfloom.report(spool, **options)
    assert_same_report(report, "report", spool, *words(options))
    report.save("run.xml")
    assert Path("run.xml").read_text() == command("report", spool, "--format", "ipm-xml").stdout


def test_report_of_an_ensemble(folder):
    options = {"path_fields": FIELDS, "params": ["size", "ranks"], "metric": "exclusive_seconds"}
    assert_same_report(perfloom.report(folder, **options), "report", folder, *words(options))


def test_compare(folder):
    slower = write_runs("slower", 2)
    options = {"path_fields": FIELDS, "fail_above": 20}
    comparison = perfloom.compare(folder, slower, **options)
    assert comparison.failed
    assert_same_report(comparison, "compare", folder, slower, *words(options), status=1)
    assert not perfloom.compare(slower, folder, **options).failed


@pytest.mark.parametrize(
    "options", [{}, {"k": 2, "id": "name", "without": ["m8"], "refine": True, "seed": 4}]
)
def test_cluster(metrics, options):
    assert_same_report(perfloom.cluster(metrics, **options), "cluster", metrics, *words(options))
    from_frame = perfloom.cluster(pandas.read_csv(metrics), **options).json()
    from_file = perfloom.cluster(metrics, **options).json()
    assert [from_frame[key] for key in ("variables", "merge", "height", "k")] == [
        from_file[key] for key in ("variables", "merge", "height", "k")
    ]


def test_model_predict_and_suggest(folder):
    options = FIT | {"path_fields": FIELDS, "leaves": True}
    model = perfloom.model(folder, **options)
    assert model.report().text() == command("model", folder, *words(options), "-o", "command.json").stdout
    model.save("python.json")
    assert Path("python.json").read_text() == Path("command.json").read_text()
    suggested = model.suggest(3, grid={"ranks": [3, 6, 12]})
    assert_same_table(suggested, "model", folder, *words(options), "--suggest", 3, "--grid", "ranks=3,6,12")
    fastest = perfloom.predict("command.json", grid={"size": 300, "ranks": "2:16"}, fastest="ranks")
    assert_same_table(
        fastest, "predict", "python.json", "--grid", "size=300", "--grid", "ranks=2:16", "--fastest", "ranks"
    )

    frame = perfloom.table(folder, path_fields=FIELDS, leaves=True).to_pandas()
    points = pandas.DataFrame({"Region": ["solve"], "RANKS": [6], "size": [300.0]})
    for each in (model, perfloom.model(frame, **FIT)):
        predicted = perfloom.predict(each, points).to_pandas()
        assert predicted["predicted"].tolist() == pytest.approx([50.5], rel=0.03)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("table", {"columns": "secnds"}),
        ("table", {"view": "call"}),
        ("table", {"stats": "mean"}),
        ("table", {"threads": 0}),
        ("report", {"detail": "long"}),
        ("report", {"machine": "runs"}),
        ("cluster", {"k": 0}),
        ("model", FIT | {"method": "best"}),
    ],
)
def test_errors_are_the_command_lines(folder, name, options):
    with pytest.raises(perfloom.Error) as raised:
        getattr(perfloom, name)(folder, **options)
    assert f"perfloom: {raised.value}\n" == command(name, folder, *words(options), status=2).stderr
    assert pickle.loads(pickle.dumps(raised.value)).args == raised.value.args


def test_bad_files_raise_or_warn(folder):
    Path(os.fsdecode(b"runs/\xff.cali")).write_text("__rec=ctx,ref=999\n")
    with pytest.raises(perfloom.Error, match=r"runs/.\.cali: it ends at line 1"):
        perfloom.read(folder)
    with pytest.warns(perfloom.InputWarning, match="left out runs/") as caught:
        runs = perfloom.read(folder, keep_going=True)
    assert caught[0].filename == __file__
    assert (len(runs), runs.warnings) == (48, [str(caught[0].message)])
    with pytest.raises(TypeError, match="leafs"):
        perfloom.table(runs, leafs=True)
    with pytest.raises(TypeError, match="take collected data frames"):
        perfloom.model({"ranks": [1]}, **FIT)


def test_other_threads_run_during_a_call():
    """The reader waits on a pipe that only another Python thread fills."""
    os.mkfifo("slow.cali")
    write_cali("whole.cali", {"main": 2})
    script = """
import pathlib, threading, perfloom
text = pathlib.Path("whole.cali").read_text()
threading.Timer(0.2, pathlib.Path("slow.cali").write_text, [text]).start()
print(len(perfloom.table("slow.cali")))
"""
    assert run(sys.executable, "-c", script, env={"PYTHONPATH": BUILD / "python"}).stdout == "1\n"


def test_threads_and_forks_share_runs(folder):
    runs = perfloom.read(folder)
    with ThreadPoolExecutor(4) as pool:
        sizes = pool.map(lambda view: perfloom.table(runs, view).to_arrow().num_rows, ["records", "runs"] * 8)
    assert list(sizes) == [144, 48] * 8
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(len(perfloom.read(folder))))
    child.start()
    child.join(60)
    assert child.exitcode == 48


def test_python_exits_while_a_daemon_thread_is_in_a_call(folder):
    script = """
import threading, time, perfloom
def work():
    while True:
        perfloom.report("runs")
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)
"""
    assert run(sys.executable, "-c", script, env={"PYTHONPATH": BUILD / "python"}).stderr == ""


def test_ctrl_c_stops_a_call_that_would_take_minutes():
    noise = random.Random(1)
    pandas.DataFrame({f"m{at}": [noise.random() for _ in range(600)] for at in range(500)}).to_csv("wide.csv")
    script = """
import perfloom
runs = perfloom.read("wide.csv")
try:
    print("started", flush=True)
    perfloom.cluster(runs, resamples=10_000, threads=1)
except KeyboardInterrupt:
    print("stopped", len(perfloom.table(runs).to_arrow()))
"""
    with started(sys.executable, "-c", script, env={"PYTHONPATH": BUILD / "python"}) as process:
        assert process.stdout.readline() == "started\n"
        threading.Timer(0.5, process.send_signal, [signal.SIGINT]).start()
        assert process.communicate(timeout=60) == ("stopped 600\n", "")
