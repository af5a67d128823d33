"""Draw the two figures that can stand beside the verdict: against lambda, and against quality."""

from math import ceil
from typing import Any

from softdebias.report.looks import method_of, variant_looks
from softdebias.report.plotting import Axes, Figure
from softdebias.report.style import literal, panels, shared_legend
from softdebias.report.whiskers import BIAS_LEFT, QUALITY_LOST, Mark, deciding_key, mark_of
from softdebias.results import HARD, Results, Variant
from softdebias.verdict.task_kinds import task_kind
from softdebias.verdict.variant_runs import VariantRuns, rows_by_name

_SHARP = 200  # dots an inch, since these figures are shown at many sizes
_BUDGET: dict[str, Any] = {"color": "#555555", "linestyle": ":", "linewidth": 1.2}
_RING: dict[str, Any] = {"marker": "o", "ms": 13, "mfc": "none", "color": "k", "linestyle": "none"}
_HARD_LABELS = {HARD: "hard debiasing", f"{HARD}-names": "hard debiasing, names"}
_UPRIGHT_LAMBDAS = 8  # the labels of more are slanted


def bias_against_lambda(results: Results) -> Figure | None:
    """Plot bias and quality lost against lambda, or return None for a run with no lambdas.

    If no score decides, the bias is direct bias, and the figure says that it cannot choose.
    """
    rows = rows_by_name(results.variants)
    if not (verdict := results.verdict) or not (swept := _swept(results, rows)):
        return None
    bias = deciding_key(results) or "direct_bias"
    keys = [k for k in (bias, QUALITY_LOST) if any(mark_of(results, rows, n, k) for n in swept)]
    if bias not in keys:
        return None
    baseline = rows[swept[0]].first.baseline
    curves = _curves(results, rows, swept)
    lambdas = sorted({0, *(rows[n].first.lambda_ or 0 for c in curves.values() for n in c)})
    figure = Figure(figsize=(5.2, 3.7), dpi=_SHARP, layout="constrained")
    grid = figure.add_gridspec(len(keys), height_ratios=(2, 1)[: len(keys)])
    looks = variant_looks(results)
    for index, key in enumerate(keys):
        panel = figure.add_subplot(grid[index])
        marks = {name: mark for name in rows if (mark := mark_of(results, rows, name, key))}
        if baseline in marks:
            panel.plot(0, marks[baseline].value, ls="none", label="baseline", **looks[baseline])
        for number, (label, names) in enumerate(curves.items()):
            # The lambdas are evenly spaced, since a logarithmic axis has no place for 0.
            places = {n: lambdas.index(rows[n].first.lambda_ or 0) + number / 8 for n in names}
            points = [(places[name], marks[name]) for name in names if name in marks]
            _draw_curve(panel, label, points, looks[names[0]])
            if verdict.winner in places and verdict.winner in marks and key == bias:
                place = places[verdict.winner]
                panel.plot(place, marks[verdict.winner].value, label="best variant", **_RING)
        for label, name in _levels(results, rows, baseline).items():
            if name in marks:
                _draw_level(panel, label, marks[name], looks[name]["color"])
        _frame(panel, lambdas, results, key, is_last=key == keys[-1])
    labels = (label for panel in figure.axes for label in panel.get_legend_handles_labels()[1])
    shared_legend(figure, 3 if max(map(len, labels)) <= 21 else 2)
    return figure


def bias_against_quality(results: Results) -> Figure | None:
    """Plot each variant's bias against its quality lost, or return None if nothing decides."""
    if not (verdict := results.verdict) or not (key := deciding_key(results)):
        return None
    rows = rows_by_name(results.variants)
    points = {
        name: (lost, bias)
        for name in verdict.standings
        if (lost := mark_of(results, rows, name, QUALITY_LOST))
        and (bias := mark_of(results, rows, name, key))
    }
    if not points:
        return None
    columns = 2 if max(map(len, points)) <= 26 else 1
    figure, (panel,) = panels(1, 1, (5.2, 2.4 + 0.21 * ceil((len(points) + 1) / columns)))
    figure.set_dpi(_SHARP)
    looks = variant_looks(results)
    for name, (lost, bias) in points.items():
        is_out = bool(verdict.standings[name].ruled_out)
        faint = {"color": looks[name]["color"], "alpha": 0.3, "linewidth": 1}
        if lost.ends:
            panel.plot(lost.ends, (bias.value, bias.value), **faint)
        if bias.ends:
            panel.plot((lost.value, lost.value), bias.ends, **faint)
        # The legend names the winner, since no place in the panel is sure to be free for a label.
        label = literal(name) + " (ruled out)" * is_out + " (best)" * (name == verdict.winner)
        panel.plot(lost.value, bias.value, label=label, ls="none", ms=7, mew=1.5, **looks[name])
        if is_out:
            panel.plot(lost.value, bias.value, marker="x", ms=12, mew=0.8, color="#555555")
        if name == verdict.winner:
            panel.plot(lost.value, bias.value, **_RING)
    panel.axvline(verdict.quality_budget, label="quality budget", **_BUDGET)
    panel.set(xlabel="Quality lost", ylabel=_bias_title(results, key))
    panel.locator_params(axis="x", nbins=5)
    _from_zero(panel, key)
    shared_legend(figure, columns)
    return figure


def _swept(results: Results, rows: dict[str, VariantRuns]) -> list[str]:
    """Name the variants that the verdict chose a lambda from, or else the most of one family."""
    if results.verdict and results.verdict.lambda_variants:
        return results.verdict.lambda_variants
    families = [_family(rows, row.first) for row in rows.values() if row.first.lambda_]
    swept = [names for names in families if names[1:] or rows[names[0]].first.is_penalty_alone]
    return max(swept, key=len, default=[])


def _family(rows: dict[str, VariantRuns], of: Variant) -> list[str]:
    """Name the trainings that differ from `of` in lambda alone, by rising lambda."""
    runs = (row.first for row in rows.values())
    kin = (run for run in runs if run.is_trained and not run.is_baseline)
    lambdas = {run.name: run.lambda_ or 0 for run in kin if run.family == of.family}
    return sorted(lambdas, key=lambdas.__getitem__)


def _curves(
    results: Results, rows: dict[str, VariantRuns], swept: list[str]
) -> dict[str, list[str]]:
    """Name the trainings to plot, by their label: the swept ones, thorough, and the winner."""
    assert results.verdict
    first = rows[swept[0]].first
    runs = [rows[name].first for name in results.verdict.standings]
    thorough = [run for run in runs if run.is_thorough and run.baseline == first.baseline]
    if contest := results.verdict.against_hard.get("thorough"):
        thorough = [rows[contest.soft].first]
    winner = [run for run in runs if run.name == results.verdict.winner and run.is_trained]
    curves = {"penalty alone" if first.is_penalty_alone else first.family: swept}
    for run in (*thorough[:1], *winner):
        if run.family != first.family:
            curves[run.family or "penalty alone, as usual"] = _family(rows, run)
    return curves


def _levels(results: Results, rows: dict[str, VariantRuns], baseline: str) -> dict[str, str]:
    """Name the variants with no lambda to plot, by their label: hard debiasing and the winner."""
    assert results.verdict
    edits = (row.first for row in rows.values() if row.first.baseline == baseline)
    hard = results.verdict.hard or next((e.name for e in edits if method_of(e) == HARD), None)
    winner = results.verdict.winner
    names = [hard, winner if winner and not rows[winner].first.is_trained else None]
    return {
        _HARD_LABELS.get(name, name) + " (best)" * (name == winner): name
        for name in filter(None, names)
    }


def _draw_curve(
    panel: Axes, label: str, points: list[tuple[float, Mark]], look: dict[str, Any]
) -> None:
    places = [place for place, _ in points]
    values = [mark.value for _, mark in points]
    panel.plot(places, values, label=literal(label), ls="-" if points[1:] else "none", **look)
    for place, mark in points:
        if mark.ends:
            panel.plot((place, place), mark.ends, color=look["color"], linewidth=1)


def _draw_level(panel: Axes, label: str, mark: Mark, colour: str) -> None:
    panel.axhline(mark.value, color=colour, linestyle="--", label=literal(label), zorder=1.5)
    if mark.ends:
        panel.axhspan(*mark.ends, color=colour, alpha=0.12, linewidth=0)


def _frame(panel: Axes, lambdas: list[float], results: Results, key: str, is_last: bool) -> None:
    """Add a panel's axes and its title, and shade the best lambda and those tied with it."""
    verdict = results.verdict
    assert verdict
    best = [] if verdict.best_lambda is None else [verdict.best_lambda]
    words = dict.fromkeys(verdict.tied_lambdas, "tied") | dict.fromkeys(best, "best lambda")
    for value, word in words.items():
        place = lambdas.index(value)
        shade = "#dbe7f1" if value in best else "#f0f4f8"
        panel.axvspan(place - 0.45, place + 0.45, color=shade, linewidth=0, zorder=0)
        if key != QUALITY_LOST and (value in best or len(lambdas) <= 6):
            where = panel.get_xaxis_transform()
            weight = "bold" if value in best else "normal"
            panel.text(place, 1.02, word, transform=where, ha="center", size=9, weight=weight)
    labels = [f"{value:g}" if is_last else "" for value in lambdas]
    slant = 45 if len(lambdas) > _UPRIGHT_LAMBDAS else 0
    panel.set_xticks(range(len(lambdas)), labels, rotation=slant)
    panel.set(xlim=(-0.4, len(lambdas) - 0.5), xlabel="lambda" if is_last else "")
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(axis="y", alpha=0.2)
    if key == QUALITY_LOST:
        panel.axhline(verdict.quality_budget, label="quality budget", **_BUDGET)
        panel.set_ylabel("Quality\nlost")
        panel.margins(y=0.12)
        return
    panel.set_ylabel(_bias_title(results, key))
    _from_zero(panel, key)
    if not verdict.deciding:
        warning = "Direct bias cannot choose a lambda or a method.\nA projection forces it to 0."
        panel.set_title(warning, fontsize=10, weight="bold")


def _from_zero(panel: Axes, key: str) -> None:
    """Start the axis of bias just under 0, so that a mark at 0 is whole."""
    top = max(panel.dataLim.y1, 1e-6)
    panel.set_ylim(-0.05 * top, 1.08 * top)
    if key == BIAS_LEFT:
        panel.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")


def _bias_title(results: Results, key: str) -> str:
    task = task_kind(results)
    titles = {BIAS_LEFT: "Planted bias left", task.bias: f"Task's {task.bias_name}"}
    return titles.get(key, "Direct bias")
