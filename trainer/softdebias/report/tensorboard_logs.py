"""Write TensorBoard's logs: a run for each variant, and runs for the summary and the verdict."""

import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from PIL import Image
from tensorboard.compat.proto.summary_pb2 import DATA_CLASS_SCALAR, Summary
from tensorboard.plugins.hparams import summary_v2 as hparams
from tensorboard.plugins.scalar.metadata import create_summary_metadata

from softdebias.config.options import value_text
from softdebias.metrics.space import Space
from softdebias.metrics.table import BIAS, DETAIL, QUALITY, TRAINING, is_a_change, metric_of
from softdebias.report.describing import opening, variant_kinds
from softdebias.report.escaping import markdown_text
from softdebias.report.event_writer import PREFIX, EventWriter
from softdebias.report.figures import answers_figure, leading_name
from softdebias.report.projector import Projector
from softdebias.report.run_tables import run_tables
from softdebias.report.style import own_style, rendered
from softdebias.report.tables import with_sign
from softdebias.report.terminal import format_table
from softdebias.report.terms import short_answers, verdict_terms
from softdebias.results import AttributeNames, Point, Results, Scores, Study, Variant
from softdebias.verdict.task_kinds import task_kind
from softdebias.verdict.variant_runs import PLANTED, rows_by_name, scored_metrics

# The HParams table opens with its first five metrics shown.
_LEADING_COLUMNS = (
    "quality_lost",
    "direct_bias",
    "planted_bias",
    "wordsim353",
)


class _Log(ExitStack):
    """The events of one TensorBoard run.

    Opening it replaces earlier events, so a resumed run has clean curves.
    """

    def __init__(self, folder: Path) -> None:
        for stale in folder.glob(f"{PREFIX}*"):
            stale.write_bytes(b"")  # an open TensorBoard would hang on a file that is gone
        super().__init__()
        self._writer = EventWriter(folder)
        self.callback(self._writer.events.close)
        self._tags: dict[str, str] = {}
        self._attribute = AttributeNames("", ())

    def add_values(self, step: int, values: Mapping[str, float]) -> None:
        """Log a scalar for each metric key at `step`."""
        for key, number in values.items():
            metadata = None
            if key not in self._tags:  # TensorBoard reads a description from a tag's first value
                metric = with_sign(metric_of(key), self._attribute)
                self._tags[key] = metric.tag
                text = f"{metric.title}. {metric.meaning}"
                metadata = create_summary_metadata(metric.tag, markdown_text(text))
                metadata.data_class = DATA_CLASS_SCALAR  # or else the fast loader drops it
            value = Summary.Value(tag=self._tags[key], simple_value=number, metadata=metadata)
            self._writer.events.add_summary(Summary(value=[value]), step)

    def add_scores(self, step: int, scores: Scores) -> None:
        """Log those of the scores that are defined, at `step`."""
        self.add_values(step, _defined(scores))

    def add_images(self, group: str, images: Mapping[str, bytes], shrink: int = 1) -> None:
        """Log PNG images under the tags `group/name`, made smaller by the factor `shrink`."""
        for name, png in images.items():
            image: Image.Image = Image.open(io.BytesIO(png))
            if shrink > 1:
                (image := image.reduce(shrink)).save(smaller := io.BytesIO(), "png")
                png = smaller.getvalue()
            size = {"height": image.height, "width": image.width, "colorspace": 4}
            stored = Summary.Image(encoded_image_string=png, **size)
            value = Summary.Value(tag=f"{group}/{name}", image=stored)
            self._writer.events.add_summary(Summary(value=[value]), 0)


class CurveLog(_Log):
    """The log of one variant in one seed: its training curves and its final scores."""

    _points_written = 0

    def extend(self, points: Sequence[Point]) -> None:
        """Log the points that are new since the last call. `points` is the whole history."""
        for point in points[self._points_written :]:
            self.add_values(point.tokens_seen, point.values)
        self._points_written = len(points)
        self._writer.events.flush()

    def finish(self, variant: Variant, results: Results, last_step: int, label: str) -> None:
        """Log the variant's final scores after `last_step`, and its settings for HParams.

        `label` stands for the run's folder, and keeps its trials apart from those of other folders.
        """
        values = _defined(variant.scores)
        self._attribute = results.attribute
        if results.verdict:
            values = {key: value for key, value in values.items() if not is_a_change(key)}
            standing = results.verdict.standings[variant.name]
            totals = {"bias_left": standing.bias_left, "quality_lost": standing.quality_lost}
            values |= {key: value for key, value in totals.items() if value is not None}
        # TensorBoard averages a trial's runs, so the id is shared by seeds but not across folders.
        trial = hparams.hparams_pb(
            _settings(variant, results), trial_id=f"{variant.name} in {label}"
        )
        self._writer.events.add_summary(trial)
        if not variant.is_trained:  # it has no history, and two points make it a line
            self.add_values(0, values)
        self.add_values(last_step + 1, values)


class SummaryLog(_Log):
    """The log for what all variants share: the projector, and the layout of the dashboards."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._projector = Projector(folder)

    def add_projection(
        self, name: str, space: Space, axes: Space, attribute: AttributeNames
    ) -> None:
        """Add a variant's words to the projector, which has one config for all variants."""
        self._projector.add(name, space, axes, attribute)

    def add_layout(self, results: Results) -> None:
        """Define the columns of HParams and the page of custom scalars."""
        shown = [m for m in scored_metrics(results.variants) if m.compared or m.group != DETAIL]
        if results.verdict:
            shown = [metric_of("bias_left"), metric_of("quality_lost"), *shown]
        leading = [*(results.verdict.deciding if results.verdict else []), *_LEADING_COLUMNS]
        leading.insert(0 if PLANTED in leading[:1] else len(leading), "bias_left")
        shown.sort(key=lambda metric: [*leading, metric.key].index(metric.key))
        columns = list(map(hparams.HParam, _settings(results.variants[0], results)))
        scores = [hparams.Metric(m.tag, display_name=m.title) for m in shown]
        self._writer.events.add_summary(hparams.hparams_config_pb(columns, scores))

        charts = {g: scored_metrics(results.variants, g) for g in (BIAS, QUALITY, TRAINING)}
        self._writer.add_custom_scalars(
            {
                group: {m.title: ["Multiline", [_exactly(m.tag)]] for m in members}
                for group, members in charts.items()
            }
        )


class VerdictLog(_Log):
    """The log of all that depends on the quality budget.

    Its tags sort first, so they open each tab.
    """

    def add_verdict(self, results: Results, images: Mapping[str, bytes]) -> None:
        """Log the verdict as text and as an image, with the run's figures and tables."""
        answer = []
        if verdict := results.verdict:
            commands = [f"{step.purpose}: {step.command}" for step in verdict.leading_advice]
            answer = [*verdict.sentences, *commands]
            with own_style():
                card = rendered(answers_figure(short_answers(results)), ["png"])["png"]
            self.add_images("0_verdict", {"answer": card})
        lead = leading_name(images)
        # TensorBoard fits an image to its card by dropping pixels, which breaks thin letters.
        self.add_images("0_verdict", {k: v for k, v in images.items() if k == lead}, shrink=2)
        self.add_images("comparison", {k: v for k, v in images.items() if k != lead})
        about = [opening(results), *(verdict.notes if verdict else []), *results.warnings]
        about += (f"{term}: {meaning}" for term, meaning in verdict_terms(results).items())
        kinds = (f"{', '.join(names)}: {kind}" for kind, names in variant_kinds(results).items())
        for tag, texts in (
            ("1_answer", answer or about[:1]),
            ("3_about", about),
            ("4_variants", kinds),
        ):
            self._writer.add_text(f"0_verdict/{tag}", "\n\n".join(map(markdown_text, texts)), 0)
        # Tables go in code blocks, since TensorBoard wraps a wide table in the middle of numbers.
        for number, table in enumerate(run_tables(results)):
            tag = f"tables/{number}_{table.name}" if number else "0_verdict/2_table"
            self._writer.add_text(tag, textwrap.indent(format_table(table), "    "), 0)


def log_study(folder: Path, study: Study, figures: Mapping[str, bytes]) -> None:
    """Log a study's figures, and two runs for each embedding whose step is the component k."""
    with SummaryLog(folder) as summary:
        summary.add_images("comparison", figures)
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


def _settings(variant: Variant, results: Results) -> dict[str, str | float]:
    """Return a variant's HParams settings, with the same keys for every variant.

    The table sorts the keys and shows the first five, so those have a capital letter.
    """
    values: dict[str, str | float] = {}
    if verdict := results.verdict:
        standing = verdict.standings[variant.name]
        values["Verdict"] = standing.outcome
        # The table cuts a long name short, and has a column for lambda.
        values["Variant"] = (variant.is_trained and variant.family) or variant.name
        task = task_kind(results)
        if verdict.deciding == [task.bias]:
            gap = rows_by_name(results.variants)[variant.name].mean(task.bias)
            values[task.bias_name.capitalize()] = "" if gap is None else task.text(gap)
        elif verdict.deciding:
            values["Bias left"] = "" if standing.bias_left is None else f"{standing.bias_left:.0%}"
        lost = standing.quality_lost
        values["Quality lost"] = "" if lost is None else f"{lost:z.3f}"
    values["method"] = variant.method
    if any(other.is_trained for other in results.variants):
        values["Lambda"] = variant.lambda_ or 0.0
    for other in results.variants:
        values |= {key: variant.options.get(key, 0.0) for key in other.options}
        for key in other.settings:
            value = variant.settings.get(key, results.config[key])
            values[key] = value_text(value) if isinstance(value, bool) else value
    return values | {"k": variant.k or 0}


def _exactly(tag: str) -> str:
    return "".join(c if c.isalnum() or c in "_/" else "." for c in tag) + "$"
