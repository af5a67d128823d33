"""Format the figures that the verdict's sentences and its tables share."""

from collections.abc import Sequence

from softdebias.verdict.standings import Ranking
from softdebias.verdict.task_kinds import digits_of


def with_margin(value: float | None, margin: float | None, form: str = ".3f") -> tuple[str, str]:
    """Format a value and its margin as two strings. The second is empty if there is no margin."""
    return (
        f"{value or 0:{form.replace('.', 'z.')}}",
        "" if margin is None else f"±{margin:{form.lstrip('+')}}",
    )


def interval_text(value: float | None, margin: float | None, form: str = ".3f") -> str:
    """Format a value and its margin as one string, such as "0.012 ±0.004"."""
    return " ".join(with_margin(value, margin, form)).strip()


def bias_form(ranking: Ranking) -> str:
    """Return the format of the bias that decides: a task's gap, or a share of planted bias."""
    return f".{digits_of(ranking.task.bias)}f" if ranking.is_by_task else ".0%"


def bias_text(ranking: Ranking, name: str) -> str:
    """Format a variant's bias."""
    return interval_text(ranking.biases[name].mean, None, bias_form(ranking))


def has_bias(ranking: Ranking, name: str) -> str:
    """Return a phrase such as "leaves 47% of the planted bias", or "has a gap of 0.120"."""
    if ranking.is_by_task:
        return f"has a {ranking.task.bias_name} of {bias_text(ranking, name)}"
    return f"leaves {bias_text(ranking, name)} of the planted bias"


def aim(ranking: Ranking) -> str:
    """Return a phrase for what a good variant does, such as "leaves less planted bias"."""
    if ranking.is_by_task:
        return f"narrows {ranking.task_bias}"
    return "leaves less planted bias"


def listed(parts: Sequence[str]) -> str:
    """Join phrases as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
