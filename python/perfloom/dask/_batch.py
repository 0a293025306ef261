"""Reads some files with one call of the C++ readers, and gives their tables the fixed schemas."""

from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from perfloom import Table, _core

from ._schema import REAL, SCHEMAS, TEXT, WHOLE


class Batch:
    def __init__(self, files: pa.Table) -> None:
        self._files = files
        self._read = _core.ArchiveBatch(pc.coalesce(files["link"], files["run"]).to_pylist())

    @cached_property
    def _files_of_runs(self) -> pa.Table:
        return self._files.take(self._export("runs", {"file_index": WHOLE})["file_index"])

    def _export(self, name: str, types: dict[str, pa.DataType]) -> dict[str, pa.Array]:
        """Only what is exported is computed."""
        table = pa.table(Table(self._read.table(name, list(types))))
        return {column: _as_type(table[column], kind) for column, kind in types.items()}

    def _map(self, name: str, sizes: pa.Array, kind: pa.DataType) -> pa.Array:
        entries = self._export(name, {"key_index": WHOLE, "value": kind.item_type})
        keys = self._export(f"{name} keys", {"key": TEXT})["key"].take(entries["key_index"])
        offsets = pa.concat_arrays([pa.array([0], WHOLE), pc.cumulative_sum(sizes)])
        return pa.MapArray.from_arrays(offsets.cast(pa.int32()), keys, entries["value"], type=kind)

    def errors(self) -> dict[str, str]:
        found = self._export("errors", {"file_index": WHOLE, "message": TEXT})
        files = self._files["run"].take(found["file_index"])
        return dict(zip(files.to_pylist(), found["message"].to_pylist(), strict=True))

    def table(self, view: str, columns: Sequence[str] | None = None) -> tuple[pa.Table, pa.Array]:
        """With the index of each row's run."""
        fields = [SCHEMAS[view].field(name) for name in (SCHEMAS[view].names if columns is None else columns)]
        of_files = self._files_of_runs
        # In place of a map comes the number of each row's entries.
        types = {f.name: WHOLE if pa.types.is_map(f.type) else f.type for f in fields}
        for name in of_files.column_names:
            types.pop(name, None)
        arrays = self._export(view, {"run_index": WHOLE, **types})
        runs = arrays.pop("run_index")
        for field in fields:
            if field.name not in arrays:
                arrays[field.name] = of_files[field.name].take(runs)
            elif pa.types.is_map(field.type):
                arrays[field.name] = self._map(field.name, arrays[field.name], field.type)
        return pa.table([arrays[field.name] for field in fields], schema=pa.schema(fields)), runs


def _as_type(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array:
    """An exported column's type follows its values."""
    if column.null_count == len(column):
        return pa.nulls(len(column), kind)
    return column.cast(kind, safe=kind != REAL).combine_chunks()
