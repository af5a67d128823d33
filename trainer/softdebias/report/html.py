"""Render report.html, a single file that holds its figures and works offline."""

import base64
from collections.abc import Mapping

import jinja2

from softdebias.config.loading import config_toml
from softdebias.metrics.table import row_of
from softdebias.report.describing import attributes, opening, task_opening, variant_kinds
from softdebias.report.figures import GRID, TASK_GAPS, TRADE_OFF
from softdebias.report.lambda_grid import COLUMNS, cell_titles
from softdebias.report.run_tables import run_tables
from softdebias.report.score_tables import details_table
from softdebias.report.study_views import study_findings, study_tables
from softdebias.report.tables import Table
from softdebias.results import MovedWord, Results, Study
from softdebias.verdict.advice import repeat_command
from softdebias.verdict.variant_runs import featured_for_damage

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("softdebias.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)
_CAPTIONS = {
    TRADE_OFF: "Bias against quality",
    TASK_GAPS: "The task's bias for each label or query",
    GRID: "Each score against lambda",
    "neutral-words": "The most biased neutral words, before and after",
    "variance-spectrum": "How much of the pairs' variance each direction holds",
    "cumulative-removal": "Removing the first k components",
    "single-component-ablation": "Removing one component alone",
}


def run_html(results: Results, figures: Mapping[str, bytes]) -> str:
    """Return the report of a run. `figures` holds its PNG images by name."""
    tables = {table.name: table for table in run_tables(results)}
    leading = [tables.pop(name) for name in ("summary", "your-tests", "options") if name in tables]
    of_the_task = [
        tables.pop(name) for name in ("task-labels", "task-shares", "task") if name in tables
    ]
    names = " and ".join(attribute.name for attribute in attributes(results))
    return _page(
        results,
        figures,
        title=f"Bias in word embeddings: {names}",
        opening=opening(results),
        sentences=results.verdict.sentences if results.verdict else [],
        advice=results.verdict.advice if results.verdict else [],
        notes=results.verdict.notes if results.verdict else [],
        leading_tables=leading,
        task=task_opening(results.config) if of_the_task and "task" in results.config else "",
        task_tables=of_the_task,
        grid_cells=cell_titles(results),
        grid_columns=COLUMNS,
        kinds=variant_kinds(results),
        tables=tables.values(),
        details=details_table(results),
        word_lists=_word_lists(results),
        coverages={"": results.coverage},
        config=config_toml(results.config) if results.corpus else None,
    )


def study_html(study: Study, figures: Mapping[str, bytes]) -> str:
    """Return the report of a study. `figures` holds its PNG images by name."""
    sources = ", ".join(f"{each.source} ({each.sha256[:12]})" for each in study.embeddings)
    return _page(
        study,
        figures,
        title=f"Removing principal components from word embeddings: {study.attribute.name}",
        opening=f"The directions in which the pairs differ most were removed from {sources}.",
        sentences=study_findings(study),
        leading_tables=study_tables(study),
        coverages={embedding.name: embedding.coverage for embedding in study.embeddings},
    )


def _word_lists(results: Results) -> dict[str, list[MovedWord]]:
    """Return words with their neighbours before and after, by the heading of their table."""
    lists = {}
    for run in (row.first for row in featured_for_damage(results)):
        which = f"{run.name}, seed {run.seed}"
        lists[f"The paired and exempt words that lost most neighbours: {which}"] = run.most_damaged
        lists[f"The words that moved most: {which}"] = run.moved_most
    return {heading: words for heading, words in lists.items() if words}


def _meanings(table: Table) -> dict[str, str]:
    """Return what each column of a table means, with one entry for all tests of a kind."""
    rows = (row_of(metric.key)[0] for metric in table.metrics if metric.key != "outcome")
    return {row.title.format("…"): row.meaning for row in rows}


def _page(record: Results | Study, figures: Mapping[str, bytes], **parts: object) -> str:
    images = {_CAPTIONS[name]: base64.b64encode(image).decode() for name, image in figures.items()}
    shared = {
        "record": record,
        "trade_off": images.pop(_CAPTIONS[TRADE_OFF], None),
        "task_gaps": images.pop(_CAPTIONS[TASK_GAPS], None),
        "grid": images.pop(_CAPTIONS[GRID], None),
        "images": images,
        "meanings": _meanings,
        "command": repeat_command(record),
    }
    return _TEMPLATES.get_template("report.html.jinja").render(shared | parts)
