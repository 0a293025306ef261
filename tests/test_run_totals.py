"""The columns of the runs view that take an analysis."""

import struct

import pytest
from cali_files import write_cali
from harness import PROFILE, perfloom, record, report, table
from synthetic import TICKS, entry, text_record, write_late_rank, write_rank, write_stencil

TOTALS = "wall_seconds,mpi_seconds,waiting_seconds,transfer_seconds,cores,core_seconds,waiting_core_seconds"


def totals(path, *options):
    rows = table("runs", "--columns", TOTALS, *options, path=path)
    return [{name: float(cell) if cell else None for name, cell in row.items()} for row in rows]


def test_totals_are_those_of_the_report(openmpi):
    record(*openmpi.scenario(2, "late", 50))
    perfloom("report", PROFILE, "-o", "run.ipm.xml")
    for path in (PROFILE, "run.ipm.xml", write_stencil("grid.spool", 4, 4, 3)):
        [row], summary = totals(path), report(path)
        assert row["waiting_seconds"] > 0
        for name in ("wall_seconds", "waiting_seconds", "transfer_seconds"):
            assert row[name] == summary[name]
        assert row["mpi_seconds"] == sum(float(rank["mpi_seconds"]) for rank in table("ranks", path=path))
        assert table("runs", path=path)[0].keys().isdisjoint(TOTALS.split(","))


@pytest.mark.parametrize(
    ("bindings", "threads", "cores"),
    [
        (None, None, [1, 1, 1]),
        (None, [4, 4, 4], [4, 4, 4]),
        (["0-63"] * 3, None, [1, 1, 1]),
        (["0-7", "8-15", "16-19,24"], [8, 2, 8], [8, 2, 5]),
        (["0-5"] * 3, [6, 6, 6], [2, 2, 2]),
        (["0-7"] * 3, [6, 1, 1], [6, 1, 1]),
        (["0", "1", "1"], None, [1, 0.5, 0.5]),
    ],
)
def test_a_rank_has_its_threads_cores_within_its_binding(bindings, threads, cores):
    [row] = totals(write_late_rank("run.spool", 3, 10, bindings, threads))
    assert (row["cores"], row["core_seconds"]) == (sum(cores), 20 * sum(cores))
    assert (row["waiting_seconds"], row["waiting_core_seconds"]) == pytest.approx((20, 10 * sum(cores[1:])))


def test_threads_that_wait_at_once_lose_no_more_than_the_rank_has():
    for rank, seconds in enumerate((0.002, 15)):
        thread = text_record(4, struct.pack("<4Q", 0, 0, round(seconds / 2 * TICKS), 0), b"")
        records = [entry("MPI_Allreduce", 1000, seconds, fastest=1e-6), thread, thread]
        write_rank("run.spool", rank, 2, 10, records, threads=2, flags=5)
    assert totals("run.spool")[0]["waiting_core_seconds"] == pytest.approx(15, rel=1e-3)


def test_each_run_of_a_mixed_folder_has_its_own_totals_or_none():
    expected = []
    for number in range(1, 200):
        name = f"runs/{number:03}"
        if number % 3 == 1:
            write_cali(f"{name}.cali", {"main": 1})
        else:
            write_late_rank(f"{name}.spool", 2, number, flags=int(number % 3 == 0))
        expected.append(number if number % 3 == 0 else None)
    rows = totals("runs")
    assert [row["waiting_seconds"] for row in rows] == pytest.approx(expected)
    assert all(set(row.values()) == {None} for row, known in zip(rows, expected, strict=True) if not known)
    assert rows == totals("runs", "--threads", 1)
    worst = totals("runs", "--where", "waiting_seconds > 193", "--sort", "waiting_core_seconds:desc")
    assert [row["wall_seconds"] for row in worst] == [396, 390]


def test_a_path_field_keeps_its_name():
    write_late_rank("on_96.spool", 2, 1)
    assert totals("on_96.spool", "--path-fields", "on_{cores}.spool")[0]["cores"] == 96
