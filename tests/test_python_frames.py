"""Tables to and from data frames, through Arrow's stream interface."""

import datetime
import decimal
import gc
import math
import os
import random
from pathlib import Path

import duckdb
import pandas
import perfloom
import polars
import pyarrow
import pytest
from cali_files import AVG, write_cali
from harness import ROOT


def columns_of(source, **options):
    arrow = perfloom.table(source, **options).to_arrow()
    arrow.validate(full=True)
    return arrow.to_pydict()


def test_each_library_takes_a_table_more_than_once():
    calls = perfloom.table(ROOT / "tests/golden/v1.perfloom", "calls")
    expected = pandas.read_csv(ROOT / "tests/golden/v1-calls.csv")["total_bytes"].sum()
    for _ in range(2):
        assert pandas.DataFrame.from_arrow(calls)["total_bytes"].sum() == expected
        assert (
            polars.DataFrame(calls)["total_bytes"].sum() == calls.to_polars()["total_bytes"].sum() == expected
        )
        assert duckdb.sql("select sum(total_bytes) from calls").fetchall() == [(expected,)]
    types = calls.to_arrow().schema
    assert [str(types.field(name).type) for name in ("call", "peer", "seconds")] == [
        "large_string",
        "int64",
        "double",
    ]
    column = calls.to_arrow()["total_bytes"]
    del calls
    gc.collect()
    assert sum(filter(None, column.to_pylist())) == expected


def test_missing_nan_and_large_counts_stay_apart():
    records = [("a", {AVG: math.nan, "sum#count": 2**53 + 1}), ("b", {"sum#count": 3}), ("c", {AVG: 2.0})]
    table = perfloom.table(
        write_cali("run.cali", records), columns=["Avg time/rank", "sum#count", "complete"]
    )
    times, counts, complete = table.to_arrow().to_pydict().values()
    assert math.isnan(times[0])
    assert (times[1:], counts, complete) == ([None, 2.0], [2**53 + 1, 3, None], [True] * 3)
    assert table.to_pandas()["sum#count"].tolist() == [2**53 + 1, 3, pandas.NA]


def test_a_columns_type_suits_all_of_its_batches():
    rows = 40_000
    lines = [f"{row},{row},{row},," for row in range(rows)]
    Path("long.csv").write_text("\n".join(["whole,real,text,late,never", *lines, "1,0.5,x,y,"]))
    whole, real, text, late, never = columns_of("long.csv").values()
    assert whole == [*range(rows), 1]
    assert real == [*range(rows), 0.5]
    assert text == [*map(str, range(rows)), "x"]
    assert (late, never) == ([None] * rows + ["y"], [None] * (rows + 1))
    assert columns_of("long.csv", where="whole < 0", columns="whole") == {"whole": []}


def test_text_stays_text():
    name = write_cali(os.fsdecode(b"\xff.cali"), [(("=größe<b>",), {AVG: 1.0})])
    assert columns_of(name, columns=["run", "region"]) == {"run": ["\ufffd.cali"], "region": ["=größe<b>"]}
    assert "=größe&lt;b&gt;" in perfloom.table(name)._repr_html_()


@pytest.mark.parametrize("seed", range(5))
def test_any_arrow_table_comes_back_unchanged(seed):
    noise = random.Random(seed)

    def column(make):
        return [None if noise.random() < 0.2 else make() for _ in range(200)]

    def text():
        return "".join(noise.choices("aé,\n", k=noise.randint(1, 30)))

    kinds = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)] + ["float32"]
    arrays = {kind: pyarrow.array(column(lambda: noise.randrange(128)), kind) for kind in kinds}
    arrays |= {kind: pyarrow.array(column(text), kind) for kind in ("string", "large_string", "string_view")}
    arrays["double"] = pyarrow.array(column(noise.random))
    arrays["large"] = pyarrow.array(column(lambda: noise.randrange(-(2**63), 2**63)))
    arrays["complete"] = pyarrow.array(column(lambda: noise.random() < 0.5))
    arrays["category"] = pyarrow.array(column(text)).dictionary_encode()
    arrays["null"] = pyarrow.nulls(200)
    whole = pyarrow.table(arrays)
    pieces = pyarrow.concat_tables(
        [whole.slice(noise.randrange(100), noise.randrange(1, 100)) for _ in range(3)]
    )
    assert columns_of(pieces) == pieces.to_pydict()
    assert columns_of(polars.DataFrame(pieces)) == pieces.to_pydict()


def test_decimals_are_numbers_and_dates_are_named():
    assert columns_of(duckdb.sql("select -1.25 as half, sum(7) as whole")) == {"half": [-1.25], "whole": [7]}
    frame = pyarrow.table({"day": [datetime.date(2020, 1, 1)], "x": [decimal.Decimal("0.1")]})
    with pytest.warns(perfloom.InputWarning, match="column 'day' is left out"):
        assert columns_of(frame) == {"x": [0.1]}
    assert columns_of(pandas.DataFrame({"t": [pandas.Timedelta(milliseconds=1500)]})) == {"t": [1.5]}


def test_an_index_is_no_metric_but_may_name_the_rows():
    frame = pandas.DataFrame({"x": [1, 5, 2, 7]})
    assert columns_of(frame.iloc[[0, 1, 3]]) == {"x": [1, 5, 7]}
    assert columns_of(frame.set_axis(list("abcd")))["row"] == list("abcd")


def test_cluster_names_rows_by_the_frames_labels():
    noise = random.Random(2)
    frame = pandas.DataFrame({name: [noise.gauss(0, 1) for _ in range(40)] for name in "abcd"})
    frame.loc[7] = 50
    for each in (frame, frame.iloc[5:], frame.sort_values("a"), polars.DataFrame(frame)):
        assert "Row 7 " in perfloom.cluster(each).text()
    assert "Rank 7 " in perfloom.cluster(frame.rename_axis("rank")).text()


def test_a_views_types_hold_without_values():
    for view in ("regions", "ranks", "calls", "traffic"):
        full, empty = (
            perfloom.table(ROOT / "tests/golden/v1.perfloom", view, where=f"ranks {sign} 0") for sign in "><"
        )
        assert (len(empty), empty.to_arrow().schema) == (0, full.to_arrow().schema)


def test_predictions_join_the_frame_that_they_came_from():
    frame = pandas.DataFrame([{"g": g, "n": n, "t": 2.0 * g * n} for g in (1, 2) for n in (1, 2, 4, 8, 16)])
    model = perfloom.model(frame, params="n", metric="t", by="g")
    joined = perfloom.predict(model, grid={"n": 4}).to_pandas().merge(frame)
    assert joined["predicted"].tolist() == pytest.approx([8, 16], rel=0.01)
    assert not joined["flag"].str.contains("outside", na=False).any()


def test_digits_in_text_compare_as_numbers():
    assert columns_of(pyarrow.table({"n": ["8", "16", "128"]}), where="n >= 16") == {"n": ["16", "128"]}


def test_a_later_change_to_the_frame_reaches_no_result():
    frame = pandas.DataFrame({"x": [1.5, 2.5]})
    table = perfloom.table(frame)
    frame.loc[0, "x"] = 9
    assert table.to_arrow()["x"].to_pylist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pandas.DataFrame({"x": []}), "the data frame is empty"),
        (polars.Series([1, 2]), "a single column"),
        (pyarrow.table([[1], [2]], names=["x", "x"]), "two columns named 'x'"),
        (
            pandas.DataFrame({"x": [1, 2, math.inf], "y": [1, 3, 2]}),
            "the data frame, row 2: column x holds inf",
        ),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(frame, message):
    with pytest.raises(perfloom.Error, match=message):
        perfloom.cluster(frame)
