"""The GPU cases' logic, on the emulator. Nothing here says that they run on a GPU, or how fast."""

import re

import pytest
from harness import BUILD, ROOT, cases, perfloom, results

EMULATOR = {"PERFLOOM_PROBE_PATH": BUILD / "emulator"}
HIDDEN = {"CUDA_VISIBLE_DEVICES": "-1", "HIP_VISIBLE_DEVICES": "-1"}
ON_GPU = ("device", "managed", "pool", "virtual")


def listed(*arguments, **variables):
    """Each case's name, and why it cannot run."""
    lines = perfloom("bench", "gpu", "--list", *arguments, env=variables).stdout.splitlines()
    return {line.split()[0]: line.partition("cannot run: ")[2] for line in lines}


def bench(*arguments, status=0, **variables):
    quick = ("--iterations", 1, "-o", "bench.json")
    return perfloom("bench", "gpu", *quick, *arguments, env=EMULATOR | variables, status=status)


def test_without_a_gpu_all_cases_are_listed_with_what_is_missing():
    all_cases = listed(**HIDDEN)
    assert all("GPU" in reason for reason in all_cases.values())
    families = lambda names: {name.split("/")[1] for name in names}  # noqa: E731
    assert families(all_cases) == families(listed(**EMULATOR))
    assert "GPU" in perfloom("bench", "gpu", env=HIDDEN, status=2).stderr


@pytest.mark.parametrize("gpus", [1, 3])
def test_every_case_moves_the_right_bytes(gpus):
    bench("--sizes", "1001,64K", "--filter", "^gpu/(?!latency)", EMULATED_GPUS=gpus)
    unchecked = {
        entry["case"].split("/")[1]
        for entry in results()
        if entry["status"] == "ok" and "verified" not in entry
    }
    assert unchecked == {
        "launch",
        "synchronise",
        "allocate",
        "allocate-memset",
        "graph-instantiate",
        "graph-launch",
    }
    reasons = {entry["note"] for entry in results() if entry["status"] == "skipped"}
    assert reasons - {"the NUMA node has too few cores"} == ({"it needs two GPUs"} if gpus == 1 else set())
    bench("--sizes", "2M", "--filter", "^gpu/latency", EMULATED_GPUS=gpus)
    assert len(cases()) >= 2


def test_bandwidth_counts_useful_bytes_of_every_flow():
    bench(
        "--sizes",
        "64K",
        "--filter",
        "copy-duplex/pinned|/copy-all-to-one/device-to-device|stride-push.*-512",
        EMULATED_GPUS=4,
    )
    for entry in results():
        flows = 2 if "duplex" in entry["case"] else 3 if "all-to-one" in entry["case"] else 1
        assert entry["bytes_per_second"] == pytest.approx(flows * 65536 / entry["seconds"])


def test_a_spoiled_copy_is_found_on_either_side():
    bench("--sizes", "5000", "--filter", "gpu/copy(-peer)?(-duplex)?/", EMULATED_FAULT=5000, status=1)
    assert cases() == set()
    assert all(re.match("bit flip.* offset 2500;", entry["note"]) for entry in results())


def test_a_launch_does_not_report_the_error_of_an_earlier_call():
    arguments = ("--filter", "self-test", "--buffers", "device,virtual", "-o", "bench.json")
    perfloom("bench", "verify", *arguments, env=EMULATOR | {"EMULATED_VIRTUAL": 0})
    assert {name.split("/")[2] for name in cases()} == {"device"}


def test_cases_follow_a_described_machine():
    machine = EMULATOR | {
        "EMULATED_GPUS": 4,
        "EMULATED_ISLAND": 2,
        "HWLOC_SYNTHETIC": "package:2 [numa] core:4 pu:1",
    }
    assert list(listed("--filter", "^gpu/copy/pinned-to-device/[^/]*$", **machine)) == [
        f"gpu/copy/pinned-to-device/numa{node}-to-gpu{gpu}" for node in range(2) for gpu in range(4)
    ]
    peers = listed("--filter", "^gpu/copy-peer/", **machine)
    assert len(peers) == 2 * 4 * 3
    assert {
        name.split("/")[3] for name, reason in peers.items() if name.endswith("/peer") and not reason
    } == {"gpu0-to-gpu1", "gpu1-to-gpu0", "gpu2-to-gpu3", "gpu3-to-gpu2"}
    assert not any(reason for name, reason in peers.items() if name.endswith("/no-peer"))
    places = set(
        re.findall(r"(?:gpu|numa)\d", " ".join(listed("--cuda", 1, "--cuda=3", "--numa", 1, **machine)))
    )
    assert places == {"gpu1", "gpu3", "numa1"}
    assert (
        "--cuda 4: this host has"
        in perfloom("bench", "gpu", "--cuda", 4, "--list", env=machine, status=2).stderr
    )


def test_sizes_stop_short_of_free_memory():
    bench(
        "--filter", "gpu/(copy/pinned-to-device|prefetch/managed-to-managed)/numa0-to-gpu0$", EMULATED_MIB=8
    )
    largest = {entry["case"].split("/")[1]: entry["bytes"] for entry in results()}
    assert largest == {"copy": 4 * 2**20, "prefetch": 2**20}
    bench("--filter", "gpu/prefetch/.*numa0-to-gpu0$", "--sizes", "3M", EMULATED_MIB=8)
    assert "too large" in bench("--filter", "/copy/", "--sizes", "8M", EMULATED_MIB=8, status=2).stderr


def test_pinned_memory_must_fit_on_its_numa_node():
    machine = EMULATOR | {"HWLOC_SYNTHETIC": "package:2 [numa(memory=16000000)] core:2 pu:1"}
    arguments = ("--list", "--filter", "/copy/pinned-to-device/", "--sizes", "16M")
    assert "too large" in perfloom("bench", "gpu", *arguments, env=machine, status=2).stderr


def test_each_commscope_name_in_the_docs_finds_its_cases():
    rows = re.findall(r"^\| (`Comm_.*`) \| `(gpu/[^`/]*)", (ROOT / "docs/commscope.md").read_text(), re.M)
    source = (ROOT / "probes/bench/gpu/commscope_names.hpp").read_text()
    documented = {name: ours for theirs, ours in rows for name in re.findall(r"Comm_\w+", theirs)}
    assert documented.keys() == set(re.findall(r'"(Comm_(?!libc)\w+)"', source))
    for theirs, ours in documented.items():
        machine = HIDDEN if "HostWrGPU" in theirs else EMULATOR
        assert any(name.startswith(ours + "/") for name in listed("--filter", f"^{theirs}$", **machine))


@pytest.mark.parametrize("group", ["mpi", "halo", "verify"])
def test_without_gpu_support_in_mpi_only_staged_and_pinned_cases_run(mpi, group):
    """MPI would crash on the emulator's device memory."""
    small = {
        "mpi": ("--sizes", "4,48K"),
        "halo": ("--grid", "12,11,10"),
        "verify": ("--filter", "staged|once|self-test/dev"),
    }
    mpi.bench(2, group, *small[group], "--iterations", 1, variables=EMULATOR)
    kinds = lambda names: {name.split("/")[2] for name in names if "self-test" not in name}  # noqa: E731
    assert kinds(cases()) == {"host", "pinned", "staged"}
    assert kinds(cases("skipped")) == set(ON_GPU)
    assert all(
        "takes device pointers" in entry["note"] for entry in results() if entry["status"] == "skipped"
    )


@pytest.mark.parametrize(
    ("group", "small"),
    [
        ("mpi", ("--sizes", "4,48K")),
        ("halo", ("--grid", "12,11,10")),
        ("verify", ("--filter", "/(reall|before|self).*")),
    ],
)
def test_every_kind_of_buffer_with_an_mpi_that_takes_them(openmpi, group, small):
    buffers = ",".join([*ON_GPU, "device:host", "staged:device"])
    arguments = (*small, "--iterations", 1, "--gpu-aware", "yes", "--buffers", buffers)
    openmpi.bench(3, group, *arguments, variables=EMULATOR | {"EMULATED_OPEN": 1})
    assert {name.split("/")[2] for name in cases()} >= {*ON_GPU, "device-to-host", "staged-to-device"}
    assert cases("skipped") == set()


def test_an_mpi_is_taken_at_its_word_except_where_open_mpi_may_crash(openmpi):
    aware = EMULATOR | {"EMULATED_OPEN": 1, "LD_PRELOAD": openmpi.saboteur, "SABOTAGE": "aware"}
    openmpi.bench(2, "mpi", "--buffers", "device", "--sizes", "1K", "--iterations", 1, variables=aware)
    assert "mpi/allreduce/device" in cases()
    assert {re.split("[/-]", name)[1] for name in cases("skipped")} == {"put", "get", "overlap"}
