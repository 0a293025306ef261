"""`table` and `report` on benchmark results, Perfloom's and other tools'."""

import csv
import json
from pathlib import Path

import pytest
from harness import ROOT, perfloom, report, table

GOLDEN = ROOT / "tests/golden"
OSU = """A warning from the launcher
# OSU MPI-CUDA Bi-Directional Bandwidth Test v5.9
# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)
# Size      Bandwidth (MB/s)
1000                  500.00

# OSU MPI Latency Test v7.4
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)        Validation
4                       0.50              Pass
8                       0.25              Fail
# OSU MPI Barrier Latency Test v7.4
# Avg Latency(us)
             2.00
# OSU MPI Multiple Bandwidth / Message Rate Test v7.4
# [ pairs: 4 ] [ window size: 64 ]
# Size                  MB/s        Messages/s
10                     80.00        8000000.00
"""


def read(text, *columns, name="results.txt"):
    Path(name).write_text(text)
    rows = table("bench", "--columns", ",".join(columns), path=name)
    return [
        tuple(pytest.approx(float(cell)) if cell[:1].isdigit() else cell for cell in row.values())
        for row in rows
    ]


def refusal(text):
    Path("bad.txt").write_text(text)
    message = perfloom("table", "bad.txt", status=2).stderr
    assert "bad.txt: " in message
    return message


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_version_1_keeps_opening(suffix):
    expected = list(csv.DictReader((GOLDEN / f"bench-v1-{suffix}-table.csv").open()))
    assert table("bench", "--columns", ",".join(expected[0]), path=GOLDEN / f"bench-v1.{suffix}") == expected


def test_a_newer_version_is_refused():
    newer = (GOLDEN / "bench-v1.json").read_text().replace('"perfloom_format": 1', '"perfloom_format": 2')
    assert "newer than this Perfloom" in refusal(newer)


def test_osu():
    assert read(OSU, "case", "bytes", "seconds", "bytes_per_second", "verified", "status") == [
        ("mpi/bibandwidth/device-to-host", 1000, 4e-6, 5e8, "false", "ok"),
        ("mpi/latency/host", 4, 5e-7, 8e6, "", "ok"),
        ("mpi/latency/host", 8, 2.5e-7, 3.2e7, "false", "failed"),
        ("mpi/barrier/host", 0, 2e-6, "", "false", "ok"),
        ("mpi/message-rate/host", 10, 5e-7, 8e7, "false", "ok"),
    ]
    assert "line 19 holds zero bytes" in refusal(OSU + "\0" * 500)
    assert "line 19 is cut short" in refusal(OSU + "20                     1")


def test_osu_columns_are_found_by_name():
    text = """# OSU MPI Non-blocking Allreduce Latency Test v7.4
# Overall = Coll. Init + Compute + MPI_Test + MPI_Wait
# Size   Overall(us)   Compute(us)  Pure Comm.(us)  Overlap(%)  Validation P50 Tail Lat(us)
4               5.14          4.20            3.57       75.00        Pass             2.61
8               3.00          2.00            1.50       25.00        Fail             2.65
2 total processes killed
# OSU MPI Bandwidth Test v7.4
# Size      Bandwidth (MB/s)     Transmit Size
8                      16.00                 4
"""
    assert read(text, "case", "bytes", "seconds", "overlap", "status") == [
        ("mpi/overlap-iallreduce/host", 4, 5.14e-6, 0.75, "ok"),
        ("mpi/overlap-iallreduce/host", 8, 3e-6, 0.25, "failed"),
        ("mpi/bandwidth/host/derived", 4, 2.5e-7, "", "ok"),
    ]
    assert table("bench", path="results.txt")[0]["seconds"] == "5.14e-06"
    assert "line 16: tables by window size" in refusal(OSU.replace("size: 64", "size: varied"))


def test_osu_runs_with_other_settings_are_not_repetitions():
    put = "# OSU MPI_Put Latency Test v7.4\n# Synchronization: MPI_Win_{}\n# Size  Latency (us)\n8  {}\n"
    rate = "# OSU MPI Multiple Bandwidth / Message Rate Test\n# [ pairs: {} ]\n# Size  MB/s\n8  16.00\n"
    text = put.format("flush", 1) + put.format("lock/unlock", 3) + rate.format(2) + rate.format(4)
    assert read(text, "case", "seconds") == [
        ("mpi/put-latency/host", 1e-6),
        ("mpi/put-latency/host/mpi_win_lock-unlock", 3e-6),
        ("mpi/message-rate/host", 1e-6),
        ("mpi/message-rate/host/pairs-4", 2e-6),
    ]


def google(names_and_times, **counters):
    entries = [
        {"name": name, "real_time": time, "time_unit": "us", "bytes": size} | counters
        for name, size, time in names_and_times
    ]
    return json.dumps({"context": {"host_name": "NaN"}, "benchmarks": entries}, indent=1)


def test_commscope_repetitions_become_their_median():
    name = "Comm_copy_GPUToPinned/0/8/log2(N):{}/manual_time"
    entries = [(name.format(8), 256, time) for time in (3, 1, 2, 9, 4, 5)]
    entries += [(name.format(8) + "_mean", 256, 4), (name.format(8) + "_cv", 0, float("nan"))]
    entries += [(name.format(9) + "_median", 512, 7)]
    text = google(entries, numa_id=0, cuda_id=8)
    assert read(
        text, "case", "bytes", "seconds", "low_seconds", "high_seconds", "from", "to", "host_name"
    ) == [
        ("Comm_copy_GPUToPinned/0/8", 256, 3.5e-6, 1e-6, 9e-6, "gpu8", "numa0", "NaN"),
        ("Comm_copy_GPUToPinned/0/8", 512, 7e-6, "", "", "gpu8", "numa0", "NaN"),
    ]
    assert "cut short at line" in refusal(text[:-30])
    assert "benchmark 1: time_unit must be" in refusal(text.replace('"us"', '"days"'))


def test_a_median_needs_no_suffix():
    assert read(google([("copy", 8, 2)], aggregate_name="median"), "case", "seconds") == [("copy", 2e-6)]


@pytest.mark.parametrize(
    ("way", "cell"),
    [
        ("All Gpus -> GPU(column)", "all-to-gpu0"),
        ("All Gpus <- GPU(column)", "gpu0-to-all"),
        ("GPU(column) -> All GPUs", "gpu0-to-all"),
        ("GPU(column) <- All GPUs", "all-to-gpu0"),
    ],
)
def test_nvbandwidth_between_one_gpu_and_all(way, cell):
    text = f"nvbandwidth Version: v0.8\nRunning one.\nmemcpy CE {way} total bandwidth (GB/s)\n  0\n0  5\n"
    assert read(text, "case") == [(f"nvbandwidth/one/{cell}",)]


def test_nvbandwidth():
    description = "memcpy CE CPU(row) <- GPU(column) bandwidth (GB/s)"
    expected = [
        ("nvbandwidth/down/gpu0-to-cpu0", "", "", 55.5e9),
        ("nvbandwidth/hop/gpu0-to-gpu1", "", 6e-7, ""),
    ]
    latency = "Device to Device Latency SM GPU(row) <-> GPU(column) (ns)"
    tests = [
        {"name": "down", "bandwidth_description": description, "bandwidth_matrix": [["55.5", "N/A"]]},
        {"name": "other", "status": "Waived"},
        {"name": "hop", "bandwidth_description": latency, "bandwidth_matrix": [["N/A", "600"]]},
    ]
    text = f"nvbandwidth Version: v0.8\nRunning down.\n{description}\n  0  1\n0  55.5  N/A\n\n"
    text += f"SUM down 55.5\nRunning hop.\n{latency}\n  0  1\n0  N/A  600\n"
    for form in (json.dumps({"nvbandwidth": {"testcases": tests}}), text):
        assert read(form, "case", "bytes", "seconds", "bytes_per_second") == expected


@pytest.mark.parametrize(
    "text",
    [
        "case,bytes,seconds,verified\na/b,8,1.5e-06,true\n",
        '\ufeffMy "runs\r\n\r\nCase; Bytes ;SECONDS;Verified;\r\n;;;;\r\n"a/b";8;1,5E-06;TRUE;\r\n',
        "case\tbytes\tseconds\tverified\ra/b\t8.0\t0.0000015\tyes",
    ],
)
def test_csv_as_people_save_it(text):
    assert read(text, "case", "bytes", "seconds", "verified") == [("a/b", 8, 1.5e-6, "true")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a;1.000;1", "line 2: bytes must be a whole number"),
        ("a;8;fast", "not 'fast'"),
        ("a;8", "line 2 has 2 cells"),
        ("a;8;1\nTotal;8;1", "line 3: 'Total' sums up other rows"),
    ],
)
def test_bad_csv_names_the_line(row, message):
    assert message in refusal(f"case;bytes;seconds\n{row}\n")


def test_joined_csv_files_stay_separate_runs():
    one = "case,bytes,seconds,mpi\na,8,{},{}\n"
    assert read(one.format(1, "X") + one.format(2, "Y"), "run", "seconds", "mpi") == [
        ("results.txt:1", 1, "X"),
        ("results.txt:2", 2, "Y"),
    ]
    dated = "case,bytes,seconds,mpi,date\na,8,1,X,May\nb,8,1,x,May\na,8,1,X,June\n"
    assert read(dated, "run") == [("results.txt:1",), ("results.txt:1",), ("results.txt:2",)]


def test_a_failed_check_never_reads_as_passed():
    Path("checks.csv").write_text("case,bytes,seconds,verified\na,,,true\nb,,,false\ntimed,,1,false\n")
    rows = report("checks.csv")["sections"]["checks"]["tables"]["checks"]["rows"]
    assert [(row["case"], row["result"]) for row in rows] == [("a", "pass"), ("b", "FAILED")]
    assert "status must be ok, failed or skipped" in refusal("case,bytes,seconds,status\na,8,1,FAIL\n")


def write_curve(name, factor):
    sizes = [2**power for power in range(23)]
    times = [factor * (1e-6 + size / 4e9 if size < 16384 else 8e-6 + size / 1e10) for size in sizes]
    rows = [f"mpi/latency/host,{size},{time},{size / time}" for size, time in zip(sizes, times, strict=True)]
    Path(name).write_text("\n".join(["case,bytes,seconds,bytes_per_second", *rows]))


def test_the_report_fits_and_compares_the_runs_in_a_folder():
    write_curve("a.csv", 1)
    write_curve("b.csv", 1.5)
    Path("notes.json").write_text("{}")
    sections = report(".")["sections"]
    fits = [
        (row["first_bytes"], row["latency_seconds"], row["bytes_per_second"])
        for row in sections["fits"]["tables"]["fits"]["rows"]
    ]
    assert fits[:2] == [pytest.approx((1, 1e-6, 4e9)), pytest.approx((16384, 8e-6, 1e10))]
    (compared,) = sections["comparison"]["tables"]["comparison"]["rows"]
    assert (compared["run"], compared["ratio"], compared["sizes"]) == ("b.csv", pytest.approx(1.5), 23)


def test_results_are_not_overwritten_and_views_must_suit():
    Path("kept.json").write_text((GOLDEN / "bench-v1.json").read_text())
    assert (
        "would overwrite benchmark results"
        in perfloom("report", "kept.json", "-o", "kept.json", status=2).stderr
    )
    assert "Use --view bench" in perfloom("table", "kept.json", "--view", "calls", status=2).stderr
    assert "holds a profile" in perfloom("table", GOLDEN / "v1.perfloom", "--view", "bench", status=2).stderr
