"""Define tables as cells that the terminal, TensorBoard, HTML and LaTeX all show."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from softdebias.metrics.direct import DIRECT_BIASES
from softdebias.metrics.table import (
    DETAIL,
    Metric,
    metric_of,
)
from softdebias.results import AttributeNames, Score, Scores
from softdebias.verdict.samples import Estimate
from softdebias.verdict.task_kinds import (
    digits_of,
)

FLOOR = "another seed"
_TWO_DIRECT_BIASES = (
    "The two direct biases differ because rare pairs are noisy. The first follows the reliable "
    "pairs, as the penalty does. The published one counts all pairs alike."
)


@dataclass(frozen=True)
class Cell:
    """The text of one value in a table, with its margin (such as "±0.010") if it has one."""

    text: str
    margin: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.margin}".rstrip()


@dataclass(frozen=True)
class Table:
    """A table in no particular format, with a column for each metric and rows keyed by name."""

    name: str  # the stem of its file's name
    title: str
    metrics: list[Metric]
    rows: dict[str, list[Cell]]
    notes: list[str]


def cell(value: Estimate | None, sign: str = "", key: str = "") -> Cell:
    """Format an estimate as a cell, with as many decimals as the score `key` needs.

    A * marks a value that the method forces, and a † one where the method was given the labels that
    the bias was planted by. A `sign` of "+" shows the sign of positive values.
    """
    if value is None:
        return Cell("undefined")
    if value.by_construction:
        return Cell(f"{round(value.mean, digits_of(key)) + 0.0:g}*")
    if key.endswith("/unread_cues"):
        return Cell(f"{round(value.mean, 1):g}")
    digits = digits_of(key) if abs(value.mean) < 10 else 2
    margin = "" if value.margin is None else f"±{value.margin:.{digits}f}"
    mean = round(value.mean, digits) + 0.0  # no negative zero
    return Cell(f"{mean:{sign}.{digits}f}{'†' if value.shared_evidence else ''}", margin)


def score_cell(score: Score, key: str = "") -> Cell:
    """Format a single score as a cell with no margin."""
    if score.value is None:
        return cell(None)
    marked = Estimate(
        score.value, by_construction=score.by_construction, shared_evidence=score.shared_evidence
    )
    return cell(marked, key=key)


def column(title: str) -> Metric:
    """Return the heading of a column that holds no single score, and so has no glossary entry."""
    return Metric("outcome", title, DETAIL, None, None, "")


def with_sign(metric: Metric, attribute: AttributeNames) -> Metric:
    """Return the metric with what a positive value means added to its title, if it has a sign."""
    for start, meaning in attribute.signs.items():
        if metric.key.startswith(start) and metric.better == "nearer 0":
            return replace(metric, title=f"{metric.title} (+: {meaning})")
    return metric


def with_control(test: Metric, scores: Scores) -> list[Metric]:
    """Return a test of residual bias, followed by its control if `scores` has one."""
    key = test.key.replace("residual/", "control/")
    control = replace(metric_of(key), title="Its control")
    return [test, control] if key != test.key and key in scores else [test]


def direct_bias_note(all_scores: Iterable[Scores]) -> list[str]:
    """Say why there are two direct biases, if they differ in any of these sets of scores."""
    for scores in all_scores:
        weighted, published = (scores.get(key, Score(None)).value for key in DIRECT_BIASES)
        if weighted is not None and published is not None and abs(weighted - published) >= 0.0005:
            return [_TWO_DIRECT_BIASES]
    return []


def legend(scores: list[Score]) -> list[str]:
    """Return the notes that explain the marks * and †, and why any of the scores is undefined."""
    notes = []
    if any(score.by_construction for score in scores):
        notes.append("* by construction: the method forces this value, so it is no evidence.")
    if any(score.shared_evidence for score in scores):
        notes.append("† the method was given the labels that the bias was planted by.")
    if reasons := dict.fromkeys(s.note for s in scores if s.value is None and s.note):
        notes.append(f"Undefined: {'; '.join(reasons)}.")
    return notes
