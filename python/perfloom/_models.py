"""`model` and `predict`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from . import _core
from ._keywords import Names, listed, repeated, text
from ._reports import Report
from ._sources import DataFrame, Path, Reader, SelectOptions, Selector, Source, as_path
from ._tables import Table

if TYPE_CHECKING:
    from typing_extensions import Unpack

# As {"ranks": [2, 4], "size": "1M:8M"}, or as the command line's "ranks=2,4".
Settings = Mapping[str, float | str | Iterable[float]] | Names


def _settings(settings: Settings) -> list[str]:
    def spelled(values: float | str | Iterable[float]) -> str:
        if isinstance(values, Iterable) and not isinstance(values, str):
            return ",".join(map(str, values))
        return str(values)

    if isinstance(settings, Mapping):
        return [f"{name}={spelled(values)}" for name, values in settings.items()]
    return repeated(settings)


class Model:
    """A fitted model, which prints and shows as its report."""

    def __init__(self, fitted: _core.Fitted, threads: int) -> None:
        self._fitted = fitted
        self._threads = threads
        self._report = Report(lambda format: fitted.report(format == "html", threads))

    def report(self) -> Report:
        return self._report

    def suggest(self, count: int, *, grid: Settings = (), cores: str | None = None) -> Table:
        """The runs that teach most for their cost."""
        request = _core.SuggestRequest(count, _settings(grid), text(cores))
        return Table(self._fitted.suggest(request, self._threads))

    def save(self, path: Path) -> None:
        """As a .json file, which `predict` takes here and on the command line."""
        self._fitted.save(as_path(path))

    def __repr__(self) -> str:
        return repr(self._report)

    def _repr_html_(self) -> str:
        return self._report._repr_html_()


def model(
    source: Source,
    *,
    params: Names,
    metric: str,
    by: Names = (),
    method: str = "auto",
    steps: Settings = (),
    view: str | None = None,
    **options: Unpack[SelectOptions],
) -> Model:
    """Fits a model that predicts `metric` from one to four `params`, for each value of `by`.

    method: auto, gp, pmnf, poly, hyppo or knn.
    options: where, per_rank, leaves, region, best, keep_going, path_fields and threads.
    """
    selector = Selector(view, **options)
    columns = _core.ModelColumns(listed(params), text(metric), listed(by))
    request = _core.ModelRequest(selector.selection, columns, method, _settings(steps))
    return Model(_core.model(selector.open(source), request, selector.threads), selector.threads)


def predict(
    model: Model | Path,
    points: Path | DataFrame | None = None,
    *,
    grid: Settings = (),
    fastest: str | None = None,
    largest: str | None = None,
    efficiency: float | None = None,
    weak: bool = False,
    threads: int | None = None,
) -> Table:
    """The columns of `points`, or of the `grid`, then predicted, and low and high of a 90% interval.

    fastest: finds this parameter's value with the lowest prediction.
    largest: finds its largest value that keeps `efficiency`.
    """
    reader = Reader(threads=threads)
    fitted = model._fitted if isinstance(model, Model) else _core.load_model(as_path(model))
    request = _core.PredictRequest(_settings(grid), text(fastest), text(largest), efficiency, bool(weak))
    return Table(fitted.predict(None if points is None else reader.open(points), request, reader.threads))
