"""Draw the figures of a run."""

import textwrap
from collections.abc import Collection
from typing import Any

import numpy as np

from softdebias.report.lambda_grid import against_lambda
from softdebias.report.lead_figures import bias_against_lambda, bias_against_quality
from softdebias.report.looks import look, variant_looks
from softdebias.report.plotting import Figure
from softdebias.report.style import dodge, literal, panels, shared_legend
from softdebias.results import Results
from softdebias.verdict.task_kinds import task_kind
from softdebias.verdict.variant_runs import VariantRuns, featured

LEAD = "bias-against-lambda"
TRADE_OFF = "bias-against-quality"
TASK_GAPS = "task-gaps"
GRID = "metrics-against-lambda"
WORDS_SHOWN = 24


def run_figures(results: Results) -> dict[str, Figure]:
    """Draw a run's figures and return them by name, leaving out any that has no data."""
    spectra = {row.name: row.first.explained_variance for row in featured(results)}
    spectra = {name: shares for name, shares in spectra.items() if shares}
    drawn = {
        LEAD: bias_against_lambda(results),
        TRADE_OFF: bias_against_quality(results),
        TASK_GAPS: _task_gaps(results),
        GRID: against_lambda(results),
        "neutral-words": _neutral_words(results),
        "variance-spectrum": spectrum_figure(spectra, variant_looks(results)),
    }
    return {name: figure for name, figure in drawn.items() if figure is not None}


def spectrum_figure(
    spectra: dict[str, list[float]], looks: dict[str, dict[str, Any]] | None = None
) -> Figure:
    """Plot the share of the pairs' variance in each principal component, and its running sum."""
    figure, (each, together) = panels(2, 2, (4.8, 3.2))
    for index, (name, shares) in enumerate(spectra.items()):
        places = np.arange(1, len(shares) + 1) + dodge(index, len(spectra), 0.8)
        style = looks[name] if looks else look(index)
        each.plot(places, shares, label=literal(name), linestyle="none", ms=4, **style)
        together.plot(places, np.cumsum(shares), linestyle="none", ms=4, **style)
    for panel, label in ((each, "Share of variance"), (together, "Cumulative share of variance")):
        panel.set(xlabel="Principal component of the pairs", ylabel=label, ylim=(-0.03, 1.05))
        panel.locator_params(axis="x", integer=True)
    shared_legend(figure, 3)
    return figure


def answers_figure(answers: dict[str, str]) -> Figure:
    """Draw questions and answers, since TensorBoard's first screen shows images but no text.

    It has the shape of TensorBoard's small cards, where whole sentences could not be read.
    """
    figure = Figure(figsize=(3.3, 2.2), dpi=200)
    for index, (question, answer) in enumerate(answers.items()):
        top = 0.98 - 0.245 * index
        size = min(13, 330 / len(answer))
        figure.text(0.02, top, question, va="top", size=10, color="#444444")
        figure.text(0.02, top - 0.095, literal(answer), va="top", size=size, weight="bold")
    return figure


def leading_name(names: Collection[str]) -> str | None:
    """Return which of a run's figures stands beside the verdict, if any."""
    return next((name for name in (LEAD, TRADE_OFF) if name in names), None)


def word_biases(row: VariantRuns) -> dict[str, float]:
    """Return each neutral word's bias, as a mean over the seeds."""
    runs = [run for run in row.runs if run.words]
    words = (
        [word for word in runs[0].words if all(word in run.words for run in runs)] if runs else []
    )
    return {word: float(np.mean([run.words[word].bias for run in runs])) for word in words}


def _neutral_words(results: Results) -> Figure | None:
    rows = [row for row in featured(results) if row.first.words]
    if not rows:
        return None
    biases = {row.name: word_biases(row) for row in rows}
    before = biases[rows[0].name]
    shared = (word for word in before if all(word in found for found in biases.values()))
    ordered = sorted(shared, key=before.__getitem__)
    words = list(dict.fromkeys(ordered[: WORDS_SHOWN // 2] + ordered[-WORDS_SHOWN // 2 :]))
    labels = words
    if results.classes > 2:
        words = ordered[-WORDS_SHOWN:]
        leans = (rows[0].first.words[word].leans for word in words)
        labels = [f"{w} ({to})" if to else w for w, to in zip(words, leans, strict=True)]
    series = {name: [found[word] for word in words] for name, found in biases.items()}
    seeds = f", mean of {len(rows[0].runs)} seeds" if rows[0].runs[1:] else ""
    return _dots(results, labels, series, f"A word's bias ({results.attribute.scale}){seeds}")


def _task_gaps(results: Results) -> Figure | None:
    task = task_kind(results)
    rows = [row for row in featured(results) if row.mean(task.bias) is not None]
    if not rows:
        return None
    gaps = {
        key: rows[0].mean(key) or 0 for key in rows[0].first.scores if key.startswith(task.of_each)
    }
    keys = sorted(sorted(gaps, key=lambda key: -abs(gaps[key]))[:WORDS_SHOWN], key=gaps.__getitem__)
    series = {row.name: [row.mean(key) or 0 for key in keys] for row in rows}
    sign = results.attribute.signs.get(task.of_each)
    what = task.bias_name.capitalize() if task.is_search else "Gap in true-positive rates"
    axis = f"{what} ({f'+ is {sign}' if sign else 'its size over all classes'})"
    return _dots(results, [key.removeprefix(task.of_each) for key in keys], series, axis)


def _dots(results: Results, labels: list[str], series: dict[str, list[float]], axis: str) -> Figure:
    figure, (panel,) = panels(1, 1, (5.2, 0.22 * len(labels) + 1.0))
    panel.axvline(0, color="#999999", linewidth=1)
    looks = variant_looks(results)
    for index, (name, values) in enumerate(series.items()):
        places = np.arange(len(labels)) + dodge(index, len(series), 0.7)
        panel.plot(values, places, linestyle="none", ms=4, label=literal(name), **looks[name])
    panel.set_yticks(range(len(labels)), [literal(label[:40]) for label in labels])
    panel.set_xlabel(literal(textwrap.fill(axis, 44)))
    panel.locator_params(axis="x", nbins=5)
    shared_legend(figure, 2)
    return figure
