"""Input past the limits of docs/limits.md is refused within a small cap on memory, and that below is read."""

import ctypes
import json
import os
import resource
import struct
from pathlib import Path

import pytest
from cali_files import AVG, NESTED, CaliFile, write_cali, write_json_split
from harness import ROOT, perfloom
from synthetic import counter, entry, fact, frame, text_record, write_rank
from test_ipm import task

MIB = 2**20
GOLDEN = ROOT / "tests/golden"
OSU = "# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n8  1.5\n"
SPLIT = '{"data": [[1, 0]], "columns": ["time", "path"], "column_metadata": '
EXPANDS = "a file may expand to at most 256 MiB and 1000 times its size"


def capped(*arguments, mebibytes=400, status=2):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB, mebibytes * MIB))
        # Each thread's stack and heap would count too.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    done = perfloom(*arguments, preexec_fn=cap, status=status)
    return done.stderr if status else done.stdout


def command(name):
    if name == "model.json":
        return ["predict", name, "--grid", "ranks=2", "--grid", "size=1M"]
    return ["table", name]


def refusal(name, text=None):
    if text is not None:
        Path(name).write_text(text)
    message = capped(*command(name))
    assert message.startswith(f"perfloom: {name}")
    assert len(message) < 500
    return message


def log(text):
    return f"<ipm_job_profile>\n{text}</ipm_job_profile>\n"


@pytest.mark.parametrize(
    ("name", "start", "most_mebibytes", "message"),
    [
        ("a.cali", "__rec=node\n", 2048, "a .cali file may take at most 2 GiB"),
        ("a.json", SPLIT, 512, "a json-split file may take at most 512 MiB"),
        ("a.json", '{"context": {}, "benchmarks": [', 256, "benchmark results may take at most 256 MiB"),
        ("a.txt", OSU, 256, "benchmark results may take at most 256 MiB"),
        ("a.csv", "a,b\n1,2\n", 8192, "a CSV table may take at most 8 GiB"),
        ("a.xml", "<ipm_job_profile>\n<env>", 65536, "an IPM log may take at most 64 GiB"),
        ("model.json", "{", 1024, "a model may take at most 1 GiB"),
    ],
)
def test_sparse_files_past_and_at_the_limit(name, start, most_mebibytes, message):
    Path(name).write_text(start)
    os.truncate(name, most_mebibytes * MIB + 1)
    assert message in refusal(name)
    os.truncate(name, most_mebibytes * MIB)
    hole = (
        "line 2: a tag, or the text" if name == "a.xml" else f"from byte {len(start)} on it holds only zeros"
    )
    assert hole in refusal(name)
    Path(name).unlink()


def test_an_endless_device_is_refused_and_a_pipe_is_read():
    Path("zeros.csv").symlink_to("/dev/zero")
    assert "holds only zeros" in refusal("zeros.csv")
    Path("pipe.csv").symlink_to("/dev/stdin")
    text = "n,half\n" + "".join(f"{n},{n}.5\n" for n in range(40_000))
    assert perfloom("table", "pipe.csv", stdin=text).stdout == text


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.json", SPLIT),
        ("a.json", '{"benchmarks": [], "context": '),
        ("a.json", '{"nvbandwidth": {"testcases": '),
        ("model.json", '{"format": "perfloom-model", "version": '),
    ],
)
def test_deep_json(name, start):
    assert "line 2: JSON may nest at most 64 deep" in refusal(name, f"{start}\n{'[' * MIB}{']' * MIB}}}")


def test_brackets_in_text_are_no_nesting():
    write_json_split("a.json", ["time", "path"], [[1.5, 0]], [{"label": '"' + "[" * 100}])
    assert "[" * 100 in capped("table", "a.json", status=0)


def write_profile(*frames):
    content = b"PERFLOOM" + struct.pack("<II", 1, 0)
    for kind, stored, plain_bytes in [*frames, (3, b"", None)]:
        content += frame(kind, stored, plain_bytes, len(content))
    Path("a.perfloom").write_bytes(content)
    return "a.perfloom"


def test_a_profile_that_inflates():
    plain = b"[]" + b" " * (32 * MIB)
    packed = ctypes.create_string_buffer(MIB)
    sizes = ctypes.c_size_t(MIB), ctypes.c_size_t(len(plain))
    length = ctypes.CDLL("libzstd.so.1").ZSTD_compress(packed, sizes[0], plain, sizes[1], 1)
    stored = packed.raw[:length]
    assert EXPANDS in refusal(write_profile(*[(1, stored, len(plain))] * 12))
    assert "the frame at byte 16 does not decompress" in refusal(write_profile((1, stored, 100)))
    assert "the frame at byte 16 has an impossible size" in refusal(write_profile((1, stored, 2**40)))
    assert "JSON may nest at most 64 deep" in refusal(write_profile((1, b"[" * 1000, None)))


def nested_region(number, name):
    return text_record(5, struct.pack("<IIQQQ", number, number - 1, 1, 1, 0), name)


@pytest.mark.parametrize(
    ("ranks", "records", "message"),
    [
        (2**26 + 1, lambda: [], "at most 67108864 ranks"),
        (1, lambda: [counter(f"c{n}", n) for n in range(257)], "at most 256 counters"),
        (1, lambda: [fact(f"env.{n}", n) for n in range(10_001)], "at most 10000 metadata keys"),
        (1, lambda: [fact("host", "h" * MIB)], "has more than 1024 KiB of text"),
        (1, lambda: [nested_region(n, b"f") for n in range(1, 20_000)], "path may take at most 32 KiB"),
        (2, lambda: [entry("MPI_Send", 2**62, 1, 1, size) for size in (0, 1)], "add up to 2^63 or more"),
        (1, lambda: [entry("MPI_Allreduce", 2**22, 1, size=2**40 + n) for n in (0, 1)], "add up to 2^63"),
    ],
)
def test_profiles(ranks, records, message):
    write_rank("a.spool", 0, ranks, 10, records())
    assert message in refusal("a.spool")


def test_ranks_that_are_only_declared_take_no_memory():
    last = 2**26 - 1
    write_rank(
        "a.spool", last, last + 1, 10, [entry("MPI_Send", 1, 1, last - 1, 8), entry("MPI_Allreduce", 1, 1)]
    )
    Path("a.xml").write_text(log(task(0).replace('mpi_size="2"', f'mpi_size="{last + 1}"')))
    for name in ("a.spool", "a.xml"):
        assert json.loads(capped("report", name, "--format", "json", status=0))["ranks"] == last + 1
        capped("report", name, "-o", "a.html", status=0)


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            lambda: f'<!DOCTYPE x [<!ENTITY e0 "ha">{LAUGHS}]>\n' + log("&e12;"),
            "line 1: an IPM log may define no",
        ),
        (lambda: log("<a>" * MIB), "line 2: XML may nest at most 1024 deep"),
        (lambda: log(task(0).replace("<regions>", "<region>" * 300, 1)), "regions may nest at most 256 deep"),
        (lambda: log(f'<a b="{"x" * 6 * MIB}"/>'), "a tag, or the text between two, may take at most 4 MiB"),
        (lambda: log(task(0).replace("MPI_Wait", "MPI_" + "send" * 300)), "may take at most 1 KiB"),
        (lambda: log(task(0).replace('count="4"', 'count="4e18"')), "add up to 2^63 or more"),
        (lambda: log(task(0).replace('mpi_size="2"', 'mpi_size="1e9"')), "at most 67108864 ranks"),
    ],
)
def test_ipm_logs(text, message):
    assert message in refusal("a.xml", text())


def test_an_ipm_log_on_one_long_line():
    plain = task(0).replace("<in && more", "").replace("PS1=<&\n>", "").replace("a<b&c", "a")
    Path("a.xml").write_text(log("<x/>" * (2 * MIB) + plain).replace("\n", ""))
    assert capped("table", "a.xml", "--columns", "path", status=0) == "path\n(whole run)\na\na/inner\n"


def test_the_deepest_regions_are_read_and_reported():
    write_cali("a.cali", [(("function",) * depth, {AVG: 1.0}) for depth in (1, 4096)])
    assert capped("table", "a.cali", "--columns", "path", status=0).count("function") == 4097
    capped("report", "a.cali", "-o", "a.html", status=0)
    for depth, status in [(4096, 0), (100_000, 2)]:
        nodes = [{"label": "f"}] + [{"label": "f", "parent": n} for n in range(depth - 1)]
        write_json_split("a.json", ["time", "path"], [[1.0, depth - 1]], nodes)
        assert ("nest at most 4096 deep" if status else "/f" * 4095) in capped(
            "table", "a.json", status=status
        )


def test_a_long_name_that_many_paths_share():
    file = CaliFile()
    attribute = file.attribute("region", "string", NESTED)
    parent = file.node(attribute, "f" * MIB)
    file.lines += [f"__rec=ctx,ref={file.node(attribute, n, parent)}" for n in range(5000)]
    assert EXPANDS in refusal(file.write("a.cali"))
    nodes = [{"label": "f" * MIB}] + [{"label": n, "parent": 0} for n in range(5000)]
    assert EXPANDS in refusal(write_json_split("a.json", ["time", "path"], [[1.0, 1]], nodes))


def test_many_or_long_names():
    many = {f"m{n}": n for n in range(10_001)}
    assert "at most 10000 attributes" in refusal(write_cali("a.cali", [("main", many)]))
    assert "may take at most 1 KiB" in refusal(write_cali("a.cali", [("main", {"sum#" * 300: 1})]))
    assert "at most 10000 attributes" in refusal(
        write_json_split("a.json", list(many), [[1] * len(many)], [])
    )
    assert "at most 10000 metadata keys" in refusal(write_json_split("a.json", ["time"], [[1]], [], **many))
    result = {"name": "a", "real_time": 1, "time_unit": "s"}
    assert "at most 10000 fields" in refusal("a.json", json.dumps({"benchmarks": [result | many]}))
    assert "line 3: the name of" in refusal("a.txt", OSU.replace("Latency", "L" * 2000, 1))
    assert "line 4: a line may take at most 1 MiB" in refusal("a.txt", OSU + "1 " * MIB)


def test_wide_tables():
    def wide(columns):
        return ",".join(f"c{n}" for n in range(columns)) + "\n" + ",".join("1" * columns) + "\n"

    Path("a.csv").write_text(wide(100_000))
    assert capped("table", "a.csv", status=0) == wide(100_000)
    assert "line 1: a table may have at most 100000 columns" in refusal("a.csv", wide(1_000_000))
    assert "line 3: a row may take at most 16 MiB" in refusal("a.csv", "a,b\n1,2\n" + "," * 17 * MIB)
    header, row = wide(20_000).splitlines(keepends=True)
    assert "line 32 has 1 cells" in refusal("a.csv", header + row * 30 + "1\n" * MIB)


def test_a_plan_with_an_endless_line(openmpi):
    Path("a.plan").write_text("perfloom-replay-plan 1\nranks 1\n")
    os.truncate("a.plan", 2**40)
    done = perfloom("replay", "a.plan", "--mpi", "openmpi", status=2)
    assert "a.plan: line 3: a plan may take at most 4 GiB, and a line of it 64 MiB" in done.stderr
    Path("a.plan").unlink()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", lambda: "a,b\n" + "1,2\n" * (4 * MIB)),
        ("a.cali", lambda: "__rec=ctx\n" * (2 * MIB)),
        ("a.xml", lambda: log(task(0).replace("<regions>", "<region/>" * MIB, 1))),
    ],
)
def test_running_out_of_memory_names_the_file(name, text):
    Path(name).write_text(text())
    message = capped("table", name, "--keep-going", mebibytes=100)
    assert message.startswith(f"perfloom: {name}: memory ran out while reading it. Give fewer or smaller")


def test_running_out_of_memory_elsewhere_is_told_too():
    Path("a.json").write_text('{"data": [' + "[1, 0]," * (2 * MIB))
    grid = ["--grid", "ranks=1:1000:1", "--grid", "size=1:1000:1"]
    for arguments in (["table", "a.json"], ["predict", GOLDEN / "model-v1.json", *grid]):
        assert "memory ran out" in capped(*arguments, mebibytes=60)
