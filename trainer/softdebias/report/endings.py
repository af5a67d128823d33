"""Write the last lines of a command that fills a folder: where to look, and what to use."""

import shlex

from softdebias.embedding.credit import card_of
from softdebias.errors import printable
from softdebias.metrics.direct import DIRECT_BIASES
from softdebias.metrics.table import metric_of
from softdebias.report.tables import Table, cell, direct_bias_note
from softdebias.report.terminal import format_table, wrap
from softdebias.results import Results
from softdebias.store.folder import RunFolder
from softdebias.verdict.advice import vectors_path
from softdebias.verdict.variant_runs import featured, offered, rows_of

NOTABLE_MEGABYTES = 50
_OF_THE_DEMO = (*DIRECT_BIASES, "held_out_loss", "neighbour_stability")


def where_to_look(folder: RunFolder, tensorboard_place: str) -> str:
    """Return the lines that point to the HTML report and to TensorBoard."""
    return (
        f"Report:  {folder.report}\n"
        f"Compare: tensorboard --logdir {shlex.quote(str(folder.root))}\n"
        f"         and open http://localhost:6006/#{tensorboard_place}"
    )


def disk_use(folder: RunFolder) -> list[str]:
    """Return a note on a sweep's size and what can be deleted, or nothing if it is small."""
    total, checkpoints, vectors = (size / 1e6 for size in folder.sizes())
    if total < NOTABLE_MEGABYTES:
        return []
    text = (
        f"Disk:    {total:,.0f} MB. Once you have chosen, you can delete checkpoints/ "
        f"({checkpoints:,.0f} MB) and the other variants' vectors.bin (all are {vectors:,.0f} MB). "
        "Only --resume needs them."
    )
    return [wrap(text).replace("\n  ", "\n         ")]


def files_to_use(folder: RunFolder, results: Results) -> list[str]:
    """Return the lines that name the files to use.

    A post-hoc winner gets no line, since its verdict ends with the command that makes its file.
    """
    if not results.verdict:
        model = [f"Model:   {folder.model}"] if results.config.get("format") == "model2vec" else []
        card = f"Card:    {card_of(folder.model if model else folder.product)}"
        if results.variants[-1].is_model:  # its vectors.bin holds tokens, and is only for a resume
            return [card, *model]
        return [card, f"Vectors: {folder.product}", *model]
    if winner := results.verdict.winner:
        path = next(
            vectors_path(row.first, results) for row in featured(results) if row.name == winner
        )
        return [f"Vectors: {printable(path)}"] if path else []
    if not (variant := offered(results.variants)):
        return []
    which = "the default method's" if variant.is_thorough else "one variant's"
    return [f"Vectors: {vectors_path(variant, results)}, which are {which}"]


def demo_findings(results: Results) -> str:
    """Return the demo's table, which shows how bias and its cost change as lambda rises."""
    rows = [row for row in rows_of(results.variants) if not row.first.is_posthoc]
    cells = {row.name: [cell(row.estimate(key)) for key in _OF_THE_DEMO] for row in rows}
    first, last = (row.mean("direct_bias") or 0 for row in (rows[0], rows[-1]))
    notes = [
        f"As lambda rises, how far professions lean to a gender goes from {first:.3f} to "
        f"{last:.3f}. The other scores show the cost. This text is too small to say which method "
        "is best."
    ]
    notes += direct_bias_note(run.scores for run in results.variants)
    metrics = [metric_of(key) for key in _OF_THE_DEMO]
    return format_table(Table("demo", "Training under the penalty", metrics, cells, notes))
