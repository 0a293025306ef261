"""The folder of a Parquet data set, and how it changes without ever holding half of a change.

A worker writes the files of a change into a folder of its own, under names that no reader takes for Parquet.
Only the importing process commits it, by one rename, and then moves the files into place. The next import
finishes what was committed and throws away the rest, so a task that runs twice or outlives its client does no
harm.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from perfloom import Error

from ._schema import SCHEMAS, VERSION, errors_table

MANIFEST = "_perfloom.json"
LOCK = "_lock"
WORK = "_work"
ERRORS = "errors/errors.parquet"
UNKNOWN_MONTH = "0000-00"  # sorts before all others, so that "since" leaves it out
DEFAULT_VIEWS = ("runs", "regions")


def stage(work: Path, tables: Iterable[tuple[str, pa.Table]]) -> Path:
    """Writes a change: tables for these places in the data set, which they will reach in this order."""
    change = work / uuid4().hex
    change.mkdir()
    for order, (place, table) in enumerate(tables):
        with open(change / f"{order:06}@{place.replace('/', '@')}.staged", "wb") as file:
            pq.write_table(table, file, compression="zstd")
            file.flush()
            os.fsync(file.fileno())
    _sync(change)
    return change


def read_part(path: Path, columns: list[str] | None = None) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            return file.read(columns, use_threads=False)
    except (OSError, pa.ArrowException) as error:
        raise Error(f"{path}: cannot read this part of the data set: {error}") from error


class Store:
    def __init__(self, folder: Path, views: list[str]) -> None:
        self.folder = folder
        self.views = views
        self.work = folder / WORK / uuid4().hex

    def commit(self, change: Path) -> None:
        committed = change.rename(change.with_suffix(".committed"))
        _sync(self.work)
        self._move_in(committed)

    def parts(self) -> Iterator[tuple[str, pa.Table]]:
        """Each part's name below a table's folder, and the files that it was made from."""
        runs = self.folder / "runs"
        for month in os.listdir(runs):
            # Unlike a glob, this fails on a folder that cannot be read, whose runs would be imported again.
            for name in os.listdir(runs / month) if month.startswith("month=") else []:
                if name.endswith(".parquet"):
                    columns = ["run", "file_bytes", "file_modified_ns"]
                    yield f"{month}/{name}", read_part(runs / month / name, columns)

    def errors(self) -> dict[str, str]:
        return {row["file"]: row["message"] for row in read_part(self.folder / ERRORS).to_pylist()}

    def set_errors(self, errors: dict[str, str]) -> None:
        if errors != self.errors():
            self.commit(stage(self.work, [(ERRORS, errors_table(errors))]))

    def add_empty_tables(self) -> None:
        """So that every query finds its table and columns."""
        places = {f"{view}/month={UNKNOWN_MONTH}/empty.parquet": view for view in self.views}
        lacking = [
            (place, SCHEMAS[view].empty_table())
            for place, view in (places | {ERRORS: "errors"}).items()
            if not (self.folder / place).exists()
        ]
        if lacking:
            self.commit(stage(self.work, lacking))

    def finish(self, work: Path) -> None:
        # Under a new name, nothing more can be staged or committed in it.
        work = work.rename(work.with_name(uuid4().hex))
        for committed in [change for change in work.iterdir() if change.suffix == ".committed"]:
            self._move_in(committed)
        shutil.rmtree(work, ignore_errors=True)

    def _move_in(self, committed: Path) -> None:
        for staged in sorted(committed.iterdir()):
            place = self.folder.joinpath(*staged.stem.split("@")[1:])
            place.parent.mkdir(parents=True, exist_ok=True)
            staged.replace(place)
        committed.rmdir()


@contextmanager
def opened(folder: Path, views: Sequence[str] | None) -> Iterator[Store]:
    """For this import alone, with every earlier one finished."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / MANIFEST).exists() and set(os.listdir(folder)) - {LOCK, MANIFEST, MANIFEST + ".new"}:
        raise Error(f"{folder} holds other files, and no Perfloom data set. Give a new or empty folder.")
    with open(folder / LOCK, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Error(f"{folder}: another import is writing to it. Try again when that ends.") from None
        except OSError as error:
            raise Error(
                f"{lock.name}: cannot lock it: {error.strerror}. The file system needs flock."
            ) from None
        store = Store(folder, _views_of(folder, views))
        store.work.parent.mkdir(exist_ok=True)
        for earlier in [item for item in store.work.parent.iterdir() if item.is_dir()]:
            store.finish(earlier)
        store.work.mkdir()
        try:
            store.add_empty_tables()
            yield store
        finally:
            store.finish(store.work)


def _views_of(folder: Path, wanted: Sequence[str] | None) -> list[str]:
    path = folder / MANIFEST
    chosen = {"runs", *(DEFAULT_VIEWS if wanted is None else wanted)} - {"errors"}
    views = [view for view in SCHEMAS if view in chosen]
    if not path.exists():
        with open(f"{path}.new", "w") as file:
            print(json.dumps({"version": VERSION, "views": views}), file=file, flush=True)
            os.fsync(file.fileno())
        os.replace(file.name, path)
        return views
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["version"] != VERSION:
            raise Error(
                f"{folder}: the data set has version {manifest['version']}, and this Perfloom writes version "
                f"{VERSION}. Use a newer Perfloom."
            )
        stored = [view for view in SCHEMAS if view == "runs" or view in manifest["views"]]
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise Error(f"{path}: it is damaged: {error!r}") from error
    if wanted is not None and views != stored:
        raise Error(f"{folder} holds the views {', '.join(stored)}. Import into a new folder to get others.")
    return stored


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
