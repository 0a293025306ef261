"""`report` and `table` on profiles with known answers, and on bad ones."""

import csv
import os
import random
import shutil
import struct
from pathlib import Path

import pytest
from harness import PROFILE, ROOT, files, perfloom, report, table
from synthetic import entry, write_rank

GOLDEN = ROOT / "tests/golden"


@pytest.fixture
def known():
    """Both ranks run for 10 s, of which 8 s and 4 s are outside MPI."""
    spool = "known.spool"
    write_rank(
        spool, 0, 2, 10, [entry("MPI_Send", 4, 1.5, 1, 100_000), entry("MPI_Send", 1, 0.5, 1, 7)], "=a"
    )
    write_rank(spool, 1, 2, 10, [entry("MPI_Recv", 4, 5, 0, 100_000), entry("MPI_Recv", 1, 1, 0, 7)], 'b,"c"')
    return spool


def test_efficiencies(known):
    summary = report(known)
    expected = {
        "wall_seconds": 10,
        "mpi_fraction": 0.4,
        "load_balance": 0.75,
        "communication_efficiency": 0.8,
        "parallel_efficiency": 0.6,
        "overhead_seconds": 1e-7,
    }
    assert {key: summary[key] for key in expected} == pytest.approx(expected)
    assert (summary["complete"], summary["ranks"], summary["warnings"]) == (True, 2, [])
    text = perfloom("report", known).stdout
    assert text.startswith("app ran for 10.0 s on 2 ranks and spent 40.0% of its time in MPI.")
    assert "overhead" in text


def test_sections(known):
    sections = report(known)["sections"]
    top = sections["calls"]["tables"]["calls"]["rows"][0]
    assert top == pytest.approx(
        {
            "call": "MPI_Recv",
            "count": 5,
            "total_bytes": 400_007,
            "seconds": 6,
            "share_of_mpi": 0.75,
            "share_of_wall": 0.3,
            "min_seconds": 1,
            "max_seconds": 1.25,
            "top_rank": 1,
        }
    )
    nodes = sections["node_traffic"]["tables"]["nodes"]["rows"]
    assert [(n["bytes_out"], n["bytes_in"], n["bytes_within"]) for n in nodes] == [
        (400_007, 0, 0),
        (0, 400_007, 0),
    ]
    assert all(section["note"] for section in sections.values() if not {"tables", "facts"} & section.keys())


def test_table_options(known):
    options = ["--view", "calls", "--columns", "bytes,call,program", "--sort", "bytes:desc,call"]
    result = perfloom("table", *options, "--where", "bytes >= 1K", "--where", "program=app", known)
    assert result.stdout == "bytes,call,program\n100000,MPI_Recv,app\n100000,MPI_Send,app\n"
    assert [row["host"] for row in table("ranks", path=known)] == ["'=a", 'b,"c"']
    assert [row["last_call"] for row in table("ranks", "--columns", "last_call", path=known)] == ["", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--view", "nope"], "Choose regions"),
        (["--view", "ranks", "--columns", "wall"], "wall_seconds"),
        (["--view", "ranks", "--where", "rank"], "COLUMN OP VALUE"),
        (["--view", "ranks", "--where", "rank > many"], "holds numbers"),
        (["-o", "x.xlsx"], "must end in .csv"),
        (["-o", "no/x.csv"], "cannot write no/x.csv"),
        (["-o", "/dev/full"], "No space left"),
    ],
)
def test_bad_table_options(known, options, message):
    assert message in perfloom("table", known, *options, status=2).stderr
    assert files() == [known]


def test_output_format_follows_the_extension(known):
    for name, start in [("r.HTML", "<!doctype html>"), ("r.json", "{"), ("r.txt", "app ran")]:
        assert perfloom("report", known, "-o", name).stdout == ""
        assert Path(name).read_text().startswith(start)
    assert "cannot be written as 'pdf'" in perfloom("report", known, "-o", "r.pdf", status=2).stderr
    shutil.copy(GOLDEN / "v1.perfloom", PROFILE)
    assert (
        "overwrite a profile"
        in perfloom("report", PROFILE, "--format", "text", "-o", PROFILE, status=2).stderr
    )


def test_names_cannot_steer_the_terminal():
    write_rank("odd.spool", 0, 1, 1, [], program="a\x1b[2Jb\udcff")
    assert "\x1b" not in perfloom("report", "odd.spool").stdout
    assert report("odd.spool")["answer"][0].startswith("a\x1b[2Jb\ufffd ran")


@pytest.mark.parametrize("view", ["runs", "ranks", "calls", "traffic", "regions"])
def test_version_1_opens_whole(view):
    expected = list(csv.DictReader((GOLDEN / f"v1-{view}.csv").open()))
    found = table(view, path=GOLDEN / "v1.perfloom")
    assert expected
    assert [{key: row[key] for key in expected[0]} for row in found] == expected


def refusal(content):
    Path(PROFILE).write_bytes(content)
    result = perfloom("report", PROFILE, status=2)
    assert result.stdout == ""
    assert f"{PROFILE}: " in result.stderr
    return result.stderr


def test_bad_profiles():
    whole = (GOLDEN / "v1.perfloom").read_bytes()
    assert "is empty" in refusal(b"")
    assert "not a Perfloom profile" in refusal(b"rank,seconds\n")
    assert "Use a newer Perfloom" in refusal(whole[:8] + struct.pack("<I", 2) + whole[12:])
    assert "more data follows" in refusal(whole + whole)
    choose = random.Random(1)
    for length in [3, 16, len(whole) - 32, len(whole) - 1, *choose.sample(range(1, len(whole)), 20)]:
        assert f"cut short at byte {length}. Copy it again" in refusal(whole[:length])
    for place in choose.sample(range(12, len(whole)), 60):
        changed = bytearray(whole)
        changed[place] ^= 1 << choose.randrange(8)
        assert "Copy it again" in refusal(changed)
    assert "No such file" in perfloom("report", "absent.perfloom", status=2).stderr


def test_a_damaged_spool_is_refused(known):
    os.truncate(f"{known}/rank-1", 300)
    assert "rank 1 is cut short" in perfloom("report", known, status=2).stderr


def test_one_bad_file_among_many():
    Path("runs/deep").mkdir(parents=True)
    for name in ("runs/a.perfloom", "runs/deep/b.perfloom"):
        shutil.copy(GOLDEN / "v1.perfloom", name)
    for name in ("runs/bad1.perfloom", "runs/bad2.perfloom", "runs/notes.txt"):
        Path(name).write_text("x")
    stderr = perfloom("table", "runs", "-o", "out.csv", status=2).stderr
    assert "bad1.perfloom" in stderr
    assert "bad2.perfloom" in stderr
    assert files() == ["runs"]
    good = ["runs/a.perfloom", "runs/deep/b.perfloom"]
    assert [row["run"] for row in table("runs", "--keep-going", path="runs")] == good
    result = perfloom("report", "runs", "--keep-going")
    assert result.stderr.count("left out") == 2
    assert all(name in result.stdout for name in good)
