"""The tables of an archive. This is a stored format: a change raises VERSION."""

from collections.abc import Iterable

import pyarrow as pa

from perfloom import Error

VERSION = 1

TEXT = pa.large_string()
WHOLE = pa.int64()
REAL = pa.float64()


def _table(**columns: pa.DataType) -> pa.Schema:
    return pa.schema({"run": TEXT, **columns})


SCHEMAS: dict[str, pa.Schema] = {
    "runs": _table(
        format=TEXT,
        program=TEXT,
        command=TEXT,
        start=pa.timestamp("us", "UTC"),
        ranks=WHOLE,
        hosts=WHOLE,
        complete=pa.bool_(),
        wall_seconds=REAL,
        mpi_seconds=REAL,
        waiting_seconds=REAL,
        transfer_seconds=REAL,
        cores=REAL,
        core_seconds=REAL,
        waiting_core_seconds=REAL,
        metadata=pa.map_(TEXT, TEXT),
        file_bytes=WHOLE,
        file_modified_ns=WHOLE,
    ),
    "regions": _table(
        path=TEXT,
        region=TEXT,
        seconds=REAL,
        exclusive_seconds=REAL,
        visits=WHOLE,
        min_seconds=REAL,
        max_seconds=REAL,
        mpi_seconds=REAL,
        metrics=pa.map_(TEXT, REAL),
    ),
    "ranks": _table(
        rank=WHOLE,
        host=TEXT,
        wall_seconds=REAL,
        mpi_seconds=REAL,
        user_seconds=REAL,
        system_seconds=REAL,
        max_rss_bytes=WHOLE,
        binding=TEXT,
        openmp_threads=WHOLE,
        last_call=TEXT,
    ),
    "calls": _table(
        rank=WHOLE,
        region=TEXT,
        call=TEXT,
        site=TEXT,
        peer=WHOLE,
        bytes=REAL,
        count=WHOLE,
        total_bytes=WHOLE,
        seconds=REAL,
        min_seconds=REAL,
        max_seconds=REAL,
    ),
    "traffic": _table(
        source=WHOLE, dest=WHOLE, messages=WHOLE, bytes=WHOLE, received_messages=WHOLE, received_bytes=WHOLE
    ),
    "errors": pa.schema({"file": TEXT, "message": TEXT}),
}

# Files to read. `run` is the real path; `link` led to it, and its name may tell the format.
FILES = _table(link=TEXT, file_bytes=WHOLE, file_modified_ns=WHOLE)


def require_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    choices = list(known)
    for name in names:
        if name not in choices:
            raise Error(f"there is no {kind} '{name}'. Choose from {', '.join(choices)}.")


def errors_table(errors: dict[str, str]) -> pa.Table:
    files = sorted(errors)
    return pa.table([files, [errors[file] for file in files]], schema=SCHEMAS["errors"])
