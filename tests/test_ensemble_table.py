"""`table` on many runs."""

import statistics
from pathlib import Path

import pytest
from cali_files import write_cali
from harness import perfloom, table
from synthetic import entry, region, write_rank

FIELDS = ("--path-fields", "run_{ranks}_{size}")


@pytest.fixture
def _tunings():
    """Tuning a is the faster for f, and b for g, although a lacks its longest run."""
    for size in (1, 2, 10):
        for tuning, f, g in (("a", 1, 4), ("b", 2, 3)):
            times = {"main": (f + g) * size, "main/f": f * size, "main/g": g * size}
            if (tuning, size) != ("a", 10):
                write_cali(
                    f"runs/run_04_{size}/{tuning}.cali", times, tuning=tuning, jobsize=7, size="hidden"
                )


def lines(*options, path="runs"):
    return perfloom("table", path, *options).stdout.splitlines()[1:]


@pytest.mark.usefixtures("_tunings")
def test_a_file_for_each_region():
    options = ("--leaves", "--where", "tuning = b", "--columns", "ranks,size,Avg time/rank", "--sort", "size")
    perfloom("table", "runs", *FIELDS, *options, "-o", "csv/new/of-{region}.csv")
    assert sorted(path.name for path in Path("csv/new").iterdir()) == ["of-f.csv", "of-g.csv"]
    assert Path("csv/new/of-g.csv").read_text() == "ranks,size,Avg time/rank\n4,1,3\n4,2,6\n4,10,30\n"


@pytest.mark.usefixtures("_tunings")
def test_best_compares_only_shared_points():
    assert set(lines(*FIELDS, "--leaves", "--best", "tuning", "--columns", "region,tuning")) == {"f,a", "g,b"}


@pytest.mark.usefixtures("_tunings")
def test_grouping():
    (row,) = table("regions", "--region", "*/g", "--group-by", "region", "--columns", "seconds", path="runs")
    times = [4, 3, 8, 6, 30]
    expected = [5, statistics.mean(times), 6, 3, 30, statistics.stdev(times)]
    assert list(row)[1:] == [f"{name}(seconds)" for name in ("count", "mean", "median", "min", "max", "std")]
    assert [float(value) for value in list(row.values())[1:]] == pytest.approx(expected)
    options = (
        "--group-by",
        "region,tuning",
        "--columns",
        "seconds",
        "--stats",
        "max",
        "--sort",
        "max(seconds):desc",
    )
    assert lines(*options)[:2] == ["main,b,50", "g,b,30"]


@pytest.mark.usefixtures("_tunings")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--columns", "avg time"], "Did you mean 'Avg time/rank'"),
        (["--sort", "tunnig"], "Did you mean 'tuning'"),
        (["--region", "mian"], "matches no region. Did you mean 'main'"),
        (["--group-by", "region", "--columns", "tuning"], "tuning holds text"),
        (["--group-by", "region", "--stats", "medain"], "'median'"),
        (["--path-fields", "job_{n}"], "matches none of the paths"),
        (["--path-fields", "run_{a}{b}"], "nothing stands between two fields"),
        (["--path-fields", "run_{seconds}"], "has a column seconds of its own"),
        (["--path-fields", "run_04_{n}0"], "runs/run_04_1/a.cali: its path does not match"),
        (["--view", "runs", "--leaves"], "--leaves needs the regions view"),
        (["--view", "calls"], "holds a Caliper profile, which the calls view does not show"),
    ],
)
def test_mistakes_get_their_remedy(options, message):
    assert message in perfloom("table", "runs", *options, status=2).stderr


@pytest.mark.usefixtures("_tunings")
def test_columns_are_listed():
    assert {"path,view,true", "Avg time/rank,metric,true", "tuning,metadata,false"} <= set(
        lines("--list-columns")
    )


def test_path_fields_span_folders_and_keep_versions_as_text(monkeypatch):
    for version in ("1.1", "1.10"):
        write_cali(f"runs/v{version}/x-0.5.cali", {"main": 1})
    options = ("--path-fields", "v{version}/*-{step}", "--columns", "version,step", "--where", "step < 1")
    assert lines(*options) == ["1.1,0.5", "1.10,0.5"]
    monkeypatch.chdir("runs/v1.1")
    assert lines(*options, path=".") == ["1.1,0.5"]


def test_names_stay_text_and_inside_the_folder():
    names = ["..", "../up", "/abs", "a/b", "a%2Fb", "=cmd()", ""]
    write_cali("a.cali", [((name,), {"v": 1.0}) for name in names])
    perfloom("table", "a.cali", "--columns", "region", "-o", "out/{region}/t.csv")
    written = [path for path in Path().rglob("*.csv")]
    assert len(written) == len(names)
    assert all(path.resolve().parent.parent == Path("out").resolve() for path in written)
    assert Path("out/=cmd()/t.csv").read_text() == "region\n'=cmd()\n"


def test_output_is_the_same_for_any_thread_count():
    for at in range(300):
        write_cali(f"runs/{at}.cali", [(f"main/f{at % 17}", {f"m{at % 5}": at * 1.0})], **{f"k{at % 3}": at})
    for options in (["table"], ["table", "--view", "runs"], ["report", "--metric", "m1", "--format", "json"]):
        assert perfloom(*options, "runs", "--threads", 1).stdout == perfloom(*options, "runs").stdout


def test_profiles_and_caliper_files_share_a_table():
    Path("runs").mkdir()
    write_rank("runs/n_1.spool", 0, 1, 5, [region(1, "solve", 2), entry("MPI_Send", 1, 0.1, 0, 8)])
    write_cali("runs/n_2.cali", {"solve": 3})
    options = ("--path-fields", "n_{ranks}", "--columns")
    assert lines(*options, "ranks,path,seconds,exclusive_seconds,visits") == [
        "1,(whole run),5,3,1",
        "1,solve,2,2,1",
        "2,solve,3,3,",
    ]
    assert lines("--view", "calls", "--path-fields", "{ranks}_", "--columns", "ranks,call") == ["n,MPI_Send"]


def test_best_is_not_the_variant_that_did_least():
    for size in (1, 10, 100):
        write_cali(
            f"runs/a{size}.cali", {"main": 3 * size, "main/f": size, "main/g": size}, tuning="a", n=size
        )
    write_cali("runs/b.cali", {"main": 1, "main/f": 0.9}, tuning="b", n=1)
    result = perfloom("table", "runs", "--best", "tuning", "--columns", "region,tuning")
    assert set(result.stdout.splitlines()[1:]) == {"f,a", "g,a"}
    assert "leaves out main" in result.stderr
