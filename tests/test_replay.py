"""Replays under real MPIs, themselves recorded to see what they did."""

import json
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
import synthetic
from harness import BUILD, PERFLOOM, PROFILE, ROOT, perfloom, record, results, run, table, traffic

GOLDEN = ROOT / "tests/golden/v1.plan"
EMULATOR = [f"PERFLOOM_PROBE_PATH={BUILD / 'emulator'}"]
ONCE = ("--iterations", 1, "--budget", 60)  # the whole profile as a warm-up, and then once more


def command(mpi, ranks, path, *options, variables=()):
    program = [PERFLOOM, "replay", path, "-o", "bench.json", *options]
    return [*mpi.launcher(ranks), "env", "OMPI_MCA_osc=sm,pt2pt", *variables, *program]


def replay(mpi, ranks, path, *options, variables=(), status=0):
    return run(*command(mpi, ranks, path, *options, variables=variables), status=status)


def record_replay(mpi, ranks, path, *options):
    perfloom("record", "-o", "replay.perfloom", "--", *command(mpi, ranks, path, *options))
    return "replay.perfloom"


def phases():
    return {entry["case"].removeprefix("replay/"): entry for entry in results()}


def plan_of(path):
    perfloom("replay", path, "--save-plan", "saved.plan")
    return Path("saved.plan").read_text()


def flows(plan):
    lines = [line.split() for line in plan.splitlines()]
    kept = [words for words in lines if len(words) == 5 and words[0] not in ("group", "note")]
    return Counter({(way, int(a), int(b), int(size)): int(count) for way, a, b, size, count in kept})


def test_the_traffic_is_a_multiple_of_the_originals(mpi):
    record(*mpi.launcher(3), mpi.build("uneven_traffic.c"))
    again = traffic(record_replay(mpi, 3, PROFILE, *ONCE))
    assert len(again) == 7
    assert again == {pair: (2 * messages, 2 * size) for pair, (messages, size) in traffic().items()}
    total = phases()["total"]
    assert total["verified"]
    calls = [row for row in table("calls") if not row["call"].startswith(("MPI_Init", "MPI_Finalize"))]
    assert total["recorded_seconds"] == pytest.approx(sum(float(row["seconds"]) for row in calls) / 3)


def test_a_long_run_is_scaled_down_in_proportion(openmpi):
    sent = {(0, 1): [(64, 6 * 10**9), (2000, 10**9)], (1, 0): [(512, 2 * 10**9)], (1, 1): [(8, 3 * 10**9)]}
    for rank in range(2):
        rows = [
            synthetic.entry("MPI_Send", count, 1000, dest, size)
            for (source, dest), sizes in sent.items()
            for size, count in sizes
            if source == rank
        ]
        synthetic.write_rank("long.perfloom.spool", rank, 2, 10**4, rows)
    again = traffic(record_replay(openmpi, 2, "long.perfloom.spool", "--budget", 1))
    share = again[0, 1][0] / (7 * 10**9)
    assert share < 0.01
    for pair, sizes in sent.items():
        messages, size = again[pair]
        assert messages == pytest.approx(share * sum(n for _, n in sizes), rel=0.01, abs=4)
        assert size == pytest.approx(share * sum(s * n for s, n in sizes), rel=0.01, abs=8000)


def check_the_ipm_log_of_collectives():
    """IPM logs one block and the root. Rank 2 also faces two ranks across an intercommunicator."""
    perfloom("report", PROFILE, "-o", "log.xml")
    entries = ElementTree.parse("log.xml").findall("task[@mpi_rank='2']/hash/hent")
    logged = {(entry.get("call"), int(entry.get("bytes"))) for entry in entries}
    blocks = {
        "Alltoall": 8,
        "Ialltoall": 8,
        "Alltoallv": 16,
        "Scatter": 20,
        "Reduce_scatter": 8,
        "Allgather": 8,
    }
    for call, size in blocks.items():
        assert {found for name, found in logged if name == f"MPI_{call}"} == {size}, call
    read = {(row["rank"], row["call"], row["peer"], row["bytes"]) for row in table("calls", path="log.xml")}
    assert read >= {
        ("2", "MPI_Scatter", "2", "60"),
        ("0", "MPI_Scatter", "2", "20"),
        ("1", "MPI_Alltoall", "", "24"),
    }
    assert flows(plan_of("log.xml")).keys() >= {
        ("scatter", 0, 2, 20),
        ("alltoall", 0, 0, 8),
        ("reduce", 0, 2, 24),
    }


def test_every_collective_keeps_its_call_size_root_and_communicator(mpi):
    record(*mpi.launcher(3), mpi.build("collectives.c"))
    original = plan_of(PROFILE)
    assert "calls of MPI_Neighbor_alltoall," in original
    assert "group 2 1 0\n" in original
    again = plan_of(record_replay(mpi, 3, PROFILE, *ONCE))

    def by_members(plan):
        groups = [line for line in plan.splitlines() if line.startswith("group")]
        calls = flows(plan).items()
        return Counter({(way, groups[a], root, size): n for (way, a, root, size), n in calls if way != "put"})

    wanted = by_members(original)
    assert len({way for way, *_ in wanted}) == 32
    check_the_ipm_log_of_collectives()
    assert wanted["scatter", "group 2 1 0", 0, 20] == 1
    # The harness makes collectives of its own, and sums have whole lanes.
    for (way, group, root, size), count in wanted.items():
        lanes = -(-size // 4) * 4 if "reduce" in way else size
        assert by_members(again)[way, group, root, lanes] >= 2 * count, way
    assert all(entry.get("verified", "barrier" in name) for name, entry in phases().items())


def test_a_stored_plan_is_replayed_call_by_call(mpi):
    again = flows(plan_of(record_replay(mpi, 3, GOLDEN, *ONCE)))
    for (way, source, dest, size), count in flows(GOLDEN.read_text()).items():
        if way not in ("bcast", "iallreduce", "alltoallv"):
            # A rank cannot wait in a send for its own receive.
            made = "send-irecv" if way == "send-recv" and source == dest else way
            assert again[made, source, dest, size] == 2 * count, way
    assert {"point-to-point", "point-to-point/sendrecv", "one-sided", "bcast", "total"} <= phases().keys()
    assert phases()["point-to-point"]["recorded_seconds"] == 0.25
    assert "recorded_seconds" not in phases()["bcast"]
    parts = [entry["seconds"] for name, entry in phases().items() if "/" not in name and name != "total"]
    assert phases()["total"]["seconds"] == pytest.approx(sum(parts))
    text = " ".join(perfloom("report", "bench.json").stdout.split())
    assert "the recorded run spent 500 ms in MPI. Left out: MPI-IO" in text


def test_fences_stay_fences_even_on_a_rank_without_accesses(mpi):
    Path("p").write_text(
        "perfloom-replay-plan 1\nranks 3\naccesses-per-fence 3\nput 0 1 5000 18\nget 1 0 8 18\nend\n"
    )
    again = record_replay(mpi, 3, "p", *ONCE)
    plan = plan_of(again)
    assert "accesses-per-fence " in plan
    assert (flows(plan)["put", 0, 1, 5000], flows(plan)["get", 1, 0, 8]) == (36, 36)
    calls = {row["call"] for row in table("calls", path=again) if row["call"].startswith("MPI_Win_")}
    assert calls == {"MPI_Win_allocate", "MPI_Win_fence", "MPI_Win_free"}
    assert phases()["one-sided"]["verified"]


def test_the_report_draws_each_replay_beside_the_recorded_run(show):
    for name, seconds in (("a", 1), ("b", 3)):
        rows = [("bcast", seconds, {}), ("barrier", 1, {"recorded_seconds": 2})]
        rows.append(("total", seconds + 1, {"recorded_seconds": 9}))
        cases = [
            {"name": f"replay/{case}", "case": f"replay/{case}", "bytes": 8, "seconds": time, **more}
            for case, time, more in rows
        ]
        context = {"perfloom_format": 1}
        Path(f"{name}.json").write_text(
            json.dumps({"context": context, "benchmarks": cases, "complete": True})
        )
    text = " ".join(perfloom("report", "a.json", "b.json").stdout.split())
    assert "needs 4.00 s for this communication in b.json; the recorded run spent 9.00 s" in text
    chart = show("a.json", "b.json").locator(".js-plotly-plot").first
    bars = chart.evaluate("plot => plot.data.map((part) => [part.name, ...part.x])")
    assert bars == [["bcast", 0, 1, 3], ["barrier", 2, 1, 1], ["other", 7, 0, 0]]


def test_a_plan_names_nothing_of_the_application():
    rows = [synthetic.region(1, "secret-solver", 1), synthetic.entry("MPI_Send", 5, 0.5, 0, 64, region=1)]
    synthetic.write_rank("secret.perfloom.spool", 0, 1, 2, rows, host="secret-host", program="secret-app")
    assert plan_of("secret.perfloom.spool") == (
        "perfloom-replay-plan 1\nranks 1\ncompletion waitall\nrequests-per-wait 1\naccesses-per-flush 1\n"
        "recorded point-to-point 0.5\nrecorded total 0.5\nsend-irecv 0 0 64 5\nend\n"
    )


def test_a_missing_rank_is_made_up_from_the_others_and_only_the_first_reads(openmpi):
    rows = [synthetic.entry("MPI_Recv", 4, 1, 1, 90000), synthetic.entry("MPI_Allreduce", 3, 1, size=8)]
    synthetic.write_rank("cut.perfloom.spool", 0, 2, 5, rows)
    assert flows(plan_of("cut.perfloom.spool")) == {("send-recv", 1, 0, 90000): 4, ("allreduce", 0, 0, 8): 3}
    first = command(openmpi, 1, "cut.perfloom.spool", *ONCE)
    run(*first, ":", "-n", 1, PERFLOOM, "replay", "not-on-this-node", *ONCE)
    assert phases()["total"]["verified"]
    assert "incomplete" in " ".join(json.loads(Path("bench.json").read_text())["conclusions"])


def test_an_ipm_log_has_blocks_for_sizes_and_needs_its_hash_table():
    def log(entries):
        task = """<task ipm_version="2.0.6" mpi_rank="{0}" mpi_size="2"><perf wtime="9" mtime="2"/><regions>
            <region label="ipm_noregion" id="0"><func name="MPI_Isend" count="3" bytes="192">1</func>
            <func name="MPI_Alltoall" count="2" bytes="80">1</func></region></regions>
            <hash>{1}</hash></task>"""
        tasks = "".join(task.format(rank, entries.format(1 - rank)) for rank in range(2))
        Path("log.ipm.xml").write_text(f'<?xml version="1.0"?>\n<ipm_job_profile>{tasks}</ipm_job_profile>')
        return "log.ipm.xml"

    full = log('<hent call="MPI_Isend" bytes="64" orank="{}" region="0" count="3">1 0 1</hent>')
    messages = {("isend-irecv", 0, 1, 64): 3, ("isend-irecv", 1, 0, 64): 3}
    assert flows(plan_of(full)) == messages | {("alltoall", 0, 0, 40): 2}
    assert "IPM_LOG=full" in perfloom("replay", log(""), status=2).stderr


@pytest.mark.parametrize("call", ["Recv", "Sendrecv", "Bcast"])
def test_a_flipped_bit_fails_the_replay(openmpi, call):
    Path("p").write_text(GOLDEN.read_text().replace("bcast 1 1", "bcast 0 0"))
    spoiling = [f"LD_PRELOAD={openmpi.saboteur}", "SABOTAGE=flip", f"CALL={call}"]
    replay(openmpi, 3, "p", *ONCE, variables=spoiling, status=1)
    (total,) = results()
    assert (total["case"], total["verified"], "seconds" in total) == ("replay/total", False, False)
    assert f"{call.lower()}: bit flip: rank 2" in total["note"]


@pytest.mark.parametrize("kind", ["pinned", "staged", "device", "managed", "pool", "virtual:host"])
def test_gpu_buffers_on_the_emulator(openmpi, kind):
    """Where MPI is not to see device memory, it would crash on the emulator's."""
    direct = kind not in ("pinned", "staged")
    options = ("--buffers", kind, *ONCE, *(("--gpu-aware", "yes") if direct else ()))
    replay(openmpi, 3, GOLDEN, *options, variables=EMULATOR + ["EMULATED_OPEN=1"] * direct)
    assert phases()["total"]["verified"]
    assert json.loads(Path("bench.json").read_text())["context"]["buffer_kind"] == kind.replace(":", "-to-")


def test_all_ranks_end_on_one_clear_message(mpi):
    def refusal(ranks, *arguments, **options):
        errors = replay(mpi, ranks, *arguments, status=2, **options).stderr
        assert sum(line.startswith("perfloom: ") for line in errors.splitlines()) == 1
        return errors

    assert "recorded on 3 ranks, and this job has 2. Start it as: mpirun -n 3" in refusal(2, GOLDEN)
    Path("bad.perfloom").write_text("no profile")
    assert "bad.perfloom" in refusal(2, "bad.perfloom")
    if mpi.name == "openmpi":
        assert "takes device pointers" in refusal(3, GOLDEN, "--buffers", "device", variables=EMULATOR)
    assert not Path("bench.json").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("plan 1", "plan 2", "it has version 2"),
        ("end\n", "", None),
        ("end\n", "end\n\nput 0 1 8 1\n", "line 35: it comes after 'end'"),
        ("get 1 0", "get 1 3", "line 28: the destination must be a number from 0 to 2, not '3'"),
        ("bcast 1 1", "bcast 1 2", "line 30: the root must be"),
        ("group 2 0", "group 2 2", "line 10: the group has a rank twice"),
    ],
)
def test_a_damaged_plan_is_refused_with_its_line(mpich, old, new, message):
    Path("p").write_text(
        GOLDEN.read_text().removesuffix(old) if not message else GOLDEN.read_text().replace(old, new)
    )
    assert f"p: {message or 'it is cut short'}" in replay(mpich, 1, "p", status=2).stderr


def test_a_caliper_file_is_refused_as_such():
    Path("a.cali").write_text("__rec=globals\n")
    assert "a.cali: a Caliper profile has no messages" in perfloom("replay", "a.cali", status=2).stderr


def test_nothing_is_overwritten():
    shutil.copy(ROOT / "tests/golden/v1.perfloom", PROFILE)
    assert "would overwrite" in perfloom("replay", PROFILE, "--save-plan", PROFILE, status=2).stderr
    Path("plan").write_text(plan_of(PROFILE))
    assert "would overwrite" in perfloom("replay", "plan", "-o", "plan", status=2).stderr
