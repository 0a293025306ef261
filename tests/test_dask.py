"""`perfloom.dask`: its tables against the command line's, and imports that are repeated or cut short."""

import fcntl
import json
import logging
import os
import re
import resource
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path

import dask.config
import dask.dataframe as dd
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cali_files import AVG, write_cali, write_json_split
from distributed import Client, LocalCluster
from harness import PROFILE, ROOT, record, run, table
from harness import perfloom as command_line
from perfloom import Error, InputWarning
from perfloom.dask import SCHEMAS, Summary, read, to_parquet
from synthetic import write_late_rank

GOLDEN = ROOT / "tests/golden"
MANUAL = (ROOT / "docs/archive.md").read_text()
VIEWS = [view for view in SCHEMAS if view != "errors"]
JANUARY, MONTH = 1_799_000_000, 31 * 86400  # of 2027

pytestmark = pytest.mark.filterwarnings("ignore:left out bad files")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = {"distributed.scheduler.allowed-failures": 1, "distributed.worker.profile.enabled": False}
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path_factory.mktemp("workers")),
            silence_logs=logging.CRITICAL,
        ) as started,
    ):
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2, timeout=60)
        yield connected


def aged(spool):
    for rank in Path(spool).iterdir():
        os.utime(rank, (1e9, 1e9))


def write_runs(numbers, folder="profiles"):
    """Each has its own number in its times, and they fall into three months."""
    for number in numbers:
        path = Path(folder, f"user{number % 2}", f"{number:03}")
        path.parent.mkdir(parents=True, exist_ok=True)
        start = JANUARY + number % 3 * MONTH
        if number % 4:
            write_cali(f"{path}.cali", {"main": number + 1, "main/solve": number}, launchdate=start)
        else:
            aged(write_late_rank(f"{path}.spool", 2, number + 1, start=start))
    return Path(folder).resolve()


def write_each_kind(folder):
    """Those that need no MPI."""
    folder = write_runs(range(4), folder)
    shutil.copy(GOLDEN / "v1.perfloom", folder)
    command_line("report", GOLDEN / "v1.perfloom", "-o", folder / "v1.ipm.xml")
    aged(write_late_rank(folder / "killed.spool", 2, 1, flags=0))
    nodes = [{"label": "main", "column": "path"}]
    write_json_split(folder / "split.json", ["path", "time"], [[0, 2.5]], nodes)
    records = [("main", {AVG: 2.0, "visits": 0.5, "ratio": float("nan")})]
    facts = {"cmdline": "[/opt/lulesh,-i]", "numhosts": 2, "jobsize": 8}
    write_cali(folder / "odd.cali", records, cores="many", start="soon", user="secret", size=1.5, **facts)
    return folder


def stored(view, columns="*", folder="archive"):
    return duckdb.sql(f"SELECT {columns} FROM '{folder}/{view}/**/*.parquet'").to_arrow_table().to_pylist()


def names(view="runs", column="run"):
    return sorted(Path(row[column]).name for row in stored(view, column))


def comparable(rows, columns):
    """As the command line's cells, whatever the numbers' types."""

    def cell(value):
        try:
            return (
                "" if value is None else str(value).lower() if isinstance(value, bool) else repr(float(value))
            )
        except ValueError:
            return value

    return Counter(tuple(cell(row[name]) for name in columns) for row in rows)


CHECKED = {
    "runs": ["run", "ranks", "complete", "waiting_seconds"],
    "regions": ["run", "path", "seconds", "exclusive_seconds"],
}


def expected(profiles):
    return {
        view: comparable(table(view, "--columns", ",".join(columns), "--keep-going", path=profiles), columns)
        for view, columns in CHECKED.items()
    }


def imported(folder="archive"):
    return {
        view: comparable(pq.read_table(f"{folder}/{view}", columns=columns).to_pylist(), columns)
        for view, columns in CHECKED.items()
    }


def files_of(folder="archive"):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*") if path.is_file()}


def test_every_table_is_the_command_lines(client, openmpi):
    profiles = write_each_kind("profiles")
    (profiles / "odd.cali").unlink()
    record(*openmpi.scenario(3, "ring", 4))
    shutil.move(PROFILE, profiles)
    assert to_parquet("profiles", "archive", views=VIEWS, files_per_task=4) == Summary(added=9)
    own = {"format", "start", "metadata", "metrics", "file_bytes", "file_modified_ns"}
    for view in VIEWS:
        columns = [name for name in SCHEMAS[view].names if name not in own]
        rows = comparable(table(view, "--columns", ",".join(columns), path=profiles), columns)
        assert comparable(stored(view, ", ".join(columns)), columns) == rows
        frame = read("profiles", view=view, files_per_task=4)
        computed = frame.compute()
        assert (frame.npartitions, dict(computed.dtypes)) == (3, dict(frame.dtypes))
        assert comparable(pa.Table.from_pandas(computed).to_pylist(), columns) == rows
        assert len(dd.read_parquet(f"archive/{view}").compute()) == rows.total()
    months = Counter(row["month"] for row in stored("runs", "month") if row["month"][-2:] != "01")
    assert months >= Counter({"0000-00": 1, "2027-02": 1, "2027-03": 1})


def test_a_runs_rows_do_not_depend_on_its_neighbours():
    write_each_kind("profiles")
    for size in (1, 100):
        to_parquet("profiles", f"by-{size}", views=VIEWS, files_per_task=size)
    for view in VIEWS:
        alone, together = (sorted(map(repr, pq.read_table(f"by-{n}/{view}").to_pylist())) for n in (1, 100))
        assert alone == together
    runs = {Path(row["run"]).name: row for row in pq.read_table("by-100/runs").to_pylist()}
    odd = runs["odd.cali"]
    facts = [odd[name] for name in ("format", "program", "command", "ranks", "hosts", "cores", "start")]
    assert facts == ["caliper", "lulesh", "[/opt/lulesh,-i]", 8, 2, None, None]
    assert dict(odd["metadata"]).items() >= {"cores": "many", "size": "1.5", "jobsize": "8"}.items()
    assert "secret" not in repr(odd)
    assert runs["001.cali"]["start"].timestamp() == JANUARY + MONTH
    assert [runs[name]["format"] for name in ("v1.perfloom", "v1.ipm.xml")] == ["perfloom", "ipm"]
    [region] = [row for row in stored("regions", folder="by-100") if row["run"] == odd["run"]]
    assert repr(region["metrics"]) == "[('Avg time/rank', 2.0), ('visits', 0.5), ('ratio', nan)]"
    assert (region["seconds"], region["visits"]) == (2, None)


def test_a_frame_takes_metadata_and_metrics_as_columns():
    for size in (1, 2, 3):
        write_cali(
            f"profiles/{size}.cali", {"main": size, "main/solve": 0.5}, **{"size": size} if size > 1 else {}
        )
    frame = read("profiles", view="regions", metadata=["size"], metrics=["Avg time/rank"], files_per_task=2)
    assert frame.groupby("size")["Avg time/rank"].sum().compute().to_dict() == {"2": 2.5, "3": 3.5}
    assert (len(frame), frame["size"].isna().sum().compute()) == (6, 2)
    Path("nothing").mkdir()
    assert list(read("nothing").compute().columns) == list(read("profiles").columns)
    with pytest.raises(Error, match="already has a column 'ranks'"):
        read("profiles", metadata=["ranks"])
    with pytest.raises(Error, match="there is no view 'run'"):
        read("profiles", view="run")


def test_a_frame_names_its_bad_files():
    write_runs(range(3))
    Path("profiles/cut.perfloom").write_text("PERFLOOM")
    with pytest.raises(Error, match=r"cut\.perfloom: the profile is cut short"):
        read("profiles").compute()
    with pytest.warns(InputWarning, match=r"left out .*cut\.perfloom"):
        assert len(read("profiles", keep_going=True).compute()) == 3
    assert [Path(file).name for file in read("profiles", view="errors").compute().file] == ["cut.perfloom"]


def test_the_manuals_query_ranks_applications():
    Path("profiles").mkdir()
    hour = 3600
    runs = [
        ("flat", 9, hour, None, None),
        ("flat", 3, hour / 2, None, None),
        ("hybrid", 3, hour, ["0-7", "8-15", "16-23"], [8, 8, 8]),
        ("crowded", 4, hour, ["0-1"] * 4, [2] * 4),
    ]
    for number, (program, *shape) in enumerate(runs):
        aged(
            write_late_rank(
                f"profiles/{number}.spool", *shape, program=program, start=JANUARY + number * MONTH
            )
        )
    aged(write_late_rank("profiles/killed.spool", 20, hour, program="flat", flags=0))
    write_cali("profiles/other.cali", {"main": 1e9}, executable="flat")
    scope = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.S)[:2]:
        exec(example, scope)
    [query] = re.findall(r"```sql\n(.*?)```", MANUAL, re.S)
    answer = [("hybrid", 1, 16, 48, 1 / 3), ("flat", 2, 9, 21, 9 / 21), ("crowded", 1, 1.5, 4, 0.375)]
    assert duckdb.sql(query).fetchall() == [pytest.approx(row) for row in answer]
    since = query.replace("IS NOT NULL", "IS NOT NULL AND month >= '2027-03'")
    assert [row[0] for row in duckdb.sql(since).fetchall()] == ["hybrid", "crowded"]
    assert scope["lost"]["hybrid"] == pytest.approx(16 * hour)


def test_a_rerun_adds_only_what_is_new_however_it_is_reached(monkeypatch):
    profiles = write_runs(range(6))
    Path("profiles/job.out").write_text("done")
    shutil.copy(GOLDEN / "bench-v1.json", profiles)
    assert to_parquet("profiles", "archive") == Summary(added=6, ignored=2)
    before = files_of()
    Path("link").symlink_to("profiles")
    Path("profiles/user0/latest.cali").symlink_to("../user1/001.cali")
    Path("profiles/user0/loop").symlink_to("..")
    shutil.copytree("profiles/user1", "profiles/.snapshot")
    with monkeypatch.context() as patch, pytest.warns(InputWarning, match="loop is a link to a folder"):  # noqa: PT031
        patch.chdir("profiles/user0")
        summary = to_parquet(["..", "../../link/user1", "002.cali"], "../../archive")
    assert (summary, files_of()) == (Summary(unchanged=6, ignored=2), before)
    Path("profiles/user0/loop").unlink()
    shutil.rmtree("profiles/.snapshot")
    Path("profiles/user0/latest.cali").unlink()
    Path("profiles/bench-v1.json").unlink()
    write_runs(range(6, 9))
    assert to_parquet("link", "archive") == Summary(added=3, unchanged=6, ignored=1)
    assert files_of().items() > before.items()
    assert imported() == expected(profiles)


def test_changed_deleted_and_moved_files():
    profiles = write_runs(range(8))
    to_parquet("profiles", "archive")
    write_cali("profiles/user1/001.cali", {"other": 7}, launchdate=JANUARY - MONTH)
    Path("profiles/user1/003.cali").write_text("")
    assert to_parquet("profiles", "archive") == Summary(added=1, unchanged=6, removed=2, failed=1)
    whole = expected(profiles)
    assert imported() == whole
    Path("profiles/user0/002.cali").unlink()
    Path("profiles/user1/003.cali").unlink()
    assert (to_parquet("profiles", "archive"), imported()) == (Summary(unchanged=6), whole)
    Path("profiles/user0").rename("profiles/moved")
    assert to_parquet("profiles/moved", "archive", prune=True) == Summary(added=3, removed=3)
    assert to_parquet("profiles", "archive", prune=True) == Summary(unchanged=6, removed=1)
    assert imported() == expected(profiles)


@pytest.mark.parametrize("prune", [False, True])
def test_moved_profiles_count_once_with_or_without_a_link_in_their_place(prune):
    write_runs(range(4))
    shutil.copy(GOLDEN / "v1.perfloom", "profiles/named.prof")
    shutil.copy(GOLDEN / "v1.perfloom", "profiles/old.perfloom.bak")
    Path("profiles/empty.cali").touch()
    assert to_parquet("profiles", "archive") == Summary(added=5, failed=1, ignored=1)
    moved = Summary(added=5, removed=5, failed=1, ignored=1)
    shutil.copytree("profiles", "copied", copy_function=shutil.copy)
    shutil.rmtree("profiles")
    Path("profiles").symlink_to("copied")
    assert to_parquet("profiles", "archive", prune=prune, spool_days=0) == moved
    assert (len(stored("runs")), len(stored("errors"))) == (5, 1)
    Path("copied/inner").mkdir()
    Path("copied/user0").rename("copied/inner/user0")
    assert to_parquet("profiles", "archive", prune=prune, spool_days=0).removed == 2
    assert len(stored("runs")) == 5


def test_bad_files_are_listed_until_they_are_repaired():
    profiles = write_runs(range(2))
    whole = (GOLDEN / "v1.perfloom").read_bytes()
    (profiles / "copying.perfloom").write_bytes(whole[:500])
    for name in ("empty.cali", "empty.ipm.xml", "empty.json", os.fsdecode(b"\xff.cali")):
        (profiles / "user0" / name).touch()
    (profiles / "user0/dead.cali").symlink_to("nowhere")
    with pytest.warns(InputWarning, match=r"left out bad files \(6\); archive/errors"):
        assert to_parquet("profiles", "archive") == Summary(added=2, failed=6)
    errors = {row["file"]: row["message"] for row in stored("errors")}
    assert all(message.startswith(file) for file, message in errors.items())
    assert errors[f"{profiles}/copying.perfloom"] in command_line("table", profiles, status=2).stderr

    (profiles / "copying.perfloom").write_bytes(whole)
    assert to_parquet("profiles/copying.perfloom", "archive") == Summary(added=1)
    assert names("errors", "file") == ["\\xff.cali", "dead.cali", "empty.cali", "empty.ipm.xml", "empty.json"]
    shutil.rmtree("profiles/user0")
    to_parquet("profiles", "archive")
    assert (names(), stored("errors")) == (["000.spool", "001.cali", "copying.perfloom"], [])


def test_a_running_job_is_imported_once_when_it_has_ended():
    Path("profiles").mkdir()
    spool = write_late_rank("profiles/run.perfloom.7.spool", 2, 1, flags=0)
    assert to_parquet("profiles", "profiles/archive") == Summary(postponed=1)
    assert to_parquet("profiles", "impatient", spool_days=0).added == 1
    shutil.rmtree(spool)
    shutil.copy(GOLDEN / "v1.perfloom", "profiles/run.perfloom")
    assert to_parquet("profiles", "profiles/archive") == Summary(added=1)
    assert stored("runs", "complete", "profiles/archive") == [{"complete": True}]


def test_large_folders_are_searched_in_pieces(monkeypatch):
    monkeypatch.setattr("perfloom.dask._listing.NAMES_A_TASK", 3)
    profiles = write_runs(range(50))
    assert to_parquet("profiles", "archive") == Summary(added=50)
    assert imported() == expected(profiles)


def test_an_import_that_dies_before_any_rename_resumes(monkeypatch):
    """A copy of the folder at that moment is what SIGKILL would leave."""
    profiles = write_runs(range(3))
    states = []

    def copying_first(rename):
        def renaming(*paths):
            states.append(shutil.copytree("archive", f"state-{len(states)}"))
            return rename(*paths)

        return renaming

    with monkeypatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(Path, name, copying_first(getattr(Path, name)))
        to_parquet("profiles", "archive", files_per_task=2)
        write_cali("profiles/user1/001.cali", {"other": 7}, launchdate=JANUARY)
        Path("profiles/empty.cali").touch()
        to_parquet("profiles", "archive")
    whole = expected(profiles)
    assert len(states) > 20
    for state in states:
        rows = {view: [] for view in SCHEMAS}
        for path in Path(state).rglob("*.parquet"):
            rows[path.parts[1]] += pq.ParquetFile(path).read().to_pylist()
        runs = Counter(row["run"] for row in rows["runs"])
        regions = Counter((row["run"], row["path"]) for row in rows["regions"])
        assert {*runs.values(), *regions.values()} <= {1}
        assert runs.keys() <= {run for run, _ in regions}
        assert to_parquet("profiles", state).failed == 1
        assert (imported(state), os.listdir(f"{state}/_work")) == (whole, [])


def test_workers_that_are_killed_lose_and_double_nothing(client):
    profiles = write_runs(range(40))
    here = Path.cwd()

    def sabotage():
        """One dies within a file, and the other when its task is written but not yet reported."""
        import pyarrow.parquet
        from perfloom.dask import _store

        def die_once(mark):
            if len(list(here.glob("archive/runs/*/part*"))) > 3 and not (here / mark).exists():
                (here / mark).touch()
                os.kill(os.getpid(), signal.SIGKILL)

        def write_table(rows, file, write=pyarrow.parquet.write_table, **options):
            write(rows.slice(0, 0), file)
            file.flush()
            die_once("within")
            file.truncate(file.seek(0))
            write(rows, file, **options)

        def sync(folder, sync=_store._sync):
            sync(folder)
            die_once("after")

        try:
            (here / "first").touch(exist_ok=False)
            pyarrow.parquet.write_table = write_table
        except FileExistsError:
            _store._sync = sync

    client.run(sabotage)
    assert to_parquet("profiles", "archive", files_per_task=1) == Summary(added=40)
    assert Path("within").exists()
    assert Path("after").exists()
    assert imported() == expected(profiles)


def test_a_file_that_no_worker_can_read_holds_up_no_other(client):
    profiles = write_runs(range(5))
    whole = expected(profiles)
    write_cali("profiles/user0/poison.cali", {"main": 1})

    def poison():
        from perfloom.dask import _importing

        def batch(files, read=_importing.Batch):
            paths = files["run"].to_pylist()
            if str(profiles / "user0/poison.cali") not in paths:
                return read(files)
            if len(paths) > 1:
                raise MemoryError
            return os.kill(os.getpid(), signal.SIGKILL)

        _importing.Batch = batch

    client.run(poison)
    assert to_parquet("profiles", "archive") == Summary(added=5, failed=1)
    assert imported() == whole
    assert "poison.cali: the workers that read it died" in stored("errors")[0]["message"]


IMPORTER = """
import logging, os, sys, distributed, perfloom.dask

class Stop(logging.Handler):
    def emit(self, record):
        if record.args[0] == 6:
            os.kill(os.getpid(), int(sys.argv[2]))

logging.getLogger("perfloom.dask").addHandler(Stop())
logging.getLogger("perfloom.dask").setLevel(logging.INFO)
with distributed.Client(sys.argv[1]):
    perfloom.dask.to_parquet("profiles", "archive", files_per_task=2)
"""


def test_an_interrupted_and_a_killed_client_resume(client):
    profiles = write_runs(range(40))
    for number, kind in enumerate((signal.SIGINT, signal.SIGKILL), 1):
        arguments = ("-c", IMPORTER, client.scheduler.address, int(kind))
        run(sys.executable, *arguments, env={"PYTHONPATH": os.pathsep.join(sys.path)}, status=-kind)
        assert len(names()) == 6 * number
        assert len(os.listdir("archive/_work")) == (kind == signal.SIGKILL)
    assert to_parquet("profiles", "archive") == Summary(added=28, unchanged=12)
    assert imported() == expected(profiles)


def test_what_would_spoil_a_data_set_is_refused():
    write_runs(range(2))
    to_parquet("profiles", "archive")
    before = files_of()
    with open("archive/_lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(Error, match="another import is writing"):
            to_parquet("profiles", "archive")
    with pytest.raises(Error, match="holds the views runs, regions"):
        to_parquet("profiles", "archive", views=["calls"])
    with pytest.raises(Error, match="typo: there is no such folder"):
        to_parquet("typo", "archive", prune=True)
    with pytest.raises(Error, match="profiles holds other files"):
        to_parquet("archive", "profiles")
    assert (files_of(), sorted(os.listdir("profiles"))) == (before, ["user0", "user1"])
    part = next(Path("archive/runs").glob("*/part*"))
    part.write_bytes(part.read_bytes()[:-9])
    with pytest.raises(Error, match=f"{part}: cannot read this part"):
        to_parquet("profiles", "archive")
    Path("archive/_perfloom.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(Error, match="has version 2"):
        to_parquet("profiles", "archive")


def test_a_full_disk_stops_the_import_and_loses_nothing():
    profiles = write_runs(range(2))
    to_parquet("profiles", "archive")
    before = imported()
    write_runs(range(2, 6))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        with pytest.raises(Error, match=r"the import into archive stopped: .*File too large"):
            to_parquet("profiles", "archive")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (imported(), os.listdir("archive/_work")) == (before, [])
    assert to_parquet("profiles", "archive") == Summary(added=4, unchanged=2)
    assert imported() == expected(profiles)


def layout(folder):
    files = {path.relative_to(folder).parts[0]: path for path in Path(folder).rglob("*.parquet")}
    return {view: pq.read_schema(path) for view, path in files.items()}


def test_a_data_set_of_version_1_keeps_its_schema_and_grows():
    shutil.copytree(GOLDEN / "archive-v1", "archive")
    assert layout("archive") == SCHEMAS
    Path("profiles").mkdir()
    shutil.copy(GOLDEN / "v1.perfloom", "profiles")
    assert to_parquet("profiles", "archive") == Summary(added=1)
    for view in VIEWS:
        rows = pq.read_table(f"archive/{view}").to_pylist()
        varying = dict.fromkeys(
            ["run", "file_modified_ns", "waiting_seconds", "transfer_seconds", "waiting_core_seconds"]
        )
        old, new = (
            [row | varying for row in rows if (row["run"] == "/v1.perfloom") == side] for side in (1, 0)
        )
        assert old == new != []
    documented = set(re.findall(r"`(\w+)`", MANUAL.split("## Schema")[1]))
    assert {name for schema in SCHEMAS.values() for name in schema.names} <= documented
