"""Plot each score against lambda, in a grid of equal cells that a web page can rearrange."""

from math import ceil
from typing import Any

from softdebias.metrics.table import DETAIL, Metric
from softdebias.report.looks import variant_looks
from softdebias.report.plotting import Axes, Figure
from softdebias.report.style import dodge, literal
from softdebias.report.tables import FLOOR
from softdebias.report.whiskers import mark_of
from softdebias.results import Results
from softdebias.verdict.variant_runs import VariantRuns, rows_by_name, rows_of, scored_metrics

COLUMNS = 4
CELL = (3.2, 2.5)  # inches
_NAMES_A_CELL = 13
_PANEL = (0.23, 0.2, 0.73, 0.62)  # left, bottom, width and height, as shares of a cell


def cell_titles(results: Results) -> list[str]:
    """Return the title of each cell of the grid, starting with the cells of the legend."""
    legends = ceil((len(rows_of(results.variants)) + 1) / _NAMES_A_CELL)
    return ["Legend"] * legends + [metric.title for metric in _metrics(results)]


def against_lambda(results: Results) -> Figure | None:
    """Draw the grid, or return None if the run is not a sweep or has no score to plot."""
    metrics = _metrics(results)
    if results.command != "sweep" or not metrics:
        return None
    cells = len(cell_titles(results))
    lines = ceil(cells / COLUMNS)
    figure = Figure(figsize=(CELL[0] * COLUMNS, CELL[1] * lines))

    def place(cell: int, left: float, bottom: float) -> tuple[float, float]:
        line, column = divmod(cell, COLUMNS)
        return (column + left) / COLUMNS, (lines - 1 - line + bottom) / lines

    entries: dict[str, Any] = {}
    for cell, metric in enumerate(metrics, cells - len(metrics)):
        panel = figure.add_axes((*place(cell, *_PANEL[:2]), _PANEL[2] / COLUMNS, _PANEL[3] / lines))
        _draw(panel, metric, results)
        entries |= {
            label: mark for mark, label in zip(*panel.get_legend_handles_labels(), strict=True)
        }
    names = list(entries)
    for cell, first in enumerate(range(0, len(names), _NAMES_A_CELL)):
        some = names[first : first + _NAMES_A_CELL]
        marks = [entries[name] for name in some]
        figure.legend(
            marks,
            some,
            loc="upper left",
            bbox_to_anchor=place(cell, 0, 1),
            frameon=False,
            fontsize=8,
        )
    return figure


def _metrics(results: Results) -> list[Metric]:
    first = rows_of(results.variants)[0]
    main = (m for m in scored_metrics(results.variants) if m.group != DETAIL)
    # A floor is for reading another score, and is no result of a method.
    main = (m for m in main if not m.key.endswith("_floor"))
    return [m for m in main if first.mean(m.key) is not None]


def _draw(panel: Axes, metric: Metric, results: Results) -> None:
    """Plot one metric, with a line through the variants that differ in lambda alone.

    Variants with no lambda are placed after the last lambda.
    """
    named = rows_by_name(results.variants)
    rows = named.values()
    # The lambdas are evenly spaced, since a logarithmic axis has no place for 0.
    lambdas = sorted({row.first.lambda_ for row in rows if row.first.lambda_ is not None})
    edits = [row.name for row in rows if row.first.lambda_ is None]
    families: dict[str, list[tuple[float, float]]] = {
        row.first.family: [] for row in rows if row.name not in edits
    }
    room = 1 + len(edits) / 4
    middle = len(lambdas) - 0.3 + room / 2
    looks = variant_looks(results)
    for row in rows:
        if not (mark := mark_of(results, named, row.name, metric.key)):
            continue
        if row.first.lambda_ is None:
            place = middle + dodge(edits.index(row.name), len(edits), room)
        else:
            family = row.first.family
            place = lambdas.index(row.first.lambda_)
            place += dodge(list(families).index(family), len(families))
            families[family].append((place, mark.value))
        style = looks[row.name]
        panel.plot(place, mark.value, label=literal(row.name), ms=5, linestyle="none", **style)
        if mark.ends:
            panel.plot((place, place), mark.ends, color=style["color"], linewidth=1)
    for points in filter(None, families.values()):
        panel.plot(*zip(*sorted(points), strict=True), color="#bbbbbb", linewidth=1, zorder=1)
    if (floor := VariantRuns(FLOOR, results.noise_floor).mean(metric.key)) is not None:
        panel.axhline(floor, color="#999999", linewidth=3, alpha=0.5, label=FLOOR)
    labels = [*(f"{value:g}" for value in lambdas), "none"]
    panel.set_xticks([*range(len(lambdas)), middle], labels, fontsize=9)
    panel.set_xlim(-0.3, middle + room / 2)
    panel.ticklabel_format(axis="y", useOffset=False)
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(alpha=0.2)
    # With fixed places for the labels, Matplotlib need not measure every tick's text.
    panel.set_xlabel("lambda")
    panel.xaxis.set_label_coords(0.5, -0.18)
    panel.yaxis.set_label_coords(0, 0)
    better = f"\n({metric.better} is better)" if metric.better else ""
    panel.set_title(literal(metric.title) + better, fontsize=10, y=1)
