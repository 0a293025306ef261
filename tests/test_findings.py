"""Waiting, transfer and findings: known answers on generated runs, and the examples under real MPIs."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from harness import PERFLOOM, PROFILE, ROOT, perfloom, report, run, table
from synthetic import CALLS, counter, entry, fact, region, write_rank, write_stencil

approx = pytest.approx
SPOOL = "run.spool"
MIB = 2**20


def diagnose(ranks, *options, host=lambda rank: "node1", wall=10):
    """`ranks` holds each rank's records."""
    for rank, records in enumerate(ranks):
        write_rank(SPOOL, rank, len(ranks), wall, records, host=host(rank))
    return json.loads(perfloom("report", SPOOL, "--format", "json", *options).stdout)


def kinds(summary):
    return [finding["kind"] for finding in summary["findings"]]


def rows(summary, section, name):
    return summary["sections"][section]["tables"][name]["rows"]


def reduce(seconds, fastest=1e-6):
    return entry("MPI_Allreduce", 1000, seconds, size=8, fastest=min(fastest, seconds / 1000))


def machine(links=(("within", 1e-6, 1e10),), crowded=False, **context):
    """Writes results with a latency and a bandwidth for each link, and gives the option that reads them."""
    cases = [
        {"name": f"{case}/{size}", "case": case, "bytes": size, "link": link, "status": "ok"}
        | {"seconds": latency + size / rate, "real_time": latency + size / rate, "time_unit": "s"}
        for link, latency, rate in links
        for pattern in ("latency", "message-rate")[: 1 + crowded]
        for case in [f"mpi/{pattern}/host" + ("/across" if link == "across" else "")]
        for size in (1, 1024, MIB)
    ]
    context = {"perfloom_format": 1, "hosts": "node7", "ranks": 2, "mpi": "Generated"} | context
    Path("machine.json").write_text(json.dumps({"context": context, "benchmarks": cases, "complete": True}))
    return "--machine", "machine.json"


def test_the_last_rank_to_arrive_shows_the_transfer():
    summary = diagnose([[reduce(4.002)], [reduce(0.002)], [reduce(4.002)], [reduce(4.002)]])
    assert (summary["waiting_seconds"], summary["transfer_seconds"]) == approx((12, 0.008))
    assert (summary["late_ranks"], kinds(summary)) == ([1], ["load_imbalance"])
    assert (summary["findings"][0]["seconds"], summary["findings"][0]["call"]) == (approx(3), "MPI_Allreduce")
    assert summary["answer"][1].startswith("1. Load imbalance")
    assert [row["wall_seconds"] for row in rows(summary, "what_if", "what_if")] == approx([7, 9.998, 6.998])


def test_a_rank_that_lost_its_core_is_not_told_to_shed_work():
    write_rank(SPOOL, 0, 2, 10, [reduce(3.002)])
    write_rank(SPOOL, 1, 2, 10, [reduce(0.002)], cpu=0.7)
    (finding,) = report(SPOOL)["findings"]
    assert finding["remedy"].startswith("See first whether another process shares rank 1's core")


def test_late_ranks_come_worst_first():
    assert diagnose([[reduce(seconds)] for seconds in (5, 1, 5, 5, 0.002, 5, 5, 5)])["late_ranks"] == [4, 1]


def test_a_slow_network_is_not_a_late_neighbour():
    """Both ends of a ping-pong take 80 µs for each message, even at their fastest."""
    summary = diagnose(
        [
            [entry("MPI_Send", 10**5, 0.5, 1 - rank, 8), entry("MPI_Recv", 10**5, 8, 1 - rank, 8)]
            for rank in range(2)
        ],
        host=lambda rank: f"node{rank}",
    )
    assert (summary["transfer_seconds"], summary["late_ranks"]) == (approx(17), [])


@pytest.mark.parametrize("size", [8, MIB])
def test_a_sender_that_is_always_late_is_not_a_slow_network(size):
    """The receives are as slow and steady as above, but the sender is hardly in MPI."""
    sending = 1000 * (1e-7 + size / 1e10)
    summary = diagnose([[entry("MPI_Send", 1000, sending, 1, size)], [entry("MPI_Recv", 1000, 8, 0, size)]])
    assert summary["waiting_seconds"] == approx(8 - sending, rel=0.001)
    assert (summary["late_ranks"], kinds(summary)) == ([0], ["late_sender"])


def test_a_wait_that_only_the_receiver_makes_is_judged_by_the_sender():
    receiver = [entry("MPI_Irecv", 1000, 1e-4, 0, 8 * MIB), entry("MPI_Waitall", 1000, 9)]
    summary = diagnose([[entry("MPI_Send", 1000, 0.5, 1, 8 * MIB)], receiver])
    assert summary["waiting_seconds"] == approx(8.5, rel=0.01)


def relay(rank, ranks, waited):
    records = [entry("MPI_Recv", 1000, waited, rank - 1, 8)] if rank > 0 else []
    return records + ([entry("MPI_Send", 1000, 1e-4, rank + 1, 8)] if rank + 1 < ranks else [])


def test_a_chain_leads_back_to_its_head():
    summary = diagnose([relay(rank, 5, 6) for rank in range(5)], host=lambda rank: f"node{rank}")
    (late,) = rows(summary, "waiting", "late_ranks")
    assert (late["host"], late["followers"], late["chain"]) == ("node0", 4, "4 → 3 → 2 → 1 → 0")
    assert summary["late_ranks"] == [0]


def test_even_work_in_series_blames_the_head_of_the_chain():
    summary = diagnose([[*relay(rank, 4, 2.5 * rank), reduce(7.501 - 2.5 * rank)] for rank in range(4)])
    assert (summary["late_ranks"], kinds(summary)) == ([0], ["late_sender"])
    assert summary["findings"][0]["seconds"] == approx(7.5, rel=0.01)
    assert "3 → 2 → 1 → 0" in summary["findings"][0]["text"]


def exchange(peer, count, size, seconds, fastest=None):
    posts = [entry(call, count, count * 1e-7, peer, size) for call in ("MPI_Isend", "MPI_Irecv")]
    return [*posts, entry("MPI_Waitall", count, seconds, fastest=fastest)]


def test_ranks_that_take_turns_wait_but_none_is_late():
    summary = diagnose([exchange(1 - rank, 1000, 4096, 4, fastest=2e-6) for rank in range(2)])
    assert summary["waiting_seconds"] == approx(8, rel=0.01)
    assert (summary["late_ranks"], kinds(summary)) == ([], ["waiting_in_turn"])


@pytest.mark.parametrize("call", ["MPI_Allreduce", "MPI_Sendrecv"])
@pytest.mark.parametrize(("seconds", "waited", "found"), [(1, 1.6, ["waiting_in_turn"]), (0.15, 0, [])])
def test_the_fastest_large_call_shows_that_ranks_take_turns(call, seconds, waited, found):
    peers = (1, 0) if call == "MPI_Sendrecv" else (-1, -1)
    summary = diagnose([[entry(call, 1000, seconds, peer, MIB, fastest=1e-4)] for peer in peers], wall=3)
    assert (summary["waiting_seconds"], kinds(summary)) == (approx(waited, abs=1e-6), found)


def test_a_collective_is_one_although_each_rank_calls_it_from_its_own_branch():
    ranks = [[entry("MPI_Allreduce", 1000, (5, 2)[rank], size=8 * MIB, site=rank)] for rank in range(2)]
    summary = diagnose(ranks)
    assert (summary["waiting_seconds"], summary["late_ranks"]) == (approx(3), [1])


def test_ranks_that_wait_for_each_other_in_every_step_are_not_blamed():
    summary = diagnose(
        [
            [entry("MPI_Send", 1000, 1e-4, 1 - rank, 8), entry("MPI_Recv", 1000, 5, 1 - rank, 8)]
            for rank in range(2)
        ]
    )
    (finding,) = summary["findings"]
    assert (summary["late_ranks"], finding["upper_bound"]) == ([], True)
    assert "0 → 1 → 0" in finding["evidence"]


def test_an_idle_master_is_the_news_and_not_its_workers():
    workers = [[entry("MPI_Send", 1000, 1e-4, 0, 8)]] * 7
    master = [entry("MPI_Recv", 1000, 9.8 / 7, worker, 8) for worker in range(1, 8)]
    (finding,) = diagnose([master, *workers])["findings"]
    assert finding["seconds"] == approx(9.8 / 8, rel=0.01)
    assert "but rank 0 on node1 only 200 ms" in finding["evidence"]
    assert finding["remedy"].startswith("Give rank 0 a full share")


@pytest.mark.parametrize(("cpus", "is_shared"), [("0-1", True), ("0,2-3", True), ("0-1,4-5", False)])
def test_ranks_that_share_cores_are_not_told_to_move_work(cpus, is_shared):
    ranks = [[fact("binding", cpus), reduce(waited)] for waited in (0.002, 4, 4, 4)]
    (finding,) = diagnose(ranks)["findings"]
    assert finding["remedy"].startswith("Give each rank a core") == finding["upper_bound"] == is_shared


def test_one_long_wait_is_put_down_to_the_rank_that_came_last():
    """Rank 2 is the busiest over the run, but the long wait is for rank 1."""
    steps = (1, 1, 0.002, 1)
    once = (5, 1e-5, 0.5, 5)
    ranks = [
        [reduce(a), entry("MPI_Allreduce", 1, b, size=8, site=1)] for a, b in zip(steps, once, strict=True)
    ]
    finding = diagnose(ranks)["findings"][0]
    assert finding["late_ranks"][0] == 2
    assert finding["remedy"].startswith("Look at what rank 1 on node1 does")


def test_waiting_for_the_last_rank_to_finish_is_imbalance():
    for rank, wall in enumerate((10, 4)):
        write_rank(SPOOL, rank, 2, wall, [])
    (finding,) = report(SPOOL)["findings"]
    assert (finding["seconds"], finding["late_ranks"]) == (approx(3), [0])
    assert "MPI_Finalize" in finding["text"]


def test_the_region_with_the_extra_work_is_named():
    ranks = [[region(1, "even", 3), region(2, "solve", 7 - waited), reduce(waited)] for waited in (0.002, 4)]
    assert "in the region solve" in diagnose(ranks)["findings"][0]["text"]


@pytest.mark.parametrize(
    ("name", "ratio", "kind", "words"),
    [
        ("PAPI_DP_OPS", 2, "load_imbalance", "That is more work"),
        ("PAPI_DP_OPS", 1, "slow_node", "arithmetic is the same"),
        ("instructions", 2, "load_imbalance", "That is more work"),
        ("instructions", 1, "load_imbalance", "no counter rules out more work"),
        ("cycles", 0.5, "slow_node", "clock is slower"),
    ],
)
def test_counters_tell_a_slow_node_from_more_work(name, ratio, kind, words):
    ranks = [[reduce(5), counter(name, 10**9)]] * 2 + [[reduce(0.002), counter(name, int(ratio * 10**9))]] * 2
    (finding,) = diagnose(ranks, host=lambda rank: f"node{rank // 2}")["findings"]
    assert (finding["kind"], finding["seconds"]) == (
        kind,
        approx(5 if kind == "slow_node" else 2.5, rel=0.01),
    )
    assert words in finding["text"]
    assert "ranks 2-3 on node1" in finding["text"]


def test_a_stray_late_rank_does_not_hide_a_slow_node_but_limits_the_saving():
    ranks = [[reduce(0.002 if rank // 8 == 2 else 2 if rank == 3 else 4)] for rank in range(64)]
    (finding,) = diagnose(ranks, host=lambda rank: f"node{rank // 8}")["findings"]
    assert (finding["kind"], finding["seconds"]) == ("slow_node", approx(2, rel=0.01))
    assert finding["remedy"].startswith("Run without node2, as")


def test_messages_are_priced_within_and_between_nodes():
    """Of each wait of 1 ms, the machine explains a tenth within a node and all between two."""
    options = machine((("within", 0, MIB / 1e-4), ("across", 0, MIB / 1e-3)), hosts="node7 node8")
    ranks = [exchange(1 - rank, 1000, MIB, 1, fastest=1e-5) for rank in range(2)]
    within = diagnose(ranks, *options)
    across = diagnose(ranks, *options, host=lambda rank: f"node{rank}")
    assert (within["transfer_seconds"], across["transfer_seconds"]) == approx((0.4, 2), rel=0.01)
    assert within["warnings"] == across["warnings"] == []


def test_low_bandwidth_needs_the_machine_and_both_ends():
    ranks = [[entry("MPI_Send", 1000, 4, 1, MIB)], [entry("MPI_Recv", 1000, 4, 0, MIB)]]
    assert kinds(diagnose(ranks)) == []
    (finding,) = diagnose(ranks, *machine())["findings"]
    assert (finding["kind"], finding["seconds"]) == ("low_bandwidth", approx(3.894, rel=0.01))
    ranks[0] = [entry("MPI_Send", 1000, 0.11, 1, MIB)]
    assert kinds(diagnose(ranks, *machine())) == ["late_sender"]


def test_a_full_node_is_not_held_to_the_bandwidth_of_one_pair():
    def ranks(count):
        return [[entry("MPI_Sendrecv", 1000, 0.6, rank ^ 1, MIB)] for rank in range(count)]

    assert kinds(diagnose(ranks(2), *machine(), wall=2)) == ["low_bandwidth"]
    assert kinds(diagnose(ranks(64), *machine(), wall=2)) == []
    assert kinds(diagnose(ranks(64), *machine(ranks=64, crowded=True), wall=2)) == ["low_bandwidth"]


def test_results_from_elsewhere_are_doubted():
    ranks = [[reduce(0.002)]] * 2
    assert diagnose(ranks, *machine())["warnings"] == []
    assert "another system" in diagnose(ranks, *machine(hosts="lassen12"))["warnings"][0]
    assert "another MPI" in diagnose(ranks, *machine(mpi="MPICH 4.0.2"))["warnings"][0]
    assert "between nodes" in diagnose(ranks, *machine(), host=lambda rank: f"node{rank}")["warnings"][0]


def test_noisy_results_price_nothing():
    options = machine((("within", 4e-3, 1e10),))
    results = json.loads(Path(options[1]).read_text())
    results["benchmarks"] = [case | {"noisy": True} for case in results["benchmarks"]]
    Path(options[1]).write_text(json.dumps(results))
    summary = diagnose([exchange(1 - rank, 1000, 4096, 4, fastest=2e-6) for rank in range(2)], *options)
    assert summary["waiting_seconds"] == approx(8, rel=0.01)
    assert "noisy" in summary["warnings"][0]


def test_osu_results_price_messages():
    Path("osu.txt").write_text("# OSU MPI Latency Test v7.4\n# Size Latency (us)\n1 1.00\n1048576 100.00\n")
    ranks = [exchange(1 - rank, 1000, MIB, 1, fastest=1e-5) for rank in range(2)]
    summary = diagnose(ranks, "--machine", "osu.txt")
    assert summary["transfer_seconds"] == approx(0.4, rel=0.01)
    assert "do not say where" in summary["warnings"][0]
    Path("other.csv").write_text("case,bytes,seconds\nhost/read,8,1e-9\n")
    assert "other.csv has no MPI case" in perfloom("report", SPOOL, "--machine", "other.csv", status=2).stderr


def test_one_small_message_a_step_cannot_be_merged():
    def ranks(steps):
        reduction = entry("MPI_Allreduce", steps, steps * 1e-7, size=8)
        return [[*exchange(1 - rank, 10**6, 8, 2), reduction] for rank in range(2)]

    assert kinds(diagnose(ranks(1000))) == ["small_messages"]
    assert kinds(diagnose(ranks(10**6))) == []


def test_non_blocking_collectives_can_be_latency_bound():
    records = [entry("MPI_Iallreduce", 10**6, 0.5, size=8), entry("MPI_Waitall", 10**6, 1.5)]
    (finding,) = diagnose([records] * 2)["findings"]
    assert (finding["kind"], finding["seconds"]) == ("latency_bound_collectives", approx(2))
    assert finding["call"] == "MPI_Iallreduce"


def test_polls_that_move_data_are_not_busy_polling():
    polls = entry("MPI_Test", 10**5, 0.8, fastest=2e-8)
    summary = diagnose([[*exchange(1 - rank, 1000, MIB, 1e-4), polls] for rank in range(2)])
    assert (summary["findings"], summary["waiting_seconds"]) == ([], approx(0, abs=0.01))


def spin(peer, seconds):
    """A poll takes 20 ns, and the profiler adds 10 ns between two."""
    posts = exchange(peer, 1000, 8, 0)[:2]
    return [*posts, entry("MPI_Test", round(seconds / 30e-9), seconds * 2 / 3)]


def test_a_rank_that_spins_does_not_work_between_its_polls():
    finding = diagnose([spin(1, 6), spin(0, 0.003)])["findings"][0]
    assert (finding["kind"], finding["seconds"]) == ("load_imbalance", approx(3, rel=0.01))


def test_ranks_that_spin_in_turn_wait_in_turn():
    summary = diagnose([spin(1 - rank, 3) for rank in range(2)])
    assert kinds(summary) == ["waiting_in_turn", "busy_polling"]
    assert [finding["seconds"] for finding in summary["findings"]] == approx([3, 0], abs=0.01)


def test_polling_while_waiting_saves_no_time_by_itself():
    spinning = [entry("MPI_Irecv", 100, 1e-5, 0, 8), entry("MPI_Test", 10**8, 8)]
    summary = diagnose([[entry("MPI_Send", 100, 1e-5, 1, 8)], spinning])
    assert (kinds(summary), summary["findings"][1]["seconds"]) == (
        ["late_sender", "busy_polling"],
        approx(0, abs=1e-3),
    )


@pytest.mark.parametrize(
    ("records", "title"),
    [
        ([[entry("MPI_File_write", 10, 1, size=64 * MIB)]] * 2, "No finding"),
        ([[entry("MPI_File_write", 10, 5, size=64 * MIB)]] * 2, "1. Time in MPI-IO"),
        (
            [[entry("MPI_File_write", 10, 5, size=64 * MIB), reduce(0.002)], [reduce(5)]],
            "1. MPI-IO on one rank",
        ),
        ([[entry("MPI_File_sync", 1000, 2)]] * 2, "1. MPI-IO calls that move no data"),
    ],
)
def test_kinds_of_file_access(records, title):
    summary = diagnose(records)
    assert summary["answer"][1].startswith(title)
    assert len(summary["findings"]) <= 1


def grid(side, size=MIB):
    def neighbours(rank):
        x, y = rank % side, rank // side
        return [(x + dx) % side + (y + dy) % side * side for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))]

    return [
        [entry(call, 1000, 0.5, peer, size) for peer in neighbours(rank) for call in ("MPI_Send", "MPI_Recv")]
        for rank in range(side * side)
    ]


@pytest.mark.parametrize(("side", "per_host", "best_cut"), [(8, 16, 64), (6, 9, 48)])
def test_a_better_placement_saves_the_bytes_that_it_claims(side, per_host, best_cut):
    hosts = side * side // per_host
    (finding,) = diagnose(grid(side), host=lambda rank: f"node{rank % hosts}")["findings"][:1]
    placement = finding["placement"]
    assert set(Counter(placement).values()) == {per_host}
    pairs = [(int(row["source"]), int(row["dest"])) for row in table("traffic", path=SPOOL)]
    before = sum(source % hosts != dest % hosts for source, dest in pairs)
    after = sum(placement[source] != placement[dest] for source, dest in pairs)
    assert finding["bytes_saved"] == (before - after) * 1000 * MIB
    assert after <= best_cut * 1.2
    assert "rank_placement" not in kinds(diagnose(grid(side), host=placement.__getitem__))


def test_an_ipm_log_gives_the_same_diagnosis():
    native = report(write_stencil(SPOOL, 4, 4, 4))
    perfloom("report", SPOOL, "-o", "run.ipm.xml")
    logged = report("run.ipm.xml")
    assert logged["late_ranks"][0] == native["late_ranks"][0] == 5
    assert logged["waiting_seconds"] == approx(native["waiting_seconds"], rel=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_any_profile_is_split_whole_and_within_its_bounds(seed):
    choose = random.Random(seed)
    count = choose.randint(1, 6)

    def record():
        call, calls = choose.choice(list(CALLS)), 10 ** choose.randint(0, 6)
        peer = choose.randrange(count) if call.lower().endswith(("send", "recv")) else -1
        seconds = choose.choice((0, choose.random() ** 4))
        return entry(
            call, calls, seconds, peer, choose.choice((0, 8, MIB)), fastest=seconds / calls * choose.random()
        )

    ranks = [[record() for _ in range(choose.randint(0, 9))] for _ in range(count)]
    summary = diagnose(ranks, *(machine() if seed % 2 else ()), host=lambda rank: f"node{rank // 2}")
    in_mpi = sum(float(row["mpi_seconds"]) for row in table("ranks", path=SPOOL))
    assert summary["waiting_seconds"] + summary["transfer_seconds"] == approx(in_mpi)
    assert -1e-9 <= summary["waiting_low_seconds"] <= summary["waiting_seconds"] + 1e-9
    assert summary["waiting_seconds"] - 1e-9 <= summary["waiting_high_seconds"] <= in_mpi + 1e-9
    savings = [finding["seconds"] for finding in summary["findings"]]
    assert savings == sorted(savings, reverse=True)
    assert all(0 <= seconds <= 10 for seconds in savings)
    assert all(
        0 <= row["least_wall_seconds"] <= row["wall_seconds"] <= 10
        for row in rows(summary, "what_if", "what_if")
    )
    assert "nan" not in " ".join(summary["answer"]).split()


def test_an_incomplete_run_blames_nobody():
    for rank, waited in enumerate((0.002, 6)):
        write_rank(SPOOL, rank, 3, 10, [reduce(waited)])
    summary = report(SPOOL)
    assert (summary["findings"], summary["late_ranks"]) == ([], [])
    assert summary["waiting_seconds"] == approx(6, rel=0.01)


def example_kinds(mpi, name, *options, ranks=2):
    """Other work on the machine may add findings, so each attempt is yielded until the caller is content."""
    hosts = ("env", f"LD_PRELOAD={mpi.saboteur}", "RANKS_A_HOST=2") if ranks > 2 else ()
    program = mpi.build(str(ROOT / "examples/findings.c"))
    priced = ("--machine", "bench.json") if Path("bench.json").exists() else ()
    for _ in range(4):
        run(
            *mpi.launcher(ranks),
            *hosts,
            PERFLOOM,
            "record",
            "-o",
            PROFILE,
            "--",
            program,
            name,
            *options,
            150,
        )
        yield kinds(json.loads(perfloom("report", PROFILE, "--format", "json", *priced).stdout))


@pytest.mark.parametrize(
    ("library", "name", "ranks"),
    [
        ("mpich", "load_imbalance", 2),
        ("openmpi", "late_sender", 2),
        ("mpich", "late_receiver", 2),
        ("openmpi", "waiting_in_turn", 2),
        ("openmpi", "slow_node", 6),
        ("mpich", "small_messages", 2),
        ("openmpi", "latency_bound_collectives", 2),
        ("mpich", "busy_polling", 2),
        ("openmpi", "low_bandwidth", 2),
        ("openmpi", "rank_placement", 4),
        ("mpich", "mpi_io", 2),
    ],
)
def test_each_example_provokes_its_finding_and_its_twin_does_not(request, library, name, ranks):
    mpi = request.getfixturevalue(library)
    if name == "low_bandwidth":
        mpi.bench(2, "mpi", "--filter", "/bibandwidth/host$", "--sizes", "8,512K")
    assert any(name in found for found in example_kinds(mpi, name, ranks=ranks))
    assert any(name not in found for found in example_kinds(mpi, name, "--repaired", ranks=ranks))
