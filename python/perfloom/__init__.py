"""Where an HPC program's time goes. The functions and their keywords are the command line's."""

from ._core import Error, InputWarning
from ._core import version as __version__
from ._models import Model, model, predict
from ._reports import Comparison, Report, cluster, compare, report
from ._sources import Runs, read
from ._tables import Table, table

__all__ = [
    "Comparison",
    "Error",
    "InputWarning",
    "Model",
    "Report",
    "Runs",
    "Table",
    "__version__",
    "cluster",
    "compare",
    "model",
    "predict",
    "read",
    "report",
    "table",
]
