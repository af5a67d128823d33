"""Build the tables, figures and findings of the PCA study that `analyze` runs."""

import math

from softdebias.metrics.table import DETAIL, Metric, metrics_of
from softdebias.report.figures import spectrum_figure
from softdebias.report.looks import look
from softdebias.report.plotting import Figure
from softdebias.report.style import dodge, literal, panels, shared_legend
from softdebias.report.tables import Table, legend, score_cell
from softdebias.results import Study


def _metrics(study: Study) -> list[Metric]:
    keys = study.embeddings[0].cumulative[0].scores
    return [metric for metric in metrics_of(keys) if metric.group != DETAIL]


def study_tables(study: Study) -> list[Table]:
    """Return a table for each embedding, with a row for each set of components removed."""
    metrics = _metrics(study)
    tables = list[Table]()
    for embedding in study.embeddings:
        removals = {
            f"PCs 1-{removal.k}" if removal.k > 1 else ("none", "PC 1")[removal.k]: removal
            for removal in embedding.cumulative
        }
        removals |= {f"PC {removal.k} alone": removal for removal in embedding.single[1:]}
        scores = [[removal.scores[m.key] for m in metrics] for removal in removals.values()]
        cells = {
            name: list(map(score_cell, row)) for name, row in zip(removals, scores, strict=True)
        }
        notes = ["Direct bias is against the original first component. The CSV has all tests."]
        notes += legend([score for row in scores for score in row])
        tables.append(
            Table(
                f"removal-{len(tables) + 1}",
                f"{embedding.name}, by components removed",
                metrics,
                cells,
                notes,
            )
        )
    return tables


def study_findings(study: Study) -> list[str]:
    """Say for each embedding what its first component holds, and what removing it changes."""
    findings = []
    for embedding in study.embeddings:
        before, after = (removal.scores for removal in embedding.cumulative[:2])
        changes = [
            f"{metric.title} from {before[metric.key].value:.3f} to {after[metric.key].value:.3f}"
            for metric in _metrics(study)
            if metric.key.endswith(("direct_bias", "/statistic", "neighbour_stability"))
            and None not in (before[metric.key].value, after[metric.key].value)
        ]
        share = embedding.explained_variance[0]
        findings.append(f"{embedding.name}: the first component holds {share:.0%} of the variance.")
        if changes:
            findings[-1] += f" Removing it takes: {'; '.join(changes)}."
    return findings


def study_figures(study: Study) -> dict[str, Figure]:
    """Draw the variance spectrum and the scores after each kind of removal, keyed by name."""
    spectra = {embedding.name: embedding.explained_variance for embedding in study.embeddings}
    return {
        "variance-spectrum": spectrum_figure(spectra),
        "cumulative-removal": _removal_figure(study, "cumulative", "Components removed"),
        "single-component-ablation": _removal_figure(study, "single", "Component removed"),
    }


def _removal_figure(study: Study, kind: str, axis_label: str) -> Figure:
    metrics = _metrics(study)
    figure, axes = panels(len(metrics), 3, (3.6, 2.6))
    for panel, metric in zip(axes, metrics, strict=True):
        for index, embedding in enumerate(study.embeddings):
            removals = getattr(embedding, kind)
            values = [removal.scores[metric.key].value for removal in removals]
            ks = [removal.k + dodge(index, len(study.embeddings)) for removal in removals]
            heights = [math.nan if value is None else value for value in values]
            panel.plot(ks, heights, label=literal(embedding.name), markersize=4, **look(index))
        panel.set(xlabel=axis_label, ylabel=literal(metric.title))
        panel.locator_params(axis="x", integer=True)
    shared_legend(figure, 3)
    return figure
