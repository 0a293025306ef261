"""Small, valid inputs of each format, from the tests' own writers and the golden files."""

import ctypes
import json
import struct
from pathlib import Path

import synthetic
from cali_files import AVG, NESTED, CaliFile, write_cali, write_json_split
from harness import ROOT
from test_bench_reading import OSU, google
from test_csv import CLEAN
from test_ipm import task

SUM = "sum#time.duration"


def golden(name):
    return (ROOT / "tests/golden" / name).read_bytes()


def content(path):
    return Path(path).read_bytes()


def golden_frames():
    """Kind and plain content, since a change to compressed bytes seldom survives."""
    zstd = ctypes.CDLL("libzstd.so.1")
    rest = golden("v1.perfloom")[16:]
    while rest:
        kind, codec, plain_bytes, stored_bytes = struct.unpack_from("<IIQQ", rest)
        stored, rest = rest[32 : 32 + stored_bytes], rest[32 + stored_bytes :]
        plain = ctypes.create_string_buffer(plain_bytes)
        zstd.ZSTD_decompress(plain, ctypes.c_size_t(plain_bytes), stored, ctypes.c_size_t(stored_bytes))
        yield kind, plain.raw if codec else stored


def images(finished):
    """Three ranks with a record of every kind."""
    for rank in range(3):
        records = [
            synthetic.region(1, "solve", 6),
            synthetic.entry("MPI_Isend", 40, 0.1, (rank + 1) % 3, 70_000, region=1),
            synthetic.entry("MPI_Irecv", 40, 0.1, (rank - 1) % 3, 70_000, region=1),
            synthetic.entry("MPI_Waitall", 40, 4 - rank),
            synthetic.entry("MPI_Allreduce", 9, 0.5 + rank, size=8, group=1),
            synthetic.entry("MPI_File_write", 2, 0.5, size=64),
            synthetic.text_record(6, struct.pack("<QIiii", 7, 1, rank, 3, 0), b""),
            synthetic.text_record(4, struct.pack("<4Q", 2 | 1 << 15 | (3 - rank) << 32, 9, 0, 0x1002), b""),
            synthetic.counter("cycles", 10**9),
            synthetic.counter("instructions", 2 * 10**9),
            synthetic.fact("net.eth0", "5 6"),
            synthetic.fact("env.OMP_NUM_THREADS", 2),
        ]
        synthetic.write_rank("seed.spool", rank, 3, 10, records, f"node{rank // 2}")
        image = content(f"seed.spool/rank-{rank}")
        yield image[:12] + bytes([finished]) + image[13:]


def profile():
    def file(frames):
        return golden("v1.perfloom")[:16] + b"".join(synthetic.frame(*frame) for frame in frames)

    return [golden("v1.perfloom"), file(golden_frames()), file([(2, b"".join(images(True))), (3, b"")])]


def spool():
    return [b"".join(images(True)), b"".join(images(False)), dict(golden_frames())[2]]


def cali():
    by_rank = [
        (path, {"mpi.rank": rank, SUM: 1.5 + rank, "count": 2**60}, {"kernel": "a,b=c"})
        for path in ("main", "main/f/g")
        for rank in (0, 1)
    ]
    shares = ("retiring", "backend_bound", "frontend_bound", "bad_speculation")
    top_down = {f"any#any#topdown.{name}": 0.25 for name in shares}
    chains = CaliFile()
    chains.record("process", {"time.duration.ns": 5})
    chains.record("thread/loop", {"time.duration.ns": 7})
    process = chains.node(chains.attribute("region", "string", NESTED), "process")
    chains.lines[-1] = chains.lines[-1].replace("ref=", f"ref={process}=")
    return [
        content(write_cali("seed.cali", {"main": 3, "main/f": 1, "": 9}, jobsize=4, step=0.5)),
        content(write_cali("seed.cali", by_rank)),
        content(write_cali("seed.cali", [("main/f", {AVG: 2.0, **top_down})], variant="Seq")),
        content(chains.write("seed.cali")),
    ]


def json_split():
    nodes = [{"label": "main"}, {"label": "f", "parent": 0}]
    rows = [[2.5, 0, 3, 0], [float("nan"), 1, 2**63, 1], [1, 1, None, 1]]
    return [
        content(
            write_json_split("seed.json", ["time", "mpi.rank", "count", "path"], rows, nodes, jobsize="2")
        )
    ]


def ipm():
    return [
        f"<ipm_job_profile>\n{task(0)}{task(1, is_full)}</ipm_job_profile>\n" for is_full in (True, False)
    ]


def osu():
    curve = "".join(f"{4**power}  {1 + 3**power / 50:.2f}\n" for power in range(10))
    return [
        OSU,
        f"# OSU MPI_Put Latency Test v7.4\n# Synchronization: MPI_Win_fence\n# Size  Latency (us)\n{curve}",
    ]


def nvbandwidth():
    title = "memcpy CE CPU(row) <- GPU(column) bandwidth (GB/s)"
    test = {"name": "down", "bandwidth_description": title, "bandwidth_matrix": [["55.5", "N/A"], ["1", "2"]]}
    return [
        f"nvbandwidth Version: v0.8\nRunning down.\n{title}\n  0  1\n0  55.5  N/A\n1  3  4\n\nWaived: x\n",
        json.dumps({"nvbandwidth": {"GPU Device list": ["A"], "testcases": [test, {"name": "other"}]}}),
    ]


def bench_json():
    name = "Comm_copy_GPUToPinned/0/log2(N):{}/manual_time"
    entries = [(name.format(8), 256, 3), (name.format(8), 256, 4), (name.format(9) + "_median", 512, 7)]
    return [golden("bench-v1.json"), google(entries, numa_id=0, cuda_id=1, cv=float("nan"))]


def bench_csv():
    return [
        golden("bench-v1.csv"),
        'Runs\n\nname;real_time;time_unit;bytes\n"copy/8";1,5;us;8\ncopy/16;2;us;16\n',
    ]


def csv():
    return [
        CLEAN,
        'sep=;\r\nname;n;t\r\n"a ""b""";1.024;0,5%\r\nc;N/A;\u22121 250,25\r\ntotal;7;1',
        golden("model-v1.csv"),
    ]


SEEDS = {
    "profile": profile,
    "spool": spool,
    "cali": cali,
    "json-split": json_split,
    "ipm": ipm,
    "osu": osu,
    "nvbandwidth": nvbandwidth,
    "bench-json": bench_json,
    "bench-csv": bench_csv,
    "csv": csv,
    "model": lambda: [golden("model-v1.json")],
    "plan": lambda: [golden("v1.plan")],
}
