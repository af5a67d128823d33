"""Define which score decides for each kind of task, and what readers call it."""

from dataclasses import dataclass

from softdebias.results import Results
from softdebias.verdict.variant_runs import VariantRuns


@dataclass(frozen=True)
class TaskKind:
    """The keys and display names of the scores of one kind of downstream task."""

    bias: str  # the key of the score that decides
    bias_name: str
    quality: str  # the key of the score that the budget is for
    of_each: str  # the start of each label's or query's key
    floor_name: str  # the words that explain the score `{bias}_floor`, such as "by chance"

    @property
    def is_search(self) -> bool:
        return self.quality == PRECISION

    @property
    def quality_name(self) -> str:
        return self.quality.removeprefix("task/")

    def text(self, bias: float | None, sign: str = "") -> str:
        """Format a bias with this kind's number of decimals. A `sign` of "+" shows its sign."""
        return f"{bias or 0:{sign}z.{digits_of(self.bias)}f}"


PRECISION = "task/precision"
CLASSIFIER = TaskKind("task/tpr_gap", "gap", "task/accuracy", "task/gap/", "by chance")
SEARCH = TaskKind("task/rank_shift", "rank shift", PRECISION, "task/shift/", "for another name")
# A search is judged by its share gap if the attribute has no words to swap.
SHARES = TaskKind("task/share_gap", "share gap", PRECISION, "task/share/", "by chance")
KINDS = CLASSIFIER, SEARCH, SHARES


def task_kind(results: Results) -> TaskKind:
    """Return the first kind whose bias the run scored, or else the kind that its config names."""
    scored = (
        kind for kind in KINDS for run in results.variants if run.value(kind.bias) is not None
    )
    return next(scored, SEARCH if results.config.get("task_kind") == "rank" else CLASSIFIER)


def attribute_of(kind: TaskKind, results: Results) -> str:
    """Return the attribute that a kind's bias is of. Twins change the word set's attribute."""
    field = None if kind is SEARCH else results.config.get("task_class")
    return str(field or results.attribute.name)


def task_bias_name(results: Results) -> str:
    """Return what a sentence calls the task's bias, as in "the task's gap by gender"."""
    kind = task_kind(results)
    return f"the task's {kind.bias_name} by {attribute_of(kind, results)}"


def digits_of(key: str) -> int:
    """Return how many decimals to show for a score.

    A rank shift gets one more, since it is a small share of all texts.
    """
    return 4 if key.startswith((SEARCH.bias, SEARCH.of_each, of_the_rival(SEARCH.bias))) else 3


def of_the_rival(key: str) -> str:
    """Return the key of a task's score for the search's rival, or "" for any other score.

    The rival is a cheap alternative that drops the marker words and first names from the texts.
    """
    return key.replace("task/", "task/dropped/") if key.startswith("task/") else ""


def rival_row(rows: dict[str, VariantRuns]) -> VariantRuns | None:
    """Return the row whose vectors the rival searches with: those that the user already has."""
    given = (row for row in rows.values() if row.first.is_untouched)
    baselines = (row for row in rows.values() if row.first.is_baseline)
    has_it = (row for row in (*given, *baselines) if row.mean(of_the_rival(PRECISION)) is not None)
    return next(has_it, None)
