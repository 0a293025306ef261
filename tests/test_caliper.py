"""Reading Caliper's files: exact values, the rules that combine records, and damage."""

import random
import re
from pathlib import Path

import pytest
from cali_files import AVG, write_cali, write_json_split
from harness import perfloom, table

SUM = "sum#sum#time.duration"


def regions(path, *options):
    return {row["path"]: row for row in table("regions", *options, path=path)}


def numbers(row, *columns):
    return [float(row[column]) for column in columns]


def test_no_digit_is_lost():
    values = {"sum#a": 3.2e-07, "sum#b": 2**63 + 1, "sum#c": 2**53 + 1, "d": float("nan"), "e": 0.1 + 0.2}
    write_cali("a.cali", [("main", values), ("main/f", {"sum#a": 1.0})], big=2**64 - 1)
    for view in ("regions", "records"):
        first, second = table(view, "--columns", ",".join([*values, "big"]), path="a.cali")
        assert list(first.values()) == [*map(str, values.values()), str(2**64 - 1)]
        assert (second["sum#a"], second["d"]) == ("1", "")


def test_random_numbers_and_names_read_back():
    dice = random.Random(1)
    letters = "ab,=\\\n/ é<\"'"
    names = ["x" + "".join(dice.choices(letters, k=dice.randrange(40))) + str(at) for at in range(300)]
    values = [
        dice.choice([dice.random() * 10 ** dice.randint(-30, 30), dice.randrange(99) * 1.0]) for _ in names
    ]
    write_cali("a.cali", [((name,), {"v": value}) for name, value in zip(names, values, strict=True)])
    rows = table("regions", path="a.cali")
    assert [row["region"] for row in rows] == names
    assert [float(row["v"]) for row in rows] == values


def test_records_keep_every_attribute_but_hidden_ones():
    records = [("", {SUM: 1.5, "avg.sum#x": 2.0}), ("main/f", {SUM: 2.5}, {"kernel": "k", "step": 7})]
    first, second = table("records", path=write_cali("a.cali", records))
    assert set(first) == {"run", "path", SUM, "region", "kernel", "step"}
    assert (first["path"], first[SUM]) == ("", "1.5")
    assert (second["region"], second["kernel"], second["step"]) == ("main/f", "k", "7")
    assert list(regions("a.cali")) == ["main/f"]


def test_ranks_combine_as_the_names_say():
    def values(rank, seconds, size):
        return {
            "mpi.rank": rank,
            SUM: seconds,
            "min#size": size,
            "max#size": size,
            "avg#size": size,
            "step": 4,
        }

    records = [("main", values(0, 1.0, 8.0)), ("main", values(1, 3.0, 24.0)), ("main/f", values(1, 5.0, 1.0))]
    main = regions(write_cali("a.cali", records))["main"]
    assert numbers(main, SUM, "min#size", "max#size", "avg#size", "step") == [4, 8, 24, 16, 4]
    assert numbers(main, "seconds", "exclusive_seconds") == [4.5, 2]
    by_rank = table("regions", "--per-rank", "--columns", "path,rank,seconds,ranks", path="a.cali")
    assert [list(row.values()) for row in by_rank] == [
        ["main", "0", "1", "2"],
        ["main", "1", "8", "2"],
        ["main/f", "1", "5", "2"],
    ]


def test_split_records_add_up_and_ratios_go_by_time():
    def part(seconds, share, step):
        maximum = "max#inclusive#sum#time.duration"
        return {
            AVG: seconds,
            maximum: seconds + 1,
            "any#topdown.retiring": share,
            "max#size": share,
            "step": step,
        }

    records = [
        ("main", part(3.0, 0.2, 1), {"Complexity": "N"}),
        ("main", part(1.0, 0.6, 2), {"Complexity": "N^2"}),
    ]
    main = regions(write_cali("a.cali", records))["main"]
    assert numbers(main, "Avg time/rank", "max#inclusive#sum#time.duration", "max#size") == [4, 6, 0.6]
    assert float(main["any#topdown.retiring"]) == pytest.approx(0.3)
    assert main["step"] == ""


def test_exclusive_time_allows_for_ranks_that_skip_a_child():
    total = "sum#inclusive#sum#time.duration"
    records = [("main", {AVG: 10.0, total: 40.0}), ("main/a/io", {AVG: 8.0, total: 8.0})]
    write_cali("a.cali", [*records, ("tick", {AVG: 0.000001, total: 0.000005})])
    found = table("regions", "--columns", "exclusive_seconds,entered_ranks", path="a.cali")
    assert [list(row.values()) for row in found] == [["8", "4"], ["8", "1"], ["1e-06", ""]]


def test_times_of_any_unit_give_seconds():
    write_cali(
        "runs/ns.cali", [("main", {"sum#time.duration.ns": 2e9}), ("main/f", {"sum#time.duration.ns": 5e8})]
    )
    write_cali("runs/s.cali", {"main": 2.5, "main/f": 0.5})
    rows = table("regions", path="runs")
    assert [numbers(row, "seconds", "exclusive_seconds") for row in rows] == [[2.5, 2], [0.5, 0.5]] * 2
    assert [row["Avg time/rank"] for row in rows] == ["", "", "2.5", "0.5"]


def test_json_split():
    nodes = [{"label": "main", "column": "path"}, {"label": "f", "column": "path", "parent": 0}]
    rows = [[0, 9.0, 1, None], [0, 1.0, 8, 0], [1, 3.0, 2, 0], [1, 2.0, float("nan"), 1]]
    write_json_split("a.json", ["mpi.rank", "time", "Msg size (min)", "path"], rows, nodes, size="30")
    found = regions(".", "--columns", "path,time,Msg size (min),seconds,size")
    assert list(found["main"].values()) == ["main", "4", "2", "3", "30"]
    assert found["main/f"]["Msg size (min)"] == "nan"
    assert len(table("records", path="a.json")) == 4


def test_an_early_file_defines_its_types_and_refers_forward():
    types = ["usr", "int", "uint", "string", "addr", "double", "bool", "type"]
    lines = [f"__rec=node,id={at},attr=9,data={name}" for at, name in enumerate(types)]
    lines += [
        f"__rec=node,id={8 + at},attr=8,data=cali.{at},parent={kind}" for at, kind in enumerate([3, 7, 1])
    ]
    lines += ["__rec=ctx,data=7,attr=12,ref=9000000000", "__rec=node,attr=13,data=,id=9000000000"]
    lines += ["__rec=node,id=12,attr=8,data=count,parent=11", "__rec=node,id=11,attr=10,data=1,parent=2"]
    Path("old.cali").write_text("\n".join([*lines, "__rec=node,id=13,attr=8,data=phase,parent=3\n"]))
    assert table("records", "--columns", "count,phase", path="old.cali") == [{"count": "7", "phase": ""}]
    Path("twice.cali").write_text(Path("old.cali").read_text() * 2)
    assert "line 17: node 0 is already defined on line 1" in perfloom("table", "twice.cali", status=2).stderr


def test_line_ends_and_blank_lines_change_nothing():
    text = Path(write_cali("a.cali", {"main": 2, "main/f": 1}, tuning="x")).read_text()
    expected = table("regions", "--columns", "path,seconds,tuning", path="a.cali")
    Path("b.CALI").write_bytes(("\ufeff\n" + text.replace("\n", "\r\n \r\n")).encode())
    assert table("regions", "--columns", "path,seconds,tuning", path="b.CALI") == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "the file is empty"),
        (lambda text: text[:-2], r"line \d+ has no end, so the file was cut short"),
        (lambda text: text[: text.rindex("__rec")], r"ends at line \d+ without a globals record"),
        (lambda text: text * 2, r"line \d+ follows the globals record"),
        (lambda text: text[: text.rindex("__rec")] + text, r"line \d+: node 20 is already defined on line 1"),
        (lambda text: "hello\n", "line 1 is no Caliper record"),
        (lambda text: text.replace("main", "ma\0n"), r"line \d+ holds the byte 0x00"),
        (
            lambda text: text.replace("data=2.5", "data=2.5.1"),
            r"line \d+: the value '2.5.1' of avg.* is no number",
        ),
        (
            lambda text: text.replace("data=2.5", "data=2.5=1"),
            r"line \d+ lists 1 attributes, but more values",
        ),
        (lambda text: text.replace(",data=2.5", ""), r"line \d+ lists 1 attributes, but fewer values"),
        (lambda text: text.replace("ctx,ref=", "ctx,ref=7"), r"line \d+ refers to node 7\d+, which the file"),
        (
            lambda text: "__rec=node,id=5000,attr=8,data=a,parent=5000\n" + text,
            "line 1: the node is its own ancestor",
        ),
        (lambda text: "__rec=node,id=3,attr=9,data=a,parent=8\n" + text, "the node is its own ancestor"),
        (
            lambda text: "__rec=node,id=5000,attr=5000,data=a\n" + text,
            "line 1: the node's attr is no attribute",
        ),
    ],
)
def test_damage_is_named_with_line_and_cause(damage, message):
    good = write_cali("runs/good.cali", {"main": 2.5})
    Path("runs/bad.cali").write_text(damage(Path(good).read_text()))
    assert re.search(
        f"runs/bad.cali: .*{message}", perfloom("table", "runs", "-o", "out.csv", status=2).stderr
    )
    assert not Path("out.csv").exists()
    assert [row["run"] for row in table("regions", "--keep-going", path="runs")] == [good]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes": [{"label": "a", "parent": 0}]}, "the parent of nodes[0] is no earlier node"),
        ({"rows": [[1.0, 0], [1.0, 5]]}, "data[1] refers to a node"),
        ({"rows": [[1.0]]}, "data[0] is no list of 2 cells"),
        ({"rows": [[1.0, 0], ["x", 0]]}, "data[1]: the value of time is no number"),
    ],
)
def test_damaged_json_split(change, message):
    write_json_split("a.json", ["time", "path"], **{"rows": [[1.0, 0]], "nodes": [{"label": "a"}], **change})
    assert f"a.json: {message}" in perfloom("table", "a.json", status=2).stderr


def test_every_cut_and_many_changed_bytes_end_cleanly():
    good = Path(write_cali("good.cali", {"main": 2, "main/f": 1}, jobsize=2)).read_bytes()
    split = Path(write_json_split("good.json", ["time", "path"], [[1.0, 0]], [{"label": "a"}])).read_bytes()
    dice = random.Random(2)
    for folder in ("cut", "changed"):
        Path(folder).mkdir()
    for length in range(len(good)):
        Path(f"cut/{length}.cali").write_bytes(good[:length])
    for length in range(20, len(split)):
        Path(f"cut/{length}.json").write_bytes(split[:length])
    for trial in range(1500):
        at = dice.randrange(len(good))
        Path(f"changed/{trial}.cali").write_bytes(
            good[:at] + dice.choice("0189,=\\\nx").encode() + good[at + 1 :]
        )
    assert len(perfloom("table", "cut", status=2).stderr.splitlines()) == len(list(Path("cut").iterdir()))
    result = perfloom("table", "changed", "--view", "runs", "--columns", "run", "--keep-going")
    assert len(result.stdout.splitlines()) - 1 + result.stderr.count("left out changed/") == 1500


def test_nesting_has_a_limit():
    write_cali("deep.cali", [(("f",) * 5000, {AVG: 1.0})])
    assert "regions may nest at most 4096 deep" in perfloom("table", "deep.cali", status=2).stderr


def test_personal_metadata_appears_only_by_name():
    for at in range(3):
        write_cali(f"runs/{at}.cali", [("main", {AVG: 1.0 + at}, {"user": f"secret{at}"})], uid=f"secret{at}")
    for options in (["--view", "runs"], ["--view", "records"], ["--list-columns"], []):
        assert "secret" not in perfloom("table", "runs", *options).stdout
    for options in (["--format", "json"], ["--format", "html"], []):
        assert "secret0" not in perfloom("report", "runs", *options).stdout
    assert table("runs", "--columns", "uid", path="runs")[0] == {"uid": "secret0"}


def test_an_input_is_not_overwritten():
    write_json_split("a.json", ["time", "path"], [[1.0, 0]], [{"label": "a"}])
    assert "would overwrite a profile" in perfloom("report", "a.json", "-o", "a.json", status=2).stderr


def test_a_rank_without_a_sample_of_its_own_still_entered_the_region():
    samples = [("main/f", 0, 4.0), ("main/f/g", 0, 2.0), ("main/f/g", 1, 2.0)]
    write_cali("a.cali", [(path, {"mpi.rank": rank, SUM: seconds}) for path, rank, seconds in samples])
    assert numbers(regions("a.cali")["main/f"], "seconds", "exclusive_seconds") == [4, 2]


def test_a_time_without_a_unit():
    def seconds(values):
        path = Path(write_cali("a.cali", [("main", values)]))
        path.write_text(path.read_text().replace("attribute.unit", "other"))
        return regions(path)["main"]["seconds"]

    assert seconds({AVG: 2500.5, "max#inclusive#sum#time.duration": 3000.0}) == "0.0025005"
    assert seconds({AVG: 2.0, "max#inclusive#sum#time.duration": 2.25}) == "2"


def test_fractions_in_text_metadata_are_numbers_but_versions_are_not():
    for step in ("2.5", "10.500000"):
        write_json_split(f"{step}.json", ["time", "path"], [[1.0, 0]], [{"label": "a"}], dt=step, v="2.10")
    assert table("runs", "--where", "dt > 3", "--columns", "dt,v", path=".") == [{"dt": "10.5", "v": "2.10"}]
    Path("notes.json").write_text("{}")
    Path("lost.json").write_text("")
    assert perfloom("table", ".", status=2).stderr.count(".json") == 1
