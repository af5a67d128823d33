"""Write results as CSV, with one value in each row."""

import csv
import io
from collections.abc import Iterable, Sequence

from softdebias.report.escaping import spreadsheet_text
from softdebias.results import Results, Study
from softdebias.verdict.variant_runs import VariantRuns, rows_by_name, score_keys

_SCORE_COLUMNS = ("metric", "value", "by_construction", "note")


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig")  # without a BOM, Excel reads the file as ANSI


def run_csv(results: Results) -> dict[str, bytes]:
    """Return a run's CSV files by name: scores in each seed, their means, and words' biases."""
    scores = (
        (
            variant.name,
            variant.seed,
            key,
            score.value,
            score.by_construction,
            score.note,
            score.shared_evidence,
        )
        for variant in results.variants
        for key, score in variant.scores.items()
    )
    rows = rows_by_name(results.variants)
    means = (
        (
            row.name,
            key,
            value.mean,
            value.margin,
            len(row.by_seed(key)),
            value.by_construction,
            value.shared_evidence,
            *_change(row, rows.get(row.first.baseline), key),
        )
        for row in rows.values()
        for key in score_keys(results.variants)
        if (value := row.estimate(key))
    )
    words = (
        (variant.name, variant.seed, word, score.bias, score.displacement, score.leans)
        for variant in results.variants
        for word, score in variant.words.items()
    )
    mean_columns = (
        "variant",
        "metric",
        "mean",
        "margin_95",
        "seeds",
        "by_construction",
        "shared_evidence",
        "change",
        "change_margin_95",
    )
    return {
        "scores": _csv(("variant", "seed", *_SCORE_COLUMNS, "shared_evidence"), scores),
        "means": _csv(mean_columns, means),
        "words": _csv(("variant", "seed", "word", "bias", "displacement", "leans"), words),
    }


def _change(row: VariantRuns, baseline: VariantRuns | None, key: str) -> tuple[float | None, ...]:
    change = row.difference_from(baseline, key) if baseline and baseline is not row else None
    return (change.mean, change.margin) if change else (None, None)


def study_csv(study: Study) -> dict[str, bytes]:
    """Return a study's CSV files by name: the variance spectrum, and each kind of removal."""
    spectrum = (
        (embedding.name, k, share, embedding.explained_share("cumulative", k))
        for embedding in study.embeddings
        for k, share in enumerate(embedding.explained_variance, 1)
    )
    tables = {"spectrum": _csv(("embedding", "component", "share", "cumulative"), spectrum)}
    for kind in ("cumulative", "single"):
        rows = (
            (embedding.name, removal.k, key, score.value, score.by_construction, score.note)
            for embedding in study.embeddings
            for removal in getattr(embedding, kind)
            for key, score in removal.scores.items()
        )
        tables[kind] = _csv(("embedding", "k", *_SCORE_COLUMNS), rows)
    return tables
