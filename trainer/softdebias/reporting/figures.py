"""The figures of a sweep."""

import numpy as np

from softdebias.evaluation.metrics import DETAIL, METRICS, Metric
from softdebias.reporting.plotting import Axes, Figure
from softdebias.reporting.style import COLOURS, DASHES, literal, look, panels, png, shared_legend
from softdebias.reporting.summary import Seeds, rows_of, scored_metrics
from softdebias.reporting.tables import FLOOR
from softdebias.reporting.verdict import deciding_scores, featured_variants, standings, unbeaten
from softdebias.results import HARD, Results

WORDS_SHOWN = 24


def run_figures(results: Results) -> dict[str, bytes]:
    """PNG images by name. A figure that the results have nothing for is left out."""
    spectra = {run.name: run.explained_variance for run in featured_variants(results)}
    drawn = {
        "bias-against-quality": _bias_against_quality(results),
        "metrics-against-lambda": _against_lambda(results),
        "neutral-words": _neutral_words(results),
        "variance-spectrum": spectrum_figure(spectra),
    }
    return {name: png(figure) for name, figure in drawn.items() if figure is not None}


def spectrum_figure(spectra: dict[str, list[float]]) -> Figure:
    figure, (each, together) = panels(2, 2, (4.8, 3.2))
    for index, (name, shares) in enumerate(spectra.items()):
        components = range(1, len(shares) + 1)
        each.plot(components, shares, label=literal(name), **look(index))
        together.plot(components, np.cumsum(shares), **look(index))
    for panel, label in ((each, "Share of variance"), (together, "Cumulative share of variance")):
        panel.set(xlabel="Principal component of the pairs", ylabel=label, ylim=(0, 1.05))
        panel.locator_params(axis="x", integer=True)
    shared_legend(figure, 3)
    return figure


def _against_lambda(results: Results) -> Figure | None:
    rows = rows_of(results.variants)
    candidates = scored_metrics(results.variants)
    metrics = [m for m in candidates if m.group != DETAIL and rows[0].estimate(m.key)]
    if not results.noise_floor or not metrics:
        return None
    figure, axes = panels(len(metrics), 4, (3.1, 2.5))
    for panel, metric in zip(axes, metrics, strict=True):
        _draw_against_lambda(panel, metric, rows)
        floor = Seeds(FLOOR, results.noise_floor).mean(metric.key)
        if floor is not None:
            panel.axhline(floor, color="#999999", linewidth=3, alpha=0.5, label=FLOOR)
    shared_legend(figure, 4)
    return figure


def _draw_against_lambda(panel: Axes, metric: Metric, rows: list[Seeds]) -> None:
    trained = [row for row in rows if row.first.lambda_ is not None]
    # Evenly spaced, since a logarithmic axis has no place for 0.
    lambdas = sorted({row.first.lambda_ or 0.0 for row in trained})
    series: dict[str, list[Seeds]] = {}
    for row in trained:
        options = "".join(f", {key} {value:g}" for key, value in row.first.options.items())
        series.setdefault(f"soft{options}", []).append(row)
    for index, (label, members) in enumerate(series.items()):
        points = [
            (lambdas.index(row.first.lambda_ or 0.0), value.mean, value.margin or 0.0)
            for row in members
            if (value := row.estimate(metric.key))
        ]
        if points:
            x, y, margins = zip(*points, strict=True)
            panel.errorbar(x, y, margins, label=label, markersize=4, **look(index))
    posthoc = [row for row in rows if row.first.lambda_ is None]
    for index, row in enumerate(sorted(posthoc, key=lambda row: row.name != HARD)):
        if (mean := row.mean(metric.key)) is not None:
            colour, dash = COLOURS[-1 - index % len(COLOURS)], DASHES[index % len(DASHES)]
            panel.axhline(mean, color=colour, linestyle=dash, linewidth=1.8, label=row.name)
    panel.set_xticks(range(len(lambdas)), [f"{value:g}" for value in lambdas])
    panel.ticklabel_format(axis="y", useOffset=False)
    panel.set(xlabel="lambda", ylabel=f"{metric.better} is better" if metric.better else "")
    panel.set_title(literal(metric.title), fontsize=10)


def _bias_against_quality(results: Results) -> Figure | None:
    ranked = standings(results)
    if HARD not in ranked:
        return None
    figure, (panel,) = panels(1, 1, (8.5, 4.0))
    front = unbeaten(ranked)
    edge = sorted((ranked[name].quality_lost, ranked[name].bias_left) for name in front)
    panel.plot(*zip(*edge, strict=True), color="#999999", linewidth=1, label="unbeaten")
    budget = results.config["quality_budget"]
    panel.axvline(budget, color="#000000", linestyle=":", linewidth=1, label="quality budget")
    for index, (name, standing) in enumerate(ranked.items()):
        style = look(index)
        style |= {"linestyle": "none", "markersize": 9, "markeredgewidth": 1.6}
        if standing.row.first.method != "soft":
            style["markerfacecolor"] = "none"
        panel.plot(standing.quality_lost, standing.bias_left, label=name, **style)
    across = METRICS["quality_lost"].explanation.rstrip(".")
    kind = "planted bias" if "planted_bias" in deciding_scores(results) else "bias"
    up = f"Share of the baseline's {kind} left"
    panel.set(xlabel=across, ylabel=up, ylim=(0, None))
    panel.set_title("Lower left is better. Hollow marks are post-hoc methods.", fontsize=10)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def _neutral_words(results: Results) -> Figure | None:
    runs = featured_variants(results)
    before = runs[0].words
    ordered = sorted(before, key=lambda word: before[word].bias)
    if not ordered:
        return None
    words = list(dict.fromkeys(ordered[: WORDS_SHOWN // 2] + ordered[-WORDS_SHOWN // 2 :]))
    figure, (panel,) = panels(1, 1, (7.0, 0.22 * len(words) + 0.8))
    for index, run in enumerate(runs):
        biases = [run.words[word].bias for word in words]
        panel.plot(
            biases, range(len(words)), linestyle="none", alpha=0.8, label=run.name, **look(index)
        )
    panel.set_yticks(range(len(words)), map(literal, words))
    panel.set_xlabel("Cosine with the bias direction (positive: the pairs' first words)")
    shared_legend(figure, 3)
    return figure
