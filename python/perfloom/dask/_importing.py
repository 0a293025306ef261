"""Brings a Parquet data set up to date with folders of profiles."""

import logging
import os
import sqlite3
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from distributed import Client, KilledWorker

from perfloom import Error, InputWarning

from ._batch import Batch
from ._catalogue import Catalogue, files_a_task, lies_in
from ._listing import AnyPath, list_all, real_paths
from ._schema import SCHEMAS, TEXT, require_known
from ._store import ERRORS, UNKNOWN_MONTH, Store, opened, read_part, stage
from ._workers import Workers

log = logging.getLogger("perfloom.dask")


@dataclass
class Summary:
    """What an import did, in files."""

    added: int = 0
    unchanged: int = 0
    removed: int = 0  # had changed or moved, and so are added again if they are good; or were pruned
    failed: int = 0  # are in the errors table
    postponed: int = 0  # spools whose job may still run
    ignored: int = 0  # are no profiles


def to_parquet(
    paths: AnyPath | Iterable[AnyPath],
    folder: AnyPath,
    *,
    views: Sequence[str] | None = None,
    spool_days: float = 7,
    prune: bool = False,
    files_per_task: int | None = None,
    client: Client | None = None,
) -> Summary:
    """Adds the profiles under `paths` that the data set in `folder` lacks, and replaces those that changed.

    It may be interrupted at any moment, and the next call goes on from there. `views` are the tables of a new
    data set, by default runs and regions. A spool is imported once it has not changed for `spool_days`, which
    must exceed the longest job. With `prune`, runs under `paths` whose file is gone are removed.
    """
    views = [views] if isinstance(views, str) else views
    require_known("view", views or [], SCHEMAS)
    roots = real_paths([paths])
    try:
        with opened(Path(folder).resolve(), views) as store, closing(Catalogue()) as catalogue:
            job = _Import(store, catalogue, Workers(client))
            job.search(roots, spool_days)
            new, job.summary.unchanged = catalogue.compare()
            size = files_a_task(files_per_task, new, job.workers.threads())
            # Old rows go before new ones come, so that no run is ever there twice.
            job.remove(catalogue.changed())
            job.remove(catalogue.obsolete(set(roots if prune else [])))
            # By age, a batch falls into few months and so makes few files.
            job.add(catalogue.batches(size, by_age=True), new)
            job.store_errors(roots)
    except OSError as error:
        raise Error(
            f"the import into {os.fspath(folder)} stopped: {error}. A rerun goes on from here."
        ) from error
    except sqlite3.OperationalError as error:
        raise Error(f"cannot keep the list of files: {error}. Set TMPDIR to a folder with room.") from error
    if job.summary.failed:
        message = f"left out bad files ({job.summary.failed}); {Path(folder, ERRORS)} says why"
        warnings.warn(message, InputWarning, stacklevel=2)
    return job.summary


class _Import:
    def __init__(self, store: Store, catalogue: Catalogue, workers: Workers) -> None:
        self.store = store
        self.catalogue = catalogue
        self.workers = workers
        self.summary = Summary()
        self.errors: dict[str, str] = {}
        self.earlier_errors = store.errors()

    def search(self, roots: list[str], spool_days: float) -> None:
        # A job that ends packs its spool into a profile of another name, which would be a second run.
        settled = time.time_ns() - spool_days * 86400e9
        postponed = set()
        for listing in list_all(self.workers, roots, str(self.store.folder)):
            self.catalogue.add_found(listing.files)
            self.catalogue.add_found(spool for spool in listing.spools if spool[3] <= settled)
            postponed |= {spool[0] for spool in listing.spools if spool[3] > settled}
            self.errors |= listing.errors
        self.summary.postponed = len(postponed)
        for part, runs in self.store.parts():
            self.catalogue.add_stored(part, runs)

    def remove(self, parts: Iterable[tuple[str, list[str]]]) -> None:
        store = self.store
        work = partial(_stage_removal, folder=store.folder, work=store.work, views=store.views)
        tasks = ((part, pa.array(runs, TEXT)) for part, runs in parts)
        with closing(self.workers.each(work, tasks, [])) as changes:
            for (_, runs), future in changes:
                store.commit(future.result())
                self.summary.removed += len(runs)

    def add(self, batches: Iterable[pa.Table], total: int) -> None:
        work = partial(_stage_runs, work=self.store.work, views=self.store.views)
        halves: list[pa.Table] = []
        done = 0
        with closing(self.workers.each(work, batches, halves)) as changes:
            for files, future in changes:
                try:
                    change, added, errors = future.result()
                    self.store.commit(change)
                except (KilledWorker, MemoryError):
                    # One file that no worker survives must not hold up the others.
                    if len(files) > 1:
                        middle = len(files) // 2
                        halves += [files.slice(0, middle), files.slice(middle)]
                        continue
                    file = files["run"][0].as_py()
                    added, errors = 0, {file: f"{file}: the workers that read it died or ran out of memory"}
                self.errors |= errors
                if self.earlier_errors:
                    for file in files["run"].to_pylist():
                        self.earlier_errors.pop(file, None)
                self.summary.added += added
                self.summary.ignored += len(files) - added - len(errors)
                done += len(files)
                log.info("read %d of %d new files", done, total)

    def store_errors(self, roots: list[str]) -> None:
        """Bad files are tried again by every import that finds them. Those elsewhere stay listed."""
        searched = set(roots)
        elsewhere = {
            file: message
            for file, message in self.earlier_errors.items()
            if not (lies_in(file, searched) or lies_in(os.path.realpath(file), searched))
        }
        self.store.set_errors(elsewhere | self.errors)
        self.summary.failed = len(self.errors)


def _stage_runs(files: pa.Table, work: Path, views: list[str]) -> tuple[Path, int, dict[str, str]]:
    batch = Batch(files)
    starts = batch.table("runs", ["start"])[0]["start"]
    months = pc.strftime(starts.cast(pa.timestamp("us")), "%Y-%m").fill_null(UNKNOWN_MONTH)
    name = f"part-{os.urandom(12).hex()}.parquet"

    def parts() -> Iterator[tuple[str, pa.Table]]:
        for view in reversed(views):  # `runs` last, so that a run that is listed has all its rows
            table, runs = batch.table(view)
            months_of_rows = months.take(runs)
            distinct = months_of_rows.unique()
            for month in distinct:
                rows = table if len(distinct) == 1 else table.filter(pc.equal(months_of_rows, month))
                yield f"{view}/month={month}/{name}", rows

    return stage(work, parts()), len(starts), batch.errors()


def _stage_removal(task: tuple[str, pa.Array], folder: Path, work: Path, views: list[str]) -> Path:
    part, runs = task

    def parts() -> Iterator[tuple[str, pa.Table]]:
        for view in views:
            if (path := folder / view / part).exists():
                table = read_part(path).cast(SCHEMAS[view])  # an old pyarrow narrows the texts in maps
                yield f"{view}/{part}", table.filter(pc.invert(pc.is_in(table["run"], runs)))

    return stage(work, parts())
