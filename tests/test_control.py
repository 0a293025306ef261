"""Pauses, regions, counters, hangs, and use without `record`."""

import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import PERFLOOM, PROFILE, PROGRAMS, SHIM, files, perfloom, record, report, run, started, table


def control(mpi, ranks, *arguments):
    return [*mpi.launcher(ranks), mpi.build("control.c"), *arguments]


def record_with(options, command, **more):
    return perfloom("record", "-o", PROFILE, *options, "--", *command, **more)


def skip_without_counters():
    reason = report()["sections"]["counters"]["note"]
    if "does not allow" in reason or "page-faults is missing" in reason:
        pytest.skip(reason)


def test_a_pause_is_in_no_figure(mpi):
    done = record_with(["--counters", "page-faults"], control(mpi, 1, "pauses"))
    assert {row["call"]: row["bytes"] for row in table("calls")} == {
        "MPI_Irecv": "8",
        "MPI_Send": "8",
        "MPI_Bcast": "4",
    }
    assert "paused the profiler" in done.stderr
    for row in table("regions"):
        assert float(row["seconds"]) < 2
        assert float(row["page-faults"] or 0) < 5000


def test_ipm_regions_are_suggested_and_then_taken(mpi):
    assert "record it with --ipm-regions" in " ".join(record(*control(mpi, 1, "ipm")).stderr.split())
    assert len(table("regions")) == 1
    record_with(["--ipm-regions"], control(mpi, 1, "ipm"))
    assert Counter(row["region"] for row in table("calls")) == {"outer/a<b&c": 2, "outer": 1, "": 1}


def test_a_pause_is_left_out_of_another_threads_call(mpi):
    record(*control(mpi, 2, "listener"))  # with one rank, MPICH never delivers the message
    receive = table("calls", "--where", "call = MPI_Recv")[0]
    assert 0.19 < float(receive["seconds"]) <= float(table("ranks")[0]["wall_seconds"]) < 1


def test_a_forked_child_leaves_the_profile_alone(mpi):
    record(*control(mpi, 1, "fork"))
    whole, parent = table("regions")
    assert parent["path"] == "parent"
    assert 0.19 < float(parent["seconds"]) <= float(whole["seconds"])


def test_ipm_regions_past_the_limit_still_end(mpich):
    record_with(["--ipm-regions"], control(mpich, 1, "steps"))
    assert [(row["call"], row["region"]) for row in table("calls")] == [("MPI_Barrier", "")]


def test_a_counter_whose_descriptor_the_program_reuses_is_empty(mpich):
    assert record_with(["--counters", "page-faults"], control(mpich, 1, "descriptor")).stdout == "0\n"
    assert table("ranks")[0]["page-faults"] == ""


def test_fortran_regions(mpi):
    command = [*mpi.launcher(1), mpi.build("regions.F90", "-fallow-argument-mismatch")]
    run(*command)
    record_with(["--ipm-regions"], command)
    assert [row["path"] for row in table("regions")] == ["(whole run)", "outer", "outer/inner", "ipm"]


@pytest.mark.parametrize("event", ["page-faults", "perf::PAGE-FAULTS"])
def test_counters_by_rank_and_region(mpi, event):
    done = record_with(["--counters", f"page-faults,{event},NO_SUCH_EVENT"], control(mpi, 2, "faults"))
    skip_without_counters()
    rows = table("regions", "--per-rank")
    expected = [4000, 4000, 3000, 5000, 5000, 3000]
    if event.startswith("perf::") and any("only the thread" in line for line in report()["warnings"]):
        expected = [faults - 3000 for faults in expected]
    assert [int(row[event]) for row in rows] == [pytest.approx(faults + 100, abs=100) for faults in expected]
    assert [row[event] for row in table("ranks")] == [rows[0][event], rows[3][event]]
    assert {row["NO_SUCH_EVENT"] for row in [*rows, *table("ranks"), *table("regions")]} == {""}
    assert "The counter NO_SUCH_EVENT is missing" in done.stderr
    spread = report()["sections"]["counters"]["tables"]["counters"]["rows"][0]
    assert (spread["min_rank"], spread["max_rank"]) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "last", "cause"),
    [
        ([], [], "leads to rank 2, which is outside MPI"),
        (["circle"], [("rank 2", "MPI_Barrier", "rank 0")], "circle: 0 → 1 → 2 → 0"),
    ],
)
def test_a_running_job_shows_who_waits_for_whom(mpi, arguments, last, cause):
    expected = [("rank 0", "MPI_Wait", "rank 1"), ("rank 1", "MPI_Wait", "rank 2"), *last]

    def waits():
        if perfloom("table", PROFILE, status=None).returncode != 0:
            return []
        rows = report()["sections"].get("standstill", {"tables": {"waits": {"rows": []}}})["tables"]["waits"][
            "rows"
        ]
        return [(row["ranks"], row["call"], row["awaited"]) for row in rows]

    with started(PERFLOOM, "record", "-o", PROFILE, "--", *control(mpi, 3, "hang", *arguments)):
        deadline = time.monotonic() + 60
        while waits() != expected and time.monotonic() < deadline:
            time.sleep(0.1)
        assert waits() == expected
        assert cause in " ".join(report()["answer"])
        assert table("ranks")[0]["last_site"].startswith("control.c:")


def test_a_killed_receive_names_its_peer(mpi):
    record(*mpi.scenario(2, "stuck", 9), status=None)
    assert [(row["last_call"], row["last_peer"]) for row in table("ranks")] == [("MPI_Recv", "1"), ("", "")]


@pytest.mark.parametrize("under_record", [False, True])
def test_ipm_variables(mpi, under_record):
    Path("logs").mkdir()

    def job(**variables):
        settings = [f"{name}={value}" for name, value in variables.items()]
        if under_record:
            return run("env", *settings, PERFLOOM, "record", "--", *mpi.scenario(2, "ring", 1))
        return run(*mpi.launcher(2), "env", f"LD_PRELOAD={SHIM}", *settings, mpi.scenarios, "ring", 1)

    assert job(IPM_LOGDIR="logs", IPM_HPM="perf::TASK-CLOCK", IPM_REPORT="none").stderr == ""
    assert files() == ["logs"]
    assert "perf::TASK-CLOCK" in table("ranks", path="logs")[0]
    terse, full = (job(IPM_LOGDIR="absent", IPM_REPORT=detail) for detail in ("TERSE", "full"))
    assert len(files()) == 3
    assert "Load balance" in terse.stderr
    assert "Message sizes" in full.stderr
    assert "MPI time by call" not in terse.stderr
    assert terse.stdout == full.stdout == ""


def test_weak_references_say_what_they_would_without_the_probe(mpi):
    run("cc", "-fPIE", "-pie", PROGRAMS / "weak.c", "-o", "serial")
    linked = mpi.build("weak.c", "-Wl,--no-as-needed,-z,now")
    library = mpi.build("weak.c", "-Wl,--no-as-needed", "-shared", "-fPIC")
    loader = (sys.executable, "-c", f"import ctypes; ctypes.CDLL('{library}').main()")
    with_mpi = "1 1\n" if mpi.name == "mpich" else "1 0\n"
    for command, expected in ((["./serial"], "0 0\n"), ([linked], with_mpi), (loader, with_mpi)):
        assert run(*command).stdout == run(*command, env={"LD_PRELOAD": SHIM}).stdout == expected


def test_a_nodes_interfaces_and_its_traffic_to_others(mpich):
    """Each rank has a host name of its own, and the job a private network."""
    private = ("unshare", "--map-root-user", "--net", "--uts")
    if (
        subprocess.run(
            [*private, "ip", "link", "add", "left", "type", "veth"], capture_output=True, check=False
        ).returncode
        != 0
    ):
        pytest.skip("this system allows no private network")
    Path("job.sh").write_text(
        f"""ip link set lo up; ip link add left type veth peer name right
        ip link set left up; ip link set right up
        ip address add 10.0.0.1/24 dev left; ip neighbour add 10.0.0.2 lladdr 2:0:0:0:0:2 dev left
        rank='hostname node$PMI_RANK; exec {mpich.build("packets.c")}'
        exec {PERFLOOM} record -o {PROFILE} -- mpirun.mpich -n 2 unshare --uts sh -c "$rank"
        """
    )
    run(*private, "sh", "-e", "job.sh")
    tables = report()["sections"]["node_traffic"]["tables"]
    assert [(row["host"], row["bytes_out"], row["bytes_in"]) for row in tables["nodes"]["rows"]] == [
        ("node0", 400, 0),
        ("node1", 0, 400),
    ]
    busiest = tables["interfaces"]["rows"][0]
    assert (busiest["host"], busiest["interface"]) == ("node0", "left")
    assert 100 * 1000 < busiest["sent_bytes"] < 100 * 1100
