"""Profiles as a Dask data frame."""

from __future__ import annotations

import pickle
import warnings
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
from distributed import Client, warn

from perfloom import Error, InputWarning

from ._batch import Batch
from ._catalogue import Catalogue, files_a_task
from ._listing import AnyPath, list_all, real_paths
from ._schema import FILES, REAL, SCHEMAS, TEXT, errors_table, require_known
from ._workers import Workers

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd


def read(
    *paths: AnyPath | Iterable[AnyPath],
    view: str = "runs",
    metadata: Sequence[str] = (),
    metrics: Sequence[str] = (),
    keep_going: bool = False,
    files_per_task: int | None = None,
    client: Client | None = None,
) -> dd.DataFrame:
    """One table of all profiles under `paths`. Folders are searched now, and files read when it is computed.

    `view` is runs, regions, ranks, calls, traffic or errors. Each key in `metadata` adds a column of text
    and, for regions, each name in `metrics` one of numbers. A bad file raises `perfloom.Error`, unless
    `keep_going` makes that a warning.
    """
    import dask.dataframe as dd  # slow, and of no use to `to_parquet`

    require_known("view", [view], SCHEMAS)
    if (metrics and view != "regions") or (metadata and view == "errors"):
        raise Error(f"the {view} view has no {'metrics' if metrics else 'metadata'}")
    fields = {field.name: field.type for field in SCHEMAS[view] if not pa.types.is_map(field.type)}
    metadata, metrics = ([names] if isinstance(names, str) else list(names) for names in (metadata, metrics))
    for name, kind in [(key, TEXT) for key in metadata] + [(key, REAL) for key in metrics]:
        if name in fields:
            raise Error(f"the {view} view already has a column '{name}'")
        fields[name] = kind

    workers = Workers(client)
    errors: dict[str, str] = {}
    with closing(Catalogue()) as catalogue:
        for listing in list_all(workers, real_paths(paths)):
            catalogue.add_found(listing.files + listing.spools)
            errors |= listing.errors
        size = files_a_task(files_per_task, catalogue.compare()[0], workers.threads())
        batches = [_packed(files) for files in catalogue.batches(size, by_age=False)]
    if view == "errors":
        batches.append(_packed(errors_table(errors)))
    elif errors and keep_going:
        warnings.warn(_left_out(errors), InputWarning, stacklevel=2)
    elif errors:
        raise Error(_refusal(errors))

    reader = _Reader(view, pa.schema(fields), metadata, metrics, keep_going)
    meta = _frame(reader.schema.empty_table())
    frame: dd.DataFrame = dd.from_map(
        partial(_partition, reader=reader),
        batches or [_packed(FILES.empty_table())],
        meta=meta,
        label=f"perfloom-{view}",
        enforce_metadata=False,
    )
    return frame


class _Reader:
    def __init__(
        self, view: str, schema: pa.Schema, metadata: Sequence[str], metrics: Sequence[str], keep_going: bool
    ) -> None:
        self.view = view
        self.schema = schema
        self.metadata = metadata
        self.metrics = metrics
        self.keep_going = keep_going

    def read(self, files: pa.Table, columns: list[str]) -> pa.Table:
        if files.schema == SCHEMAS["errors"]:  # those of the search
            return files.select(columns)
        batch = Batch(files)
        errors = batch.errors()
        if self.view == "errors":
            return errors_table(errors).select(columns)
        if errors and not self.keep_going:
            raise Error(_refusal(errors))
        if errors:
            warn(_left_out(errors), InputWarning)
        metrics = [name for name in columns if name in self.metrics]
        metadata = [name for name in columns if name in self.metadata]
        fixed = [name for name in columns if name not in metrics + metadata]
        table, runs = batch.table(self.view, [*(fixed or ["run"]), *(["metrics"] if metrics else [])])
        for name in metrics:
            table = table.append_column(name, _look_up(table["metrics"], name))
        of_runs = batch.table("runs", ["metadata"])[0]["metadata"] if metadata else None
        for name in metadata:
            table = table.append_column(name, _look_up(of_runs, name).take(runs))
        return table.select(columns)


def _partition(files: bytes, reader: _Reader, columns: list[str] | None = None) -> pd.DataFrame:
    """Dask passes the `columns` that the computation uses, so waiting is worked out only if it is one."""
    wanted = reader.schema.names if columns is None else columns
    return _frame(reader.read(pickle.loads(zlib.decompress(files)), wanted))


def _packed(files: pa.Table) -> bytes:
    """The graph holds every path, and they are much alike."""
    return zlib.compress(pickle.dumps(files), 1)


def _look_up(maps: pa.ChunkedArray, key: str) -> pa.ChunkedArray:
    return pc.map_lookup(maps, pa.scalar(key, TEXT), "first")


def _frame(table: pa.Table) -> pd.DataFrame:
    import pandas as pd

    # Arrow's types keep whole numbers whole where some are missing, and a missing value apart from NaN.
    frame: pd.DataFrame = table.to_pandas(types_mapper=pd.ArrowDtype)
    return frame


def _refusal(errors: dict[str, str]) -> str:
    return "\n".join([*errors.values(), "keep_going=True uses the readable files."])


def _left_out(errors: dict[str, str]) -> str:
    return "\n".join(f"left out {message}" for message in errors.values())
