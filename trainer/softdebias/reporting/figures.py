"""The figures of a run."""

import textwrap
from math import ceil

import numpy as np

from softdebias.evaluation.metrics import DETAIL, Metric
from softdebias.reporting.judging import GAP
from softdebias.reporting.plotting import Axes, Figure
from softdebias.reporting.style import dodge, literal, look, panels, shared_legend
from softdebias.reporting.summary import Seeds, rows_by_name, rows_of, scored_metrics
from softdebias.reporting.tables import FLOOR
from softdebias.results import HARD, Results, Variant

TRADE_OFF = "bias-against-quality"
WORDS_SHOWN = 24


def run_figures(results: Results) -> dict[str, Figure]:
    """A figure that the results have nothing for is left out."""
    spectra = {run.name: run.explained_variance for run in featured_variants(results)}
    drawn = {
        TRADE_OFF: _bias_against_quality(results),
        "task-gaps": _task_gaps(results),
        "metrics-against-lambda": _against_lambda(results),
        "neutral-words": _neutral_words(results),
        "variance-spectrum": spectrum_figure(spectra),
    }
    return {name: figure for name, figure in drawn.items() if figure is not None}


def featured_variants(results: Results) -> list[Variant]:
    """Of the first seed: the best variant that is no edit, its baseline, and hard debiasing."""
    runs = {row.name: row.first for row in rows_of(results.variants) if row.first.scores}
    standings = results.verdict.standings if results.verdict else {}
    order = [name for name, standing in standings.items() if not standing.ruled_out] + list(runs)
    own = [runs[name] for name in order if not (runs[name].is_posthoc or runs[name].is_baseline)]
    best = [*own, *runs.values()][0]
    names = dict.fromkeys([best.baseline, best.name, HARD + best.suffix])
    return [runs[name] for name in names if name in runs]


def spectrum_figure(spectra: dict[str, list[float]]) -> Figure:
    figure, (each, together) = panels(2, 2, (4.8, 3.2))
    for index, (name, shares) in enumerate(spectra.items()):
        places = np.arange(1, len(shares) + 1) + dodge(index, len(spectra), 0.8)
        each.plot(places, shares, label=literal(name), linestyle="none", ms=4, **look(index))
        together.plot(places, np.cumsum(shares), linestyle="none", ms=4, **look(index))
    for panel, label in ((each, "Share of variance"), (together, "Cumulative share of variance")):
        panel.set(xlabel="Principal component of the pairs", ylabel=label, ylim=(-0.03, 1.05))
        panel.locator_params(axis="x", integer=True)
    shared_legend(figure, 3)
    return figure


def text_figure(sentences: list[str]) -> Figure:
    """For TensorBoard's first screen, which shows images but no text."""
    lines = [line for sentence in sentences for line in textwrap.wrap(sentence, 62)]
    figure = Figure(figsize=(6, 0.23 * len(lines) + 0.3))
    figure.text(0.02, 0.98, literal("\n".join(lines)), va="top", fontsize=12)
    return figure


def _against_lambda(results: Results) -> Figure | None:
    rows = rows_of(results.variants)
    metrics = [
        metric
        for metric in scored_metrics(results.variants)
        if metric.group != DETAIL and rows[0].estimate(metric.key)
    ]
    if results.command != "sweep" or not metrics:
        return None
    # Evenly spaced, since a logarithmic axis has no place for 0.
    lambdas = sorted({row.first.lambda_ for row in rows if row.first.lambda_ is not None})
    series: dict[str, list[Seeds]] = {}
    for row in rows:
        label = row.name if row.first.lambda_ is None else f"trained {row.name.partition('_')[2]}"
        series.setdefault(label.strip(), []).append(row)
    figure, axes = panels(len(metrics), 4, (3.1, 2.5))
    figure.set_figheight(figure.get_figheight() + 0.22 * (len(series) // 4))
    for panel, metric in zip(axes, metrics, strict=True):
        _draw_against_lambda(panel, metric, series, lambdas)
        if (floor := Seeds(FLOOR, results.noise_floor).mean(metric.key)) is not None:
            panel.axhline(floor, color="#999999", linewidth=3, alpha=0.5, label=FLOOR)
    shared_legend(figure, 4)
    return figure


def _draw_against_lambda(
    panel: Axes, metric: Metric, series: dict[str, list[Seeds]], lambdas: list[float]
) -> None:
    """The post-hoc methods stand side by side, after the last lambda."""
    edits = [label for label, rows in series.items() if rows[0].first.lambda_ is None]
    trained, room = [label for label in series if label not in edits], 1 + len(edits) / 4
    middle = len(lambdas) - 0.3 + room / 2
    for index, (label, rows) in enumerate(series.items()):
        points = []
        for row in rows:
            if row.first.lambda_ is None:
                place = middle + dodge(edits.index(label), len(edits), room)
            else:
                place = lambdas.index(row.first.lambda_) + dodge(trained.index(label), len(trained))
            if value := row.estimate(metric.key):
                points.append((place, value.mean, value.margin or 0.0))
        if points:
            x, y, margins = zip(*sorted(points), strict=True)
            style = look(index)
            if label in edits:
                style |= {"markerfacecolor": "none", "linestyle": "none"}
            panel.errorbar(x, y, margins, label=literal(label), markersize=5, **style)
    labels = [*(f"{value:g}" for value in lambdas), "post-hoc"]
    panel.set_xticks([*range(len(lambdas)), middle], labels)
    panel.ticklabel_format(axis="y", useOffset=False)
    panel.set(xlabel="lambda", ylabel=f"{metric.better} is better" if metric.better else "")
    panel.set_title(literal(metric.title), fontsize=10)


def _bias_against_quality(results: Results) -> Figure | None:
    if not (verdict := results.verdict):
        return None
    rows = rows_by_name(results.variants)
    points = {
        name: (standing.quality_lost, 100 * standing.bias_left)
        for name, standing in verdict.standings.items()
        if standing.bias_left is not None and standing.quality_lost is not None
    }
    if not points:
        return None
    columns = 2 if max(map(len, points)) <= 32 else 1
    figure, (panel,) = panels(1, 1, (6.4, 3.4 + 0.21 * ceil(len(points) / columns)))
    panel.axvline(verdict.quality_budget, color="#000000", linestyle=":", label="quality budget")
    for index, (name, point) in enumerate(points.items()):
        standing, style = verdict.standings[name], look(index)
        margins = 100 * (standing.bias_left_margin or 0), standing.quality_lost_margin or 0
        panel.errorbar(*point, *margins, fmt="none", ecolor=style["color"], alpha=0.45)
        if rows[name].first.is_posthoc:
            style["markerfacecolor"] = "none"
        panel.plot(*point, label=literal(name), linestyle="none", ms=8, mew=1.5, **style)
        if name == verdict.winner:
            panel.annotate("best", point, (8, -12), textcoords="offset points", weight="bold")
    panel.set(xlabel="Quality lost: the largest drop on a quality test", ylim=(0, None))
    panel.set_ylabel("Bias left, % of the baseline's")
    panel.set_title("Lower left is better. Hollow marks are edits after training.", fontsize=10)
    shared_legend(figure, columns)
    return figure


def _neutral_words(results: Results) -> Figure | None:
    runs = [run for run in featured_variants(results) if run.words]
    if not runs:
        return None
    before = runs[0].words
    shared = (word for word in before if all(word in run.words for run in runs))
    ordered = sorted(shared, key=lambda word: before[word].bias)
    words = list(dict.fromkeys(ordered[: WORDS_SHOWN // 2] + ordered[-WORDS_SHOWN // 2 :]))
    labels = words
    if results.classes > 2:
        words = ordered[-WORDS_SHOWN:]
        labels = [
            f"{word} ({before[word].leans})" if before[word].leans else word for word in words
        ]
    series = {run.name: [run.words[word].bias for word in words] for run in runs}
    return _dots(labels, series, f"A word's bias ({results.attribute.scale})")


def _task_gaps(results: Results) -> Figure | None:
    rows = [row for row in rows_of(results.variants) if row.mean(GAP) is not None]
    if not rows:
        return None
    fairest = min(rows, key=lambda row: row.mean(GAP) or 0)
    shown = {fairest.name, *(run.name for run in featured_variants(results))}
    gaps = {key: rows[0].mean(key) or 0 for key in rows[0].first.scores if "task/gap/" in key}
    keys = sorted(sorted(gaps, key=lambda key: -abs(gaps[key]))[:WORDS_SHOWN], key=gaps.__getitem__)
    series = {row.name: [row.mean(key) or 0 for key in keys] for row in rows if row.name in shown}
    sign = results.attribute.signs.get("task/gap/")
    axis = f"Gap in true-positive rates ({f'+ is {sign}' if sign else 'highest less lowest'})"
    return _dots([key.removeprefix("task/gap/") for key in keys], series, axis)


def _dots(labels: list[str], series: dict[str, list[float]], axis: str) -> Figure:
    figure, (panel,) = panels(1, 1, (7.0, 0.26 * len(labels) + 0.8))
    for index, (name, values) in enumerate(series.items()):
        places = np.arange(len(labels)) + dodge(index, len(series), 0.7)
        panel.plot(values, places, linestyle="none", ms=4, label=literal(name), **look(index))
    panel.set_yticks(range(len(labels)), [literal(label[:40]) for label in labels])
    panel.set_xlabel(literal(axis))
    shared_legend(figure, 3)
    return figure
