"""`bench mpi`, `halo` and `verify` on host memory."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from harness import PERFLOOM, cases, perfloom, results, run, started, table

HOST = ("--buffers", "host")
PATTERNS = """latency bandwidth bibandwidth persistent message-rate put-latency put-bandwidth get-latency
    get-bandwidth datatype packed barrier bcast reduce allreduce reduce-scatter gather scatter allgather
    alltoall alltoallv overlap-ibcast overlap-iallreduce overlap-ialltoall"""


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_every_group_runs_clean(mpi, ranks):
    mpi.bench(ranks, "mpi", *HOST, "--sizes", "0,1,5,12,2K,70004", "--iterations", 1)
    assert {name.split("/")[1] for name in cases()} == set(PATTERNS.split())
    assert all(entry["verified"] for entry in results() if entry["case"] != "mpi/barrier/host")

    done = mpi.bench(ranks, "halo", *HOST, "--grid", "17,13,9", "--ghost", 3, "--iterations", 1)
    assert [entry["verified"] for entry in results()] == [True] * 12
    assert (
        len(re.findall(r"^halo/\S+: \S+ is fastest, at .* takes [\d.]+ times as long", done.stderr, re.M))
        == 3
    )

    mpi.bench(ranks, "verify", *HOST)
    assert [entry["verified"] for entry in results()] == [True] * 17


def test_figures_and_context(mpi):
    mpi.bench(2, "mpi", "--filter", "(/latency|bibandwidth|message-rate)/host", "--sizes", "64,4M")
    context = json.loads(Path("bench.json").read_text())["context"]
    assert context["mpi"].startswith("Open MPI" if mpi.name == "openmpi" else "MPICH")
    assert (context["ranks"], context["buffers"]) == (2, "fresh")
    assert {"hosts", "topology", "binding", "cpu_governor", "date"} <= context.keys()
    for entry in results():
        assert 0 < entry["low_seconds"] <= entry["seconds"] <= entry["high_seconds"]
        assert entry["samples"] >= 6
        assert entry["real_time"] == pytest.approx(entry["seconds"] * 1e9)
        streams = 2 if "bibandwidth" in entry["case"] else 1
        assert entry["bytes_per_second"] == pytest.approx(streams * entry["bytes"] / entry["seconds"])
    small, large = (entry for entry in results() if "rate" in entry["case"])
    assert (small["operations_per_sample"], large["operations_per_sample"]) == (64, 2)
    assert small["messages_per_second"] == pytest.approx(1 / small["seconds"])


def test_halo_bytes_and_parts(openmpi):
    openmpi.bench(2, "halo", "--filter", "sw4/host/pack-sendrecv", "--grid", "20,10,7", "--iterations", 1)
    (entry,) = results()
    assert entry["bytes"] == 8 * 3 * 2 * (10 + 4) * 7
    parts = sum(entry[f"{part}_seconds"] for part in ("pack", "transfer", "unpack"))
    assert 0 < parts <= entry["seconds"] * 1.001


@pytest.mark.parametrize(
    ("ranks", "call", "case", "expected"),
    [
        (2, "Recv", "mpi/latency/host", r"bit flip: rank 1 received rank 0's data .* offset 5 of slot 2;"),
        (2, "Recv", "mpi/datatype/host/block-16", r"bit flip: rank 1 .* offset 5;.*\(iteration 3\)"),
        (2, "Isend", "mpi/bibandwidth/host", r"bit flip: rank 0 received rank 1's data"),
        (3, "Bcast", "mpi/bcast/host", r"bit flip: rank 2 received rank 0's data"),
        (3, "Reduce_scatter", "mpi/reduce-scatter/host", r"bit flip: rank 2 received the sum"),
    ],
)
def test_a_fault_is_named_and_the_sweep_goes_on(mpi, ranks, call, case, expected):
    variables = {"LD_PRELOAD": mpi.saboteur, "SABOTAGE": "flip", "CALL": call}
    arguments = ("--filter", f"^{case}$", "--sizes", "4K,8K", "--iterations", 2)
    done = mpi.bench(ranks, "mpi", *arguments, variables=variables, status=1)
    failed, passed = results()
    assert (failed["bytes"], failed["verified"], failed["error_occurred"]) == (4096, False, True)
    assert "seconds" not in failed
    assert re.search(expected, failed["note"])
    assert re.search(f"{case} +4096 +FAILED: {expected}", done.stderr)
    assert passed["verified"]


def test_a_wrong_ghost_cell_is_found(mpi):
    variables = {"LD_PRELOAD": mpi.saboteur, "SABOTAGE": "flip", "CALL": "Sendrecv"}
    mpi.bench(
        2, "halo", "--filter", "26/host/pack-sendrecv", "--grid", "32,16,16", variables=variables, status=1
    )
    assert results()[0]["note"].startswith("bit flip: rank 1 received")


def test_a_write_past_a_packed_face_is_found(mpi):
    variables = {"LD_PRELOAD": mpi.saboteur, "SABOTAGE": "overrun", "CALL": "Sendrecv"}
    mpi.bench(
        2, "halo", "--filter", "3d-6/host/pack-sendrecv", "--grid", "32,16,16", variables=variables, status=1
    )
    assert results()[0]["note"].startswith("overrun: rank 1 found 1 byte")


def test_a_run_stuck_in_its_first_case_says_that_the_file_is_not_its_own(openmpi):
    Path("bench.json").write_text("an earlier run's results")
    variables = {"LD_PRELOAD": openmpi.saboteur, "SABOTAGE": "hang", "CALL": "Recv"}
    arguments = ("--filter", "mpi/latency/host", "--sizes", "64K", "--timeout", 1)
    done = openmpi.bench(2, "mpi", *arguments, variables=variables, status=1)
    assert "the file of -o is as it was" in done.stderr
    assert Path("bench.json").read_text() == "an earlier run's results"


def test_the_watchdog_names_a_stuck_transfer_and_finished_results_stay(mpi):
    variables = {"LD_PRELOAD": mpi.saboteur, "SABOTAGE": "hang", "CALL": "Recv"}
    arguments = ("--filter", "mpi/latency/host", "--sizes", "8,64K", "--timeout", 2, "--iterations", 6)
    done = mpi.bench(2, "mpi", *arguments, variables=variables, status=1)
    assert (
        "STUCK mpi/latency/host at 65536 B: rank 1 of ranks 0 and 1 is in the transfer, iteration 3"
        in done.stderr
    )
    assert [row["bytes"] for row in table("bench", path="bench.json")] == ["8"]


def test_a_large_size_gets_time_for_its_set_up(openmpi):
    variables = {"LD_PRELOAD": openmpi.saboteur, "SABOTAGE": "slow"}
    arguments = ("--filter", "datatype/host/block-1024", "--sizes", "128M", "--timeout", 1, "--iterations", 1)
    openmpi.bench(2, "mpi", *arguments, variables=variables)
    assert results()[0]["verified"]


@pytest.mark.parametrize("name", ["cut.json", "cut.csv"])
def test_a_killed_sweep_keeps_what_it_finished(name):
    with started(PERFLOOM, "bench", "host", "-o", name) as process:
        finished = 0
        while finished < 3:
            finished += process.stderr.readline().startswith("host/")
        os.killpg(process.pid, signal.SIGKILL)
    assert len(table("bench", path=name)) >= 3
    assert name == "cut.csv" or "was interrupted" in perfloom("report", name).stdout


def test_reused_buffers_are_not_called_verified(mpi):
    mpi.bench(2, "mpi", *HOST, "--sizes", "1K", "--iterations", 1, "--reuse-buffers")
    assert {entry.get("verified") for entry in results()} == {False, None}
    assert cases("failed") == set()


def test_pairs_within_and_across_nodes_are_told_apart(openmpi):
    def links(ranks, ranks_a_host):
        variables = {"LD_PRELOAD": openmpi.saboteur, "RANKS_A_HOST": ranks_a_host}
        arguments = ("--filter", "mpi/(latency|message-rate)/host", "--sizes", 8, "--iterations", 1)
        openmpi.bench(ranks, "mpi", *arguments, variables=variables)
        return {entry["case"].removeprefix("mpi/"): entry["link"] for entry in results()}

    assert links(4, 2) == {
        f"{pattern}/host{suffix}": link
        for pattern in ("latency", "message-rate")
        for suffix, link in (("", "within"), ("/across", "across"))
    }
    assert results()[-1]["messages_per_second"] == pytest.approx(2 / results()[-1]["seconds"])
    assert set(links(3, 1).values()) == {"across"}
    cells = {(entry["from"], entry["to"]) for entry in results() if "family" in entry}
    assert cells == {(f"host{a}", f"host{b}") for a in range(3) for b in range(3) if a != b}


def test_oversubscription_is_flagged(openmpi):
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    arguments = ("--filter", "bcast/host$", "--sizes", 8, "--iterations", 1)
    done = run(*openmpi.launcher(2), *one_cpu, PERFLOOM, "bench", "mpi", *arguments)
    assert re.search("mpi/bcast/host .* OVERSUBSCRIBED", done.stdout)


@pytest.mark.parametrize(
    ("ranks", "arguments", "message"),
    [
        (2, ["--filter", "nothing"], "matches no case of mpi"),
        (2, ["--filter", "(("], "is not a regular expression"),
        (2, ["--sizes", "1T"], "too large for mpi/latency/host"),
        (2, ["--sizes", "4M:8"], "not a rising range"),
        (2, ["--sizes", "4X"], "is not a size"),
        (2, ["--sizes", "3", "--filter", "/allreduce/host"], "multiples of 4"),
        (2, ["--sizes", "0", "--filter", "/bcast/host"], "its sizes start at 1 B"),
        (2, ["--wrong"], "--wrong is not an option"),
        (2, ["-o", "missing/out.json"], "cannot write missing/out.json"),
        (2, ["-o", "out.xlsx"], "cannot be written as 'xlsx'"),
        (2, ["--numa", "999"], "this host's NUMA nodes are"),
        (1, [], "needs 2 ranks or more"),
    ],
)
def test_bad_usage_is_told_once_and_writes_nothing(mpi, ranks, arguments, message):
    assert mpi.bench(ranks, "mpi", *arguments, status=2).stderr.count(message) == 1
    assert list(Path().iterdir()) == []


def test_the_self_test_alone_accepts_no_system(mpi):
    assert "needs 2 ranks or more" in mpi.bench(1, "verify", status=2).stderr
    mpi.bench(1, "verify", "--filter", "self-test/host")
    assert len(cases()) == 9


def test_a_grid_that_cannot_be_is_refused(openmpi):
    assert "thinner than --ghost" in openmpi.bench(2, "halo", "--grid", "3,3,3", status=2).stderr
    assert (
        "MiB of memory" in openmpi.bench(2, "halo", "--grid", "9000,9000,9000", "--ghost", 1, status=2).stderr
    )


def test_the_wrong_mpi_is_noticed(openmpi):
    assert "does not belong to MPICH" in openmpi.bench(2, "mpi", "--mpi", "mpich", status=2).stderr
    assert "built for: mpich, openmpi" in perfloom("bench", "mpi", "--mpi", "other", status=2).stderr


def test_list_needs_no_launcher(openmpi):
    assert re.search(
        "^mpi/latency/host +cannot run: it needs 2 ranks", perfloom("bench", "mpi", "--list").stdout, re.M
    )
    assert "mpi/latency/host" in openmpi.bench(2, "mpi", "--list").stdout.splitlines()
