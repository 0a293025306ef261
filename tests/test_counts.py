"""What the probe counts, against programs that know their own answers."""

import re
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, SHIM, count, record, report, run, table, traffic


def assert_calls_as_expected(source):
    expected = Counter()
    for path in Path().glob("expected.*"):
        for line in path.read_text().splitlines():
            rank, call, number, peer, size = ("" if word == "-1" else word for word in line.split())
            expected[rank, call, f"{source}:{number}", peer, size] += 1
    rows = table("calls")
    assert {
        (r["rank"], r["call"], r["site"], r["peer"], r["bytes"]): int(r["count"]) for r in rows
    } == expected
    assert len(rows) == len(expected)
    for row in rows:
        calls = int(row["count"])
        assert row["total_bytes"] == (row["bytes"] and str(int(row["bytes"]) * calls))
        mean = float(row["seconds"]) / calls
        assert float(row["min_seconds"]) * 0.999999 <= mean <= float(row["max_seconds"]) * 1.000001
    return {row["call"] for row in rows}


def calls_in_table(*kinds):
    rows = re.findall(
        r"^PERFLOOM_CALL\w*\((\w+), \d+, (\w+)", (ROOT / "probes/profiler/calls.def").read_text(), re.M
    )
    return {f"MPI_{name}" for name, kind in rows if kind in kinds}


def test_every_point_to_point_call(mpi):
    record(*mpi.launcher(3), mpi.build("point_to_point.c"))
    assert assert_calls_as_expected("point_to_point.c") >= calls_in_table("point_to_point", "completion")
    sizes = [[int(size) for size in Path(f"sent.{rank}").read_text().split()] for rank in range(3)]
    assert traffic() == {(rank, (rank + 1) % 3): (len(sent), sum(sent)) for rank, sent in enumerate(sizes)}
    assert max(sizes[0]) > 2**32


def test_every_collective(mpi):
    record(*mpi.launcher(3), mpi.build("collectives.c"))
    assert len(calls_in_table("collective")) == 44
    assert assert_calls_as_expected("collectives.c") >= calls_in_table("collective")
    assert traffic() == {}


@pytest.mark.parametrize("binding", [77, 90, 2008])
def test_fortran_counts_once_at_the_users_line(mpi, binding):
    record(*mpi.launcher(2), mpi.build("fortran.F90", f"-DBINDING={binding}", "-fallow-argument-mismatch"))
    lines = (PROGRAMS / "fortran.F90").read_text().splitlines()
    rows = table("calls", "--where", "rank = 0")
    assert sorted((r["call"], r["count"], r["bytes"]) for r in rows) == [
        ("MPI_Allreduce", "1", "4"),
        ("MPI_Irecv", "1", "40"),
        ("MPI_Send", "1", "40"),
        ("MPI_Wait", "1", ""),
    ]
    for row in rows:
        line = lines[int(row["site"].removeprefix("fortran.F90:")) - 1]
        # gfortran's own line table gives the first line for some calls that pass only variables.
        assert row["call"] + "(" in line or (row["call"], line) == ("MPI_Wait", "program ring")


def test_times_agree_with_the_programs_own_clock(mpi):
    output = record(*mpi.scenario(2, "late", 400)).stdout
    waited = float(dict(line.split() for line in output.splitlines())["1"])
    longest = table("calls", "--where", "rank = 1", "--sort", "seconds:desc")[0]
    assert float(longest["seconds"]) == pytest.approx(waited, rel=0.1)
    sleeper, waiter = table("ranks")
    assert float(sleeper["wall_seconds"]) - float(sleeper["mpi_seconds"]) >= 0.4
    assert float(sleeper["user_seconds"]) < float(waiter["user_seconds"]) + float(waiter["system_seconds"])
    assert report()["late_ranks"] == [0]


def test_memory_binding_and_openmp_threads(openmpi):
    program = openmpi.build("scenarios.c", "-Wl,--no-as-needed", "-lgomp")
    cpu = re.search(r"Cpus_allowed_list:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    record(*openmpi.launcher(1), "taskset", "-c", cpu, program, "memory", 200, env={"OMP_NUM_THREADS": 3})
    (rank,) = table("ranks")
    assert 200 < int(rank["max_rss_bytes"]) / 2**20 < 300
    assert (rank["binding"], rank["openmp_threads"]) == (cpu, "3")
    assert rank["host"] == Path("/proc/sys/kernel/hostname").read_text().strip()


def test_regions_nest(mpi):
    record(*mpi.scenario(2, "regions"))
    barriers = Counter()
    for row in table("calls"):
        barriers[row["region"]] += int(row["count"])
    assert barriers == {"": 2, "step": 6, "step/a<b&c": 12}
    whole, step, inner, left_open = table("regions")
    assert [row["visits"] for row in (whole, step, inner, left_open)] == ["2", "6", "6", "2"]
    assert 0.03 <= float(inner["seconds"]) <= float(step["seconds"]) <= float(whole["seconds"])
    assert float(inner["mpi_seconds"]) < float(step["mpi_seconds"])
    assert float(left_open["seconds"]) >= 0.01


def test_regions_past_the_cap_count_towards_their_parent(openmpi):
    record(*openmpi.scenario(1, "regions", 500))
    assert max(row["path"].count("/") for row in table("regions")) == 63
    assert any("too many regions" in warning for warning in report()["warnings"])


def test_threads_lose_nothing(mpi):
    record(*mpi.scenario(1, "threads", 3000))
    received = {r["bytes"]: int(r["count"]) for r in table("calls") if r["call"] == "MPI_Irecv"}
    assert received == {"1": 3000, "2": 3000, "3": 3000, "4": 3000, "9": 50}
    assert traffic() == {(0, 0): (12050, 30450)}
    assert 0 < report()["mpi_fraction"] <= 1


def test_many_sizes_merge_but_totals_stay_exact(openmpi):
    sizes = 60_000
    record(*openmpi.scenario(1, "sizes", sizes))
    assert traffic() == {(0, 0): (sizes, sizes * (sizes + 1) // 2)}
    rows = table("calls")
    assert len(rows) < 17_000
    assert sum(int(row["count"]) for row in rows) == sizes
    assert all(float(r["bytes"]) == int(r["total_bytes"]) / int(r["count"]) for r in rows)
    assert any("merged into ranges" in warning for warning in report()["warnings"])


def test_counting_goes_on_after_an_error_handler_jumps_out(openmpi):
    record(*openmpi.scenario(1, "recover", 7))
    assert count("MPI_Barrier") == 14


def test_a_failed_receive_is_not_mistaken_for_a_later_request(mpi):
    assert "failed as it should" in record(*mpi.scenario(2, "truncated")).stdout
    there, back = table("traffic")
    assert (there["bytes"], there["received_messages"], there["received_bytes"]) == ("110", "1", "10")
    assert (back["bytes"], back["received_bytes"]) == ("14", "14")
    assert count("MPI_Irecv") == 2


def test_a_datatype_made_with_large_counts(mpich):
    record(*mpich.launcher(2), mpich.build("large_count.c"))
    assert [(row["call"], row["bytes"]) for row in table("calls")] == [("MPI_Bcast", "300")] * 2


def test_sites_come_from_a_separate_debug_file(openmpi):
    run("objcopy", "--only-keep-debug", openmpi.scenarios, "app.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", openmpi.scenarios, "app")
    record(*openmpi.launcher(2), "./app", "regions")
    assert {row["site"].split(":")[0] for row in table("calls")} == {"scenarios.c"}


def test_every_one_sided_and_file_call(mpi):
    record(*mpi.launcher(2), mpi.build("windows_and_files.c"), env={"OMPI_MCA_osc": "sm"})
    moving = {
        call
        for call in calls_in_table("one_sided", "io")
        if re.search("read|write|[pP]ut|[gG]et$|ccum|_and_|lock|flush", call)
    }
    assert assert_calls_as_expected("windows_and_files.c") >= moving
    assert traffic() == {}
    rows = {row["call"]: row for row in report()["sections"]["io"]["tables"]["io"]["rows"]}
    assert rows["MPI_File_write_all"]["bytes_per_second"] == pytest.approx(
        2 * 24 / rows["MPI_File_write_all"]["seconds"]
    )
    assert rows["MPI_File_iwrite"]["bytes_per_second"] is None


def test_mpi_4_calls(mpich):
    record(*mpich.launcher(2), mpich.build("mpi4.c"))
    assert_calls_as_expected("mpi4.c")
    rows = table("traffic", "--columns", "source,dest,messages,bytes,received_messages,received_bytes")
    large = str(2**32 + 2 * 48)
    # Each rank exchanges with itself, and MPICH does not tell what MPI_Isendrecv received.
    assert [",".join(row.values()) for row in rows] == [
        "0,0,2,36,2,",
        f"0,1,3,{large},3,{large}",
        "1,1,2,36,2,",
    ]


@pytest.mark.parametrize("also_world", [[], ["world"]])
def test_sessions(mpich, also_world):
    record(*mpich.launcher(2), mpich.build("sessions.c"), *also_world)
    assert report()["complete"]
    assert traffic() == {(0, 1): (2, 8)}


def test_large_counts_from_fortran(mpich):
    record(*mpich.launcher(1), mpich.build("large_count.F90"))
    ((call, size, site),) = ((row["call"], row["bytes"], row["site"]) for row in table("calls"))
    assert (call, size, site.split(":")[0]) == ("MPI_Bcast_c", "12", "large_count.F90")


def test_every_exported_function_is_wrapped_or_local(mpi):
    def exports(library):
        return set(re.findall(r" [TW] MPI_([A-Z][a-z_]\w*|T_\w+)$", run("nm", "-D", library).stdout, re.M))

    library = re.search(r"libmpi(?:ch)?\.so\S* => (\S+)", run("ldd", mpi.scenarios).stdout)[1]
    patterns = [
        line for line in (ROOT / "probes/profiler/local_calls.txt").read_text().splitlines() if line[0] != "#"
    ]
    wrapped = exports(SHIM) - {"Initialized"}
    local = {
        name for name in exports(library) | wrapped if any(fnmatchcase(name, pattern) for pattern in patterns)
    }
    assert len(exports(library)) > 400
    assert exports(library) - wrapped - local == set()
    assert wrapped & local == set()


def test_collectives_know_their_communicators(mpi):
    record(*mpi.scenario(4, "groups"))
    merged = table("calls", "--columns", "count,comm_size", "--where", "call = MPI_Barrier")
    assert merged == [{"count": "3", "comm_size": ""}] * 4
    rows = table("collectives")
    assert sorted((int(r["rank"]), r["comm_size"], r["comm_ranks"], r["count"]) for r in rows) == sorted(
        row
        for rank in range(4)
        for row in ((rank, "4", "0-3", "2"), (rank, "2", "3,1" if rank % 2 else "2,0", "1"))
    )


def test_mpi4py(openmpi):
    script = (
        "from mpi4py.MPI import COMM_WORLD as w\nw.Recv(bytearray(99), 0) if w.rank else w.Send(bytes(70), 1)"
    )
    record(*openmpi.launcher(2), "/usr/bin/python3", "-c", script)
    assert traffic() == {(0, 1): (1, 70)}


def test_sixty_four_ranks(openmpi):
    record(*openmpi.scenario(64, "ring", 2))
    assert traffic() == {(rank, (rank + 1) % 64): (2, 200) for rank in range(64)}
