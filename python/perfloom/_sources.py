"""What the commands read: paths, runs in memory, and data frames."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypedDict

from . import _core

Path = str | os.PathLike[str]
Names = str | Iterable[str]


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


def listed(names: Names | None) -> list[str]:
    """A string is one name, whatever commas it holds."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _paths(paths: Iterable[Path | Iterable[Path]]) -> list[str]:
    groups = ([each] if isinstance(each, str | os.PathLike) else each for each in paths)
    flat = [os.fspath(path) for group in groups for path in group]
    if not flat:
        raise _core.Error("PATH is required, and the list of paths is empty")
    return flat


def thread_limit(threads: int | None) -> int:
    if threads is not None and threads < 1:
        raise _core.Error("--threads must be at least 1")
    return threads or 0


class Reader:
    """The keywords of ReadOptions."""

    def __init__(
        self, keep_going: bool = False, path_fields: str | None = None, threads: int | None = None
    ) -> None:
        self.keep_going = keep_going
        self.path_fields = path_fields or ""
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
            return _core.Source(source.__arrow_c_stream__(), self.threads)
        # Iterating over these would give the names of their columns.
        if hasattr(source, "columns") or hasattr(source, "keys"):
            raise TypeError(
                f"a {type(source).__name__} without __arrow_c_stream__ cannot be read. "
                "Give a data frame of pandas 2.2 or newer, Polars, pyarrow or DuckDB."
            )
        return _core.Source(_paths([source]), self.keep_going, self.path_fields, keeps)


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
            view or "", listed(where), per_rank, leaves, listed(region), best or ""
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
