"""What the commands read: paths, runs in memory, and data frames."""

from __future__ import annotations

import os
import pathlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypedDict, cast

from . import _core
from ._keywords import Names, repeated, text, whole

Path = str | os.PathLike[str]


class DataFrame(Protocol):
    """Of pandas, Polars, pyarrow or DuckDB, or a Table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


@dataclass(frozen=True)
class Runs:
    """Files that `read` has read. Every function takes them in place of paths."""

    count: int
    warnings: list[str] = field(repr=False)
    _source: _core.Source = field(repr=False)

    def __len__(self) -> int:
        return self.count


Files = Path | Iterable[Path] | Runs
Source = Files | DataFrame


class ReadOptions(TypedDict, total=False):
    keep_going: bool
    path_fields: str | None
    threads: int | None


class SelectOptions(ReadOptions, total=False):
    where: Names
    per_rank: bool
    leaves: bool
    region: Names
    best: str | None


def as_path(path: Path) -> pathlib.Path:
    return pathlib.Path(path).expanduser()


def _paths(source: Path | Iterable[Any]) -> list[str]:
    if isinstance(source, str | os.PathLike):
        return [os.path.expanduser(source)]
    # Iterating over a data frame would give the names of its columns.
    if isinstance(source, Runs) or any(hasattr(type(source), name) for name in ("columns", "keys")):
        raise TypeError(
            f"a {type(source).__name__} is given where paths are wanted. Runs stand alone, and `table`, "
            "`model` and `cluster` take collected data frames of pandas 2.2+, Polars, pyarrow and DuckDB."
        )
    return [path for each in source for path in _paths(each)]


def _stream(frame: DataFrame) -> object:
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(frame, pandas.DataFrame):
        import pyarrow

        # By default, an index of evenly spaced numbers would be lost, even if it has a name.
        frame = pyarrow.Table.from_pandas(frame, preserve_index=True)
    return frame.__arrow_c_stream__()


def thread_limit(threads: int | None) -> int:
    if threads is not None and threads < 1:
        raise _core.Error("--threads must be at least 1")
    return whole(threads) or 0


class Reader:
    """The keywords of ReadOptions."""

    def __init__(
        self, keep_going: bool = False, path_fields: str | None = None, threads: int | None = None
    ) -> None:
        self.keep_going = bool(keep_going)
        self.path_fields = text(path_fields)
        self.threads = thread_limit(threads)

    def open(self, source: Source, keeps: bool = False) -> _core.Source:
        is_frame = hasattr(source, "__arrow_c_stream__")
        if self.path_fields and (is_frame or isinstance(source, Runs)):
            raise _core.Error(
                "path_fields applies while files are read. Give it to read(), or give paths here."
            )
        if isinstance(source, Runs):
            return source._source
        if hasattr(source, "__arrow_c_stream__"):
            return _core.Source(_stream(cast(DataFrame, source)), self.threads)
        paths = _paths(source)
        if not paths:
            raise _core.Error("PATH is required, and the list of paths is empty")
        return _core.Source(paths, self.keep_going, self.path_fields, keeps)


class Selector(Reader):
    """The keywords of SelectOptions."""

    def __init__(
        self,
        view: str | None = None,
        where: Names = (),
        per_rank: bool = False,
        leaves: bool = False,
        region: Names = (),
        best: str | None = None,
        keep_going: bool = False,
        path_fields: str | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(keep_going, path_fields, threads)
        self.selection = _core.Selection(
            text(view), repeated(where), bool(per_rank), bool(leaves), repeated(region), text(best)
        )


def read(
    *paths: Path | Iterable[Path],
    keep_going: bool = False,
    path_fields: str | None = None,
    threads: int | None = None,
) -> Runs:
    """Reads files and folders once, for any number of tables, reports and models."""
    reader = Reader(keep_going, path_fields, threads)
    source = reader.open(_paths(paths), keeps=True)
    return Runs(*source.load(reader.threads), source)
