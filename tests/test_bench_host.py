"""`bench host`, on this machine and on described ones."""

import json
from pathlib import Path

import pytest
from harness import perfloom, results, table

THREE_NODES = "package:3 [numa(memory=8GB)] l3:1(size=64MB) core:3 pu:2"


def listed(topology, *arguments):
    return perfloom("bench", "host", "--list", *arguments, env={"HWLOC_SYNTHETIC": topology}).stdout.split()


def test_every_case_runs_and_those_that_move_data_verify_it():
    perfloom("bench", "host", "--sizes", "1001,1M", "--iterations", 2, "-o", "bench.json")
    verified = {entry["case"].split("/")[1]: entry.get("verified") for entry in results()}
    assert verified == dict.fromkeys(["memcpy", "chase", "read", "write", "triad"], True) | dict.fromkeys(
        ["malloc", "malloc-memset", "first-touch"]
    )
    triad = next(entry for entry in results() if "triad" in entry["case"])
    assert triad["bytes_per_second"] == pytest.approx(3 * 2**20 / triad["seconds"])


def test_cases_cover_each_pair_of_nodes_and_each_thread_count():
    assert listed(THREE_NODES, "--filter", "memcpy") == [
        f"host/memcpy/numa{a}-to-numa{b}{flush}"
        for a in range(3)
        for b in range(3)
        for flush in ("", "/flush")
    ]
    assert listed(THREE_NODES, "--filter", "triad/(numa1|all)") == [
        *(f"host/triad/numa1/threads-{threads}" for threads in (1, 2, 3)),
        *(f"host/triad/all/threads-{threads}" for threads in (3, 6, 9)),
    ]
    assert listed(THREE_NODES, "--filter", "chase", "--numa", 2) == ["host/chase/numa2-to-numa2"]


def test_two_memories_of_one_package_do_not_double_its_cores():
    assert (
        listed("package:2 [numa] [numa] core:2 pu:1", "--filter", "read/all")[-1] == "host/read/all/threads-4"
    )


def test_a_described_machine_is_never_measured():
    assert (
        "can only be listed"
        in perfloom("bench", "host", env={"HWLOC_SYNTHETIC": THREE_NODES}, status=2).stderr
    )


def test_a_size_beyond_memory_is_refused():
    assert "of what is free can be used" in perfloom("bench", "host", "--sizes", "1T", status=2).stderr


def test_commscope_flags():
    assert (
        perfloom("bench", "host", "--benchmark_list_tests", "--benchmark_filter=Comm_libc_malloc$").stdout
        == "host/malloc/heap\n"
    )
    chosen = ("--benchmark_filter=malloc/", "--sizes", 64, "--iterations", 4, "--benchmark_repetitions=3")
    assert "host/malloc/heap" in perfloom("bench", "host", *chosen, "--benchmark_out=out.dat").stdout
    assert json.loads(Path("out.dat").read_text())["benchmarks"][0]["iterations"] == 12
    perfloom("bench", "host", *chosen, "--benchmark_out", "out.dat", "--benchmark_out_format=csv")
    assert Path("out.dat").read_text().startswith("case,bytes,seconds,")
    assert table("bench", path="out.dat")[0]["samples"] == "12"


def test_googles_filter_may_exclude_or_take_all():
    assert listed(THREE_NODES, "--benchmark_filter=-numa|threads|-memset") == ["host/malloc/heap"]
    assert listed(THREE_NODES, "--benchmark_filter=all") == listed(THREE_NODES)


def test_a_full_disk_is_told_and_the_table_goes_on():
    done = perfloom(
        "bench", "host", "--filter", "malloc/", "--sizes", "8,16", "--benchmark_out=/dev/full", status=2
    )
    assert "cannot write /dev/full" in done.stderr
    assert done.stdout.count("host/malloc/heap") == 2
