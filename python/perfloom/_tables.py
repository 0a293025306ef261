"""`table`, and the tables that other functions return."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING

from . import _core
from ._keywords import Names, listed
from ._sources import Path, SelectOptions, Selector, Source, as_path

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow
    from typing_extensions import Unpack

_SHOWN_ROWS = 10


class Table:
    """Rows that any reader of Arrow streams takes. A missing value is null, which is not NaN."""

    def __init__(self, frame: _core.Frame) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.stream()

    def __len__(self) -> int:
        return len(self._frame)

    @property
    def columns(self) -> list[str]:
        return self._frame.columns()

    @property
    def all_columns(self) -> list[str]:
        """Also those that `columns=` can ask for, such as the runs' metadata."""
        return self._frame.all_columns()

    def to_arrow(self) -> pyarrow.Table:
        import pyarrow

        return pyarrow.table(self)

    def to_pandas(self) -> pandas.DataFrame:
        """Whole numbers with gaps become Int64, since a float would round large counts."""
        import pandas
        import pyarrow

        nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
        arrow = self.to_arrow()
        frame: pandas.DataFrame = arrow.to_pandas()
        for place, column in enumerate(arrow.columns):
            if column.null_count and column.type in nullable:
                frame.isetitem(place, column.to_pandas(types_mapper=nullable.get))
        return frame

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self)

    def save(self, path: Path) -> None:
        """As CSV. With {COLUMN} in the name, a file for each value."""
        self._frame.save(as_path(path))

    def __repr__(self) -> str:
        return f"<perfloom.Table of {len(self):,} rows: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "".join(line("td", cells) for cells in self._frame.head(_SHOWN_ROWS))
        # The classes keep MathJax from reading a $ in a name.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><thead>{line("th", self.columns)}</thead>'
            f"<tbody>{body}</tbody></table><p>{len(self):,} rows</p>"
        )


def table(
    source: Source,
    view: str | None = None,
    *,
    columns: Names = (),
    sort: Names = (),
    group_by: Names = (),
    stats: Names = (),
    **options: Unpack[SelectOptions],
) -> Table:
    """A view of runs, or the rows of a CSV file or data frame.

    view: regions, records, runs, ranks, calls, collectives, traffic or bench.
    options: where, per_rank, leaves, region, best, keep_going, path_fields and threads.
    """
    selector = Selector(view, **options)
    request = _core.TableRequest(
        selector.selection, listed(columns), listed(sort), listed(group_by), listed(stats)
    )
    return Table(_core.table(selector.open(source), request, selector.threads))
