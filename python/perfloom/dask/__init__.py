"""Reads a centre's whole archive of profiles on Dask, into a data frame or a Parquet data set."""

try:
    import distributed  # noqa: F401
    import pyarrow  # noqa: F401
except ModuleNotFoundError as missing:
    raise ImportError(f"perfloom.dask needs {missing.name}: pip install 'perfloom[dask]'") from missing

from ._frames import read
from ._importing import Summary, to_parquet
from ._schema import SCHEMAS, VERSION

__all__ = ["SCHEMAS", "VERSION", "Summary", "read", "to_parquet"]
