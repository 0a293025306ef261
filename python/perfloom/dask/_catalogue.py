"""Holds the files that were found against those that are stored, on disk, so that memory stays bounded."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from perfloom import Error

from ._listing import FileRow
from ._schema import FILES

FILES_A_TASK = 2000
# Profiles are compressed, and take many times their size in memory.
BYTES_A_TASK = 32 << 20


class Catalogue:
    def __init__(self) -> None:
        self._base = sqlite3.connect("")  # a temporary file, which goes when the process does
        self._base.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA cache_size = -32768;
            CREATE TABLE found (run TEXT, link TEXT, bytes INTEGER, modified INTEGER);
            CREATE TABLE stored (run TEXT, bytes INTEGER, modified INTEGER, part TEXT);
            CREATE TABLE new (run TEXT, link TEXT, bytes INTEGER, modified INTEGER);
            """
        )

    def close(self) -> None:
        self._base.close()

    def add_found(self, files: Iterable[FileRow]) -> None:
        self._base.executemany("INSERT INTO found VALUES (?, ?, ?, ?)", files)

    def add_stored(self, part: str, runs: pa.Table) -> None:
        columns = [column.to_pylist() for column in runs.columns]
        rows = zip(*columns, [part] * len(runs), strict=True)
        self._base.executemany("INSERT INTO stored VALUES (?, ?, ?, ?)", rows)

    def compare(self) -> tuple[int, int]:
        """Ends the adding. Gives the numbers of files to read and of those that are stored as they are."""
        self._base.executescript(
            """
            CREATE INDEX stored_runs ON stored (run, bytes, modified);
            CREATE INDEX found_runs ON found (run, link, bytes, modified);
            INSERT INTO new SELECT run, max(link), max(bytes), max(modified) FROM found f WHERE NOT EXISTS
              (SELECT 1 FROM stored s WHERE (s.run, s.bytes, s.modified) = (f.run, f.bytes, f.modified))
              GROUP BY run;
            """
        )
        query = "SELECT (SELECT count(*) FROM new), count(DISTINCT run) FROM found"
        new, found = self._base.execute(query).fetchone()
        return new, found - new

    def changed(self) -> Iterator[tuple[str, list[str]]]:
        """Each part with those of its runs whose file is no longer what it was."""
        return _by_part(self._base.execute("SELECT part, run FROM new JOIN stored USING (run) ORDER BY part"))

    def obsolete(self, pruned: set[str]) -> Iterator[tuple[str, list[str]]]:
        """The same for those that have moved to a new file, or have vanished from the `pruned` paths."""
        self._base.create_function("name_of", 1, os.path.basename, deterministic=True)
        self._base.executescript(
            """
            CREATE TABLE names AS SELECT name_of(run) AS name, bytes, modified FROM new;
            CREATE INDEX new_names ON names (name, bytes, modified);
            """
        )
        query = """
            SELECT part, run, EXISTS
              (SELECT 1 FROM names n WHERE (name, n.bytes, n.modified) = (name_of(run), s.bytes, s.modified))
            FROM stored s
            WHERE run NOT IN (SELECT run FROM found) AND (? OR name_of(run) IN (SELECT name FROM names))
            ORDER BY part
            """

        def is_obsolete(run: str, has_twin: bool) -> bool:
            if _is_gone(run):
                return has_twin or lies_in(run, pruned)
            linked = self._base.execute("SELECT 1 FROM found WHERE run = ?", [os.path.realpath(run)])
            return linked.fetchone() is not None

        rows = self._base.execute(query, [bool(pruned)])
        return _by_part((part, run) for part, run, has_twin in rows if is_obsolete(run, has_twin))

    def batches(self, most_files: int, *, by_age: bool) -> Iterator[pa.Table]:
        batch: list[FileRow] = []
        size = 0
        for file in self._base.execute(
            f"SELECT * FROM new ORDER BY {'modified, run' if by_age else 'rowid'}"
        ):
            if batch and (len(batch) == most_files or size + file[2] > BYTES_A_TASK):
                yield _files(batch)
                batch, size = [], 0
            batch.append(file)
            size += file[2]
        if batch:
            yield _files(batch)


def files_a_task(wanted: int | None, files: int, threads: int) -> int:
    """By default a small archive is still shared among all threads."""
    if wanted is not None and wanted < 1:
        raise Error(f"files_per_task must be at least 1, not {wanted}")
    return wanted or min(max(-(-files // threads), 100), FILES_A_TASK)


def _files(rows: list[FileRow]) -> pa.Table:
    # Neighbouring files repeat most of their text, which the readers and Parquet both use.
    return pa.table(list(zip(*rows, strict=True)), schema=FILES).sort_by("run")


def _by_part(rows: Iterable[tuple[str, str]]) -> Iterator[tuple[str, list[str]]]:
    return ((part, [run for _, run in runs]) for part, runs in groupby(rows, lambda row: row[0]))


def lies_in(file: str, roots: set[str]) -> bool:
    return not roots.isdisjoint([file, *map(str, Path(file).parents)])


def _is_gone(path: str) -> bool:
    try:
        os.lstat(path)
    except OSError as error:  # a file that merely cannot be reached keeps its rows
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
