"""Well-formed files with content that no tool writes. Each once crashed a reader, or was misread."""

import json
import struct
from pathlib import Path

import pytest
from harness import ROOT, perfloom, report, table
from synthetic import entry, region, write_rank
from test_bench_reading import OSU, google, read, refusal
from test_ipm import task, write_log


def test_a_size_that_does_not_agree_with_its_total():
    record = entry("MPI_Send", 2**30, 1, 1, 8)
    write_rank("a.spool", 0, 2, 10, [record[:16] + struct.pack("<Q", 2**40) + record[24:]])
    assert "add up to 2^63 or more" in perfloom("replay", "a.spool", "--save-plan", "plan", status=2).stderr


def test_a_region_cannot_stand_for_the_whole_run():
    write_rank("a.spool", 0, 1, 10, [region(0, "a", 1), entry("MPI_Send", 1, 1, 0, 8)])
    assert "a region has the id of the whole run" in perfloom("table", "a.spool", status=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (">0.3 0.05", '><task mpi_rank="1" mpi_size="2">0 0 0</task>', "a task lies within that of rank 0"),
        ('mpi_size="2"', 'mpi_size="0.5"', "rank 0 of 0.5 does not belong to this job"),
        ('wtime="4"', 'wtime="4,5e+01"', "line 5: wtime is '4,5e+01', and no number"),
        ("> 0.4 <", "> 4,0e-01 <", "a time is '4,0e-01', and no number"),
    ],
)
def test_ipm_logs(old, new, message):
    assert message in perfloom("table", write_log(task(0).replace(old, new)), status=2).stderr


def test_a_benchmark_may_be_named_like_a_setting():
    assert read(google([("real_time", 8, 2)]), "case", "seconds") == [("real_time", 2e-6)]


def test_a_counter_past_two_to_the_63_keeps_its_sign():
    assert read(google([("a", 8, 2)], flops=2**64 - 1), "flops") == [(2.0**64,)]


def test_rates_that_are_none():
    assert "line 16: 'nan' is no number of pairs" in refusal(OSU.replace("pairs: 4", "pairs: nan"))
    text = "nvbandwidth Version: v0.8\nRunning one.\nCPU(row) <- GPU(column) (GB/s)\n  0\n0  -5\n"
    assert "one has '-5' in place of a number" in refusal(text)


def test_matrices_with_stray_ends_or_too_many():
    header = "case,bytes,seconds,family,from,to\n"
    Path("a.csv").write_text(header + "x,8,1,f,a,b\nx,16,1,f,c,d\ny,8,1,f,b,a\ny,16,1,f,e,g\n")
    perfloom("report", "a.csv", "-o", "a.html")
    assert "Matrices" in Path("a.html").read_text()
    Path("a.csv").write_text(header + "".join(f"c{n},8,1,f,a{n},b{n}\n" for n in range(2049)))
    assert "Not drawn: it has over 2048 rows" in json.dumps(report("a.csv")["sections"]["matrices"])
    assert len(table("bench", path="a.csv")) == 2049


def test_a_model_whose_numbers_cannot_be_solved():
    def predict(change):
        model = json.loads((ROOT / "tests/golden/model-v1.json").read_text())
        change(model)
        Path("m.json").write_text(json.dumps(model))
        return perfloom("predict", "m.json", "--grid", "ranks=2", "--grid", "size=1M", status=2).stderr

    def huge_count(model):
        model["groups"][0]["samples"][0][2] = 1e300

    def huge_spreads(model):
        model["structure"]["spreads"] = [1e308] * len(model["structure"]["spreads"])

    assert "m.json cannot be read as a model: 1e+300 is out of range" in predict(huge_count)
    assert "the model is damaged" in predict(huge_spreads)
