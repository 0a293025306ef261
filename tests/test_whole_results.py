"""Neither a full disk nor a signal leaves half a result, or costs an earlier one."""

import json
import os
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
from harness import PERFLOOM, PROFILE, ROOT, count, files, perfloom, record, results, run, started, table

GOLDEN = ROOT / "tests/golden"
EARLIER = "perfloom-replay-plan, or any other earlier result\n"
SIGNALS = [signal.SIGINT, signal.SIGTERM]


def room_for(size):
    """A limit on files' sizes fails a write midway, as a full disk does, and needs no root."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def everything():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("table run.perfloom --view calls -o", "out.csv"),
        ("report run.perfloom -o", "out.html"),
        ("report run.perfloom -o", "out.xml"),
        ("compare run.perfloom run.perfloom -o", "out.json"),
        ("replay run.perfloom --save-plan", "out.plan"),
        ("model runs.csv --params n --metric t -o", "out.json"),
        ("model runs.csv --params n --metric t --report", "out.txt"),
        ("predict model.json --grid ranks=1:64 --grid size=1M -o", "out.csv"),
        ("cluster runs.csv -o", "out.json"),
        ("bench host --filter malloc/ --sizes 8 -o", "out.json"),
        ("bench host --filter malloc/ --sizes 8 -o", "out.txt"),
    ],
)
def test_a_full_disk_changes_nothing(words, name):
    shutil.copy(GOLDEN / "v1.perfloom", PROFILE)
    shutil.copy(GOLDEN / "model-v1.json", "model.json")
    Path("runs.csv").write_text("n,t,u\n" + "".join(f"{n},{3 * n + 1},{n * n % 7}\n" for n in range(1, 9)))
    for _ in ("without an earlier file", "with one"):
        before = everything()
        assert (
            f"cannot write {name}: File too large"
            in perfloom(*words.split(), name, status=2, **room_for(100)).stderr
        )
        assert everything() == before
        Path(name).write_text(EARLIER)
    perfloom(*words.split(), name)
    assert Path(name).stat().st_size > 100


def write_groups():
    Path("in.csv").write_text("group,n\n" + "a,1\n" + "b,2\n" * 100)
    Path("a.csv").write_text(EARLIER)
    return ["table", "in.csv", "-o", "{group}.csv"]


def test_a_file_for_each_value_is_all_or_nothing():
    command = write_groups()
    before = everything()
    assert "cannot write b.csv" in perfloom(*command, status=2, **room_for(100)).stderr
    assert everything() == before


def wait_for_partial_file():
    deadline = time.monotonic() + 60
    while not any(name.endswith(".partial") for name in files()):
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("sent", [*SIGNALS, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_takes_the_partial_files_along(sent):
    command = write_groups()
    os.mkfifo("b.csv")  # where it waits, with a.csv pending
    before = everything()
    with started(PERFLOOM, *command, preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL)) as process:
        wait_for_partial_file()
        process.send_signal(sent)
        assert process.wait(60) == -sent
    assert everything() == before


def test_an_ignored_signal_stays_ignored():
    command = write_groups()
    os.mkfifo("b.csv")
    with started("nohup", PERFLOOM, *command) as process:
        wait_for_partial_file()
        process.send_signal(signal.SIGHUP)
        assert Path("b.csv").read_text().count("b,2") == 100
        assert process.wait(60) == 0
    assert Path("a.csv").read_text() == "group,n\na,1\n"


def test_links_permissions_and_redirections_are_kept():
    Path("in.csv").write_text("a,b\n1,2\n")
    Path("real.csv").write_text(EARLIER)
    Path("real.csv").chmod(0o640)
    Path("link.csv").symlink_to("real.csv")
    perfloom("table", "in.csv", "-o", "link.csv")
    assert (Path("real.csv").read_text(), Path("real.csv").stat().st_mode & 0o777) == ("a,b\n1,2\n", 0o640)
    run("sh", "-c", '"$0" table in.csv -o /dev/stdout >> real.csv', PERFLOOM)
    assert Path("link.csv").read_text() == "a,b\n1,2\n" * 2


@pytest.mark.parametrize("name", ["out.json", "out.csv", "out.txt"])
def test_a_sweep_keeps_whole_results_when_the_disk_fills(name):
    sweep = ["bench", "host", "--filter", "malloc/", "--sizes", "8:1M", "--iterations", 1, "-o", name]
    perfloom(*sweep)
    size = Path(name).stat().st_size
    Path(name).unlink()
    assert "It keeps the results up to here" in perfloom(*sweep, status=2, **room_for(size * 3 // 4)).stderr
    assert files() == [name]
    text = Path(name).read_text()
    assert text.endswith("\n")
    assert text.count("malloc/") > 2
    assert name == "out.txt" or all(row["seconds"] for row in table("bench", path=name))
    assert name != "out.json" or json.loads(text)["complete"] is False


@pytest.mark.parametrize("sent", SIGNALS)
def test_an_interrupted_sweep_leaves_the_earlier_file_or_whole_results(sent):
    Path("bench.json").write_text(EARLIER)
    default = {"preexec_fn": lambda: signal.signal(sent, signal.SIG_DFL)}
    for iterations, awaited in [(10**6, "Case"), (6, "host/")]:
        with started(
            PERFLOOM,
            "bench",
            "host",
            "--sizes",
            "1M",
            "--iterations",
            iterations,
            "-o",
            "bench.json",
            **default,
        ) as process:
            while not process.stderr.readline().startswith(awaited):
                assert process.poll() is None
            process.send_signal(sent)
            assert process.wait(60) == -sent
        assert files() == ["bench.json"]
        assert Path("bench.json").read_text() == EARLIER if awaited == "Case" else results()


def test_a_profile_that_does_not_fit_stays_a_spool(openmpi):
    record(*openmpi.scenario(2, "ring", 1))
    earlier = Path(PROFILE).read_bytes()
    # The limit is lifted for the job, and holds for `record`, which packs its spool.
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, resource.RLIM_INFINITY))}
    done = record("prlimit", "--fsize=unlimited", *openmpi.scenario(2, "ring", 3), **limit)
    assert "File too large. Nothing is lost" in done.stderr
    assert Path(PROFILE).read_bytes() == earlier
    (spool,) = Path().glob("*.spool")
    assert not (spool / "packing").exists()
    assert count("MPI_Sendrecv", spool) == 6


def test_a_job_without_room_to_record_does_not_hide_the_earlier_profile(openmpi):
    record(*openmpi.scenario(1, "ring", 1))
    done = record(*openmpi.launcher(1), "prlimit", "--fsize=100", openmpi.scenarios, "ring", 3)
    assert "The program runs unprofiled" in done.stderr
    # What stays when one rank makes the spool and another is the last to give up
    done = record(
        "sh", "-c", f"mkdir {PROFILE}.1.spool; echo $PERFLOOM_SUPERVISOR > {PROFILE}.1.spool/supervisor"
    )
    assert "no rank had room to record" in done.stderr
    assert files() == [PROFILE]
    assert count("MPI_Sendrecv") == 1
