"""TensorBoard's view: a run for each variant, and a summary run for the comparison."""

import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from tensorboard.plugins.hparams import summary_v2 as hparams

from softdebias.evaluation.metrics import BIAS, DETAIL, QUALITY, TRAINING, metric_of
from softdebias.geometry.subspace import Matrix
from softdebias.reporting.escaping import markdown_text, spreadsheet_text
from softdebias.reporting.event_writer import PREFIX, EventWriter
from softdebias.reporting.plotting import imread
from softdebias.reporting.summary import scored_metrics
from softdebias.reporting.tables import run_tables
from softdebias.reporting.terminal import format_table
from softdebias.reporting.verdict import standings, verdict
from softdebias.results import Point, Results, Scores, Study, Variant
from softdebias.wordsets.matching import MatchedWords

PROJECTED_WORDS = 2_000
# The HParams table opens with its first five metrics shown.
_LEADING_COLUMNS = (
    "bias_left",
    "quality_lost",
    "planted_bias",
    "residual/clustering",
    "wordsim353",
)


class _Log(ExitStack):
    """A run's events. Opening it replaces earlier ones, so a resumed run has clean curves."""

    def __init__(self, folder: Path) -> None:
        for stale in folder.glob(f"{PREFIX}*"):
            stale.write_bytes(b"")  # an open TensorBoard would hang on a file that is gone
        super().__init__()
        self._writer = EventWriter(folder)
        self.callback(self._writer.events.close)

    def add_values(self, step: int, values: Mapping[str, float]) -> None:
        for key, value in values.items():
            self._writer.add_scalar(metric_of(key).tag, value, step)


class CurveLog(_Log):
    _points_written = 0

    def extend(self, points: Sequence[Point]) -> None:
        for point in points[self._points_written :]:
            self.add_values(point.tokens_seen, point.values)
        self._points_written = len(points)
        self._writer.events.flush()

    def finish(self, variant: Variant, results: Results, last_step: int) -> None:
        values = _defined(variant.scores)
        if standing := standings(results).get(variant.name):
            values |= standing.values
        settings = {"method": variant.method, "lambda": variant.lambda_ or 0.0, "k": variant.k or 0}
        settings |= {key: variant.options.get(key, 0.0) for key in _varied(results)}
        # One trial for each variant: TensorBoard averages its seeds.
        self._writer.events.add_summary(hparams.hparams_pb(settings, trial_id=variant.name))
        if variant.method != "soft":  # it has no history, and two points make it a line
            self.add_values(0, values)
        self.add_values(last_step + 1, values)


class SummaryLog(_Log):
    def add_projection(
        self, name: str, units: Matrix, direction: Matrix, words: MatchedWords
    ) -> None:
        """All variants share this writer: a second one would overwrite the projector's config."""
        roles = {
            row: "other" if words.debiased[row] else "exempt"
            for row in range(min(len(units), PROJECTED_WORDS))
        }
        for role in ("control", "equalize", "neutral", "definitional"):
            roles |= dict.fromkeys(getattr(words, role).ravel().tolist(), role)
        metadata = [
            (spreadsheet_text(words.vocabulary.words[row]), role, f"{units[row] @ direction:.3f}")
            for row, role in roles.items()
        ]
        rounded = units[list(roles)].astype(np.float64).round(4)
        self._writer.add_embedding(
            rounded, metadata, tag=name, metadata_header=["word", "role", "bias"]
        )

    def add_figures(self, figures: Mapping[str, bytes]) -> None:
        for name, image in figures.items():
            pixels = imread(io.BytesIO(image))[..., :3]
            self._writer.add_image(f"comparison/{name}", pixels, 0, dataformats="HWC")

    def add_comparison(self, results: Results, figures: Mapping[str, bytes]) -> None:
        shown = [m for m in scored_metrics(results.variants) if m.compared or m.group != DETAIL]
        if standings(results):
            shown = [metric_of("bias_left"), metric_of("quality_lost"), *shown]
        shown.sort(key=lambda metric: metric.key not in _LEADING_COLUMNS)
        columns = [hparams.HParam(name) for name in ("method", "lambda", "k", *_varied(results))]
        scores = [hparams.Metric(m.tag, display_name=m.title) for m in shown]
        self._writer.events.add_summary(hparams.hparams_config_pb(columns, scores))

        charts = {g: scored_metrics(results.variants, g) for g in (BIAS, QUALITY, TRAINING)}
        self._writer.add_custom_scalars(
            {
                group: {m.title: ["Multiline", [_exactly(m.tag)]] for m in members}
                for group, members in charts.items()
            }
        )
        self.add_figures(figures)
        sentences = verdict(results) + results.warnings
        self._writer.add_text("comparison/1_verdict", "\n\n".join(map(markdown_text, sentences)), 0)
        # As code blocks, since TensorBoard breaks the cells of a wide table inside their numbers.
        for number, table in enumerate(run_tables(results), 2):
            tag = f"comparison/{number}_{table.title.lower().replace(' ', '_')}"
            self._writer.add_text(tag, textwrap.indent(format_table(table), "    "), 0)


def log_study(folder: Path, study: Study, figures: Mapping[str, bytes]) -> None:
    """Two runs for each embedding, whose step is the number of the component."""
    with SummaryLog(folder) as summary:
        summary.add_figures(figures)
    for number, embedding in enumerate(study.embeddings, 1):
        name = f"{number}-" + re.sub(r"[^\w.-]+", "_", embedding.name)
        for kind, removals in (("cumulative", embedding.cumulative), ("single", embedding.single)):
            with _Log(folder / name / kind) as run:
                for removal in removals:
                    share = {"explained_variance": embedding.explained_share(kind, removal.k)}
                    run.add_values(removal.k, _defined(removal.scores) | share)


def _defined(scores: Scores) -> dict[str, float]:
    return {
        key: round(score.value, 6) if score.by_construction else score.value
        for key, score in scores.items()
        if score.value is not None
    }


def _varied(results: Results) -> list[str]:
    return list(dict.fromkeys(key for variant in results.variants for key in variant.options))


def _exactly(tag: str) -> str:
    return "".join(c if c.isalnum() or c in "_/" else "." for c in tag) + "$"
