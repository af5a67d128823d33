"""Render report.html, a single file that holds its figures and works offline."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass

import jinja2

from softdebias.config.loading import config_toml
from softdebias.metrics.table import row_of
from softdebias.report.describing import attributes, opening, task_opening, variant_kinds
from softdebias.report.figures import GRID, LEAD, TASK_GAPS, TRADE_OFF, leading_name
from softdebias.report.lambda_grid import COLUMNS, cell_titles
from softdebias.report.run_tables import run_tables
from softdebias.report.score_tables import details_table
from softdebias.report.study_views import study_findings, study_tables
from softdebias.report.tables import Table
from softdebias.report.terms import short_answers, verdict_terms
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
    LEAD: "Bias and quality lost against lambda",
    TRADE_OFF: "Bias against quality",
    TASK_GAPS: "The task's bias for each label or query",
    GRID: "Each score against lambda",
    "neutral-words": "The most biased neutral words, before and after",
    "variance-spectrum": "How much of the pairs' variance each direction holds",
    "cumulative-removal": "Removing the first k components",
    "single-component-ablation": "Removing one component alone",
}
_WHISKERS = "the 95% interval of the change from the baseline."
_HOW_TO_READ = {
    LEAD: f"Lower is better. A whisker or band is {_WHISKERS}",
    TRADE_OFF: "Lower left is better. A hollow mark is an edit after training, a crossed one is "
    f"ruled out, and any winner has a ring. A whisker is {_WHISKERS}",
    GRID: f"A hollow mark is an edit after training, and has no lambda. A whisker is {_WHISKERS}",
}


@dataclass(frozen=True)
class _Image:
    """A figure as the page shows it."""

    title: str
    how_to_read: str
    png: str  # in Base64


def run_html(results: Results, figures: Mapping[str, bytes]) -> str:
    """Return the report of a run. `figures` holds its PNG images by name."""
    tables = {table.name: table for table in run_tables(results)}
    leading = [tables.pop(name) for name in ("summary", "your-tests", "options") if name in tables]
    audits = [tables.pop(name) for name in list(tables) if name.startswith("audit-")]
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
        leading_advice=results.verdict.leading_advice if results.verdict else [],
        further_advice=results.verdict.further_advice if results.verdict else [],
        answers=short_answers(results),
        terms=verdict_terms(results),
        notes=results.verdict.notes if results.verdict else [],
        leading_tables=leading,
        task=task_opening(results.config) if of_the_task and "task" in results.config else "",
        task_tables=of_the_task,
        audits=[table for table in audits if not table.name.endswith("-queries")],
        audit_queries=[table for table in audits if table.name.endswith("-queries")],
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
    # Which way is better is said of a score's level, and would mislead about a difference.
    is_of_levels = table.name not in ("differences", "against-untouched")
    return {
        row.title.format("…", "…"): row.meaning if is_of_levels else row.explanation for row in rows
    }


def _page(record: Results | Study, figures: Mapping[str, bytes], **parts: object) -> str:
    images = {
        name: _Image(_CAPTIONS[name], _HOW_TO_READ.get(name, ""), base64.b64encode(png).decode())
        for name, png in figures.items()
    }
    shared = {
        "record": record,
        "lead": images.pop(leading_name(images) or "", None),
        "task_gaps": images.pop(TASK_GAPS, None),
        "grid": images.pop(GRID, None),
        "images": images.values(),
        "meanings": _meanings,
        "command": repeat_command(record),
    }
    return _TEMPLATES.get_template("report.html.jinja").render(shared | parts)
