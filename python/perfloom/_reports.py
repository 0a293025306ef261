"""`report`, `compare` and `cluster`, whose results are reports."""

from __future__ import annotations

import html
import json
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from . import _core
from ._keywords import Names, listed, repeated, text, whole
from ._sources import Files, Path, Reader, ReadOptions, SelectOptions, Selector, Source, as_path

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Report:
    """Prints as text, and shows as a page in a notebook."""

    height = 800
    """Of the page in a notebook, in pixels."""

    def __init__(self, lay_out: Callable[[str], _core.Document], source: _core.Source | None = None) -> None:
        self._document = cache(lay_out)
        self._source = source

    def text(self) -> str:
        return self._document("text").render("text")

    def html(self) -> str:
        """One page that needs no network."""
        return self._document("html").render("html")

    def json(self) -> dict[str, Any]:
        content: dict[str, Any] = json.loads(self._document("json").render("json"))
        return content

    def save(self, path: Path, format: str | None = None) -> None:
        """As text, html or json, and `report` of one run also as ipm-xml; by default by the extension."""
        path = as_path(path)
        format = _core.format_of(path, format or "")
        if format == "ipm-xml" and self._source is not None:
            _core.save_ipm_log(self._source, path)
        else:
            self._document(format).save(path, format)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's. Without the base, a link to
        # a section would load the notebook into it.
        page = self.html().replace("<head>", "<head><base href=about:srcdoc>", 1)
        return (
            f'<div><iframe title="Perfloom report" sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:{self.height:d}px;border:0" '
            f'srcdoc="{html.escape(page)}"></iframe></div>'
        )


class Comparison(Report):
    failed: bool
    """Whether anything clearly grew by more than `fail_above`, where the command returns 1."""


def report(
    source: Files,
    *,
    machine: Files | None = None,
    detail: str = "summary",
    params: Names = (),
    repeats: Names = (),
    metric: str | None = None,
    classes: Files | None = None,
    **options: Unpack[ReadOptions],
) -> Report:
    """Where a run's time went, how an ensemble scales, or what benchmarks measured.

    machine: benchmark results, on which messages are priced.
    detail: of the text; terse, summary or full.
    options: keep_going, path_fields and threads.
    """
    reader = Reader(**options)
    runs = reader.open(source, keeps=True)
    request = _core.ReportRequest(
        _core.Study(listed(params), listed(repeats), text(metric)),
        detail,
        None if machine is None else Reader().open(machine, keeps=True),
        None if classes is None else Reader(reader.keep_going).open(classes, keeps=True),
    )
    whole = _core.report(runs, request, "html", reader.threads)
    return Report(
        lambda format: _core.report(runs, request, format, reader.threads) if format == "text" else whole,
        runs,
    )


def compare(
    base: Files,
    new: Files,
    *,
    fail_above: float | None = None,
    params: Names = (),
    repeats: Names = (),
    metric: str | None = None,
    **options: Unpack[ReadOptions],
) -> Comparison:
    """What changed between two runs, ensembles or benchmark results.

    fail_above: the growth in percent above which the result's `failed` is true.
    options: keep_going, path_fields and threads.
    """
    reader = Reader(**options)
    request = _core.CompareRequest(_core.Study(listed(params), listed(repeats), text(metric)), fail_above)
    document, failed = _core.compare(reader.open(base), reader.open(new), request, reader.threads)
    comparison = Comparison(lambda _: document)
    comparison.failed = failed
    return comparison


def cluster(
    source: Source,
    *,
    view: str | None = None,
    id: Names = (),
    k: int | None = None,
    columns: Names = (),
    without: Names = (),
    categorical: Names = (),
    average: bool = False,
    refine: bool = False,
    resamples: int | None = None,
    seed: int | None = None,
    groups: int | None = None,
    baseline: Source | None = None,
    baseline_where: Names = (),
    baseline_region: Names = (),
    **options: Unpack[SelectOptions],
) -> Report:
    """Reduces many metrics to `k` indices, and finds the rows that differ.

    options: where, per_rank, leaves, region, best, keep_going, path_fields and threads.
    """
    selector = Selector(view, **options)
    rows = selector.open(source, keeps=k is not None)
    request = _core.ClusterRequest(
        selector.selection,
        _core.ColumnChoice(listed(id), listed(columns), listed(without), listed(categorical), bool(average)),
        whole(k),
        whole(resamples),
        whole(seed),
        whole(groups),
        bool(refine),
        None if baseline is None else selector.open(baseline, keeps=k is not None),
        repeated(baseline_where),
        repeated(baseline_region),
    )
    found = _core.cluster(rows, request, False, selector.threads)

    def lay_out(format: str) -> _core.Document:
        lacks_bootstrap = format == "html" and k is not None and resamples is None
        clusters = _core.cluster(rows, request, True, selector.threads) if lacks_bootstrap else found
        return clusters.report(format, selector.threads)

    return Report(lay_out)
