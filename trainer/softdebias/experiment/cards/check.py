"""The command on a card that passes on its vectors, and fails on those that they were made from."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import sqrt
from pathlib import Path
from typing import Any

from softdebias.config import SCORES, WORDS
from softdebias.config.loading import typed_values
from softdebias.config.options import OPTIONS, TOKEN_OPTIONS
from softdebias.errors import printable
from softdebias.experiment.cards.facts import CardFacts
from softdebias.experiment.cards.measuring import BY_SWAPPING
from softdebias.experiment.cards.paths import as_argument, short_flags, short_name
from softdebias.metrics.audit import audit_key
from softdebias.metrics.direct import DEBIASED_SHARE, DIRECT_BIASES
from softdebias.metrics.requirements import Condition
from softdebias.results import AttributeNames, Score, Scores
from softdebias.verdict.audits import audited
from softdebias.verdict.task_kinds import KINDS, digits_of

# What a check allows, for another machine's rounding: a share of a bias, and points of quality.
BIAS_SLACK = 0.05
QUALITY_SLACK = 0.005

WORD_KEYS = tuple(key for key, option in OPTIONS.items() if option.group == WORDS)
TASK_KEYS = (
    *(k for k, one in OPTIONS.items() if one.group == SCORES and k not in ("benchmark", "sembias")),
    "missing",
)


@dataclass(frozen=True)
class Check:
    """The conditions and options of one `evaluate` command."""

    conditions: list[str]
    options: dict[str, Any]

    def command(self, path: Path, named: Callable[[str], str] = short_name) -> str:
        """Return the command for the vectors at `path`. `named` shortens the paths."""
        required = [part for condition in self.conditions for part in ("--require", condition)]
        flags = short_flags(self.options, named)
        vectors = as_argument(named(str(path)))
        return printable(shlex.join(["softdebias", "evaluate", vectors, *required, *flags]))


def joined_command(
    checks: Iterable[Check], path: Path, named: Callable[[str], str] = short_name
) -> str | None:
    """Return one shell command that runs all of the checks, or None if there are none."""
    return " && ".join(check.command(path, named) for check in checks) or None


def scoring_options(facts: CardFacts, is_model: bool) -> dict[str, Any]:
    """Return the options with which `evaluate` gives the card's scores."""
    taken = [*WORD_KEYS]
    if "task" in facts.config:
        taken += [*TASK_KEYS, *(() if is_model else TOKEN_OPTIONS)]
    typed = typed_values(facts.config, facts.command[0])
    return {key: typed[key] for key in taken if key in typed}


def own_check(facts: CardFacts, is_model: bool, dim: int) -> Check | None:
    """Return the check of the last step, or None if no score tells its result from its start."""
    options = scoring_options(facts, is_model)
    after = facts.variant.scores
    baseline = facts.source.location if facts.source and not facts.corpus else None
    if facts.lost_its_direction and not baseline:  # only the source shows what was removed
        after = without_direct_biases(after)
    check = check_of(after, facts.before, facts.attribute, facts.debiased, dim, options)
    if check and facts.lost_its_direction and holds_a_direct_bias(check):
        check.options["baseline"] = baseline
    if check and "limit" in facts.config and not is_model:  # the source was scored with it
        check.options["limit"] = facts.config["limit"]
    return check


def check_of(
    after: Scores,
    before: Scores,
    attribute: AttributeNames,
    debiased: list[AttributeNames],
    dim: int,
    options: Mapping[str, Any],
) -> Check | None:
    """Return a check that `after` passes and `before` fails on a bias, or None if there is none.

    Without scores from before, it must fail on the direct bias that undebiased vectors exceed.
    """
    if not before and debiased:
        by_chance = sqrt((len(attribute.classes) - 1) / dim)
        before = {"direct_bias": Score(DEBIASED_SHARE * by_chance)}
    values = {key: score.value for key, score in after.items() if score.value is not None}
    known = {key: score.value for key, score in before.items() if score.value is not None}
    biases = [kind.bias for kind in KINDS if kind.bias in values]
    biases += [key for key in DIRECT_BIASES if key in values and values[key] < known.get(key, 0)]
    if debiased and attribute.name.casefold() not in (one.name.casefold() for one in debiased):
        biases = [key for key in biases if key not in (*DIRECT_BIASES, *BY_SWAPPING)]
    conditions = {key: _at_most(key, values[key]) for key in biases}
    for key in map(audit_key, audited(values)):
        limit = values[key] - BIAS_SLACK * (1 - values[key]) - QUALITY_SLACK
        conditions[key] = f"{key}>{limit:.3f}"
    tested = (Condition.parse(text) for key, text in conditions.items() if key in known)
    if all(condition.check(before).met for condition in tested):
        return None
    qualities = (*(kind.quality for kind in KINDS), "wordsim353")
    if quality := next((key for key in qualities if key in values), None):
        conditions[quality] = f"{quality}>{values[quality] - QUALITY_SLACK:.3f}"
    return Check(list(conditions.values()), dict(options))


def holds_a_direct_bias(check: Check) -> bool:
    """Return whether one of the check's conditions needs the bias direction."""
    return any(Condition.parse(text).key in DIRECT_BIASES for text in check.conditions)


def without_direct_biases(scores: Scores) -> Scores:
    """Return the scores that need no bias direction."""
    return {key: score for key, score in scores.items() if key not in DIRECT_BIASES}


def _at_most(key: str, value: float) -> str:
    digits = digits_of(key)
    return f"{key}<{value * (1 + BIAS_SLACK) + 2 * 10**-digits:.{digits}f}"
