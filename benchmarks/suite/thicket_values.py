"""Holds every number that Thicket loaded against Perfloom's."""

from pathlib import Path

import pandas
import perfloom

KEYS = ["run", "path"]


def compare_values(folder: Path, thicket_values: Path) -> str:
    theirs = pandas.read_csv(thicket_values).set_index(KEYS).sort_index()
    columns = [*KEYS, *theirs.columns]
    ours = perfloom.table(folder, columns=columns).to_pandas().set_index(KEYS).sort_index()
    if not ours.index.equals(theirs.index):
        raise SystemExit(f"Thicket has other rows: {ours.index.symmetric_difference(theirs.index)}")
    records = perfloom.table(folder, "records", columns=columns).to_pandas()
    by_region = records.groupby(KEYS)
    is_split = by_region.size().loc[theirs.index] > 1
    whole, split = theirs[~is_split], theirs[is_split]
    require_equal(ours, whole, tolerance=0)
    # Both add up the records that share a path, in different orders. Thicket also adds the `any#` ones,
    # such as the problem size, of which Perfloom takes the first.
    labels = split.filter(regex="^any#")
    require_equal(ours, split.drop(columns=labels.columns), tolerance=1e-15)
    require_equal(by_region.sum(min_count=1), labels, tolerance=1e-15)
    return f"{whole.size:,} values equal, and {split.size:,} sums of records agree"


def require_equal(ours: pandas.DataFrame, theirs: pandas.DataFrame, tolerance: float) -> None:
    found = ours.loc[theirs.index, theirs.columns].astype(float)
    pandas.testing.assert_frame_equal(found, theirs.astype(float), check_exact=False, rtol=tolerance, atol=0)
