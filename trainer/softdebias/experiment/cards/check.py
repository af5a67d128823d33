"""The command on a card that checks whether the vectors still reach their scores."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from softdebias.config import SCORES, WORDS
from softdebias.config.loading import typed_values
from softdebias.config.options import OPTIONS, TOKEN_OPTIONS
from softdebias.errors import printable
from softdebias.experiment.cards.facts import CardFacts, short_flags, short_name
from softdebias.verdict.task_kinds import KINDS, digits_of

# What a check allows, for another machine's rounding: a share of a bias, and points of quality.
BIAS_SLACK = 0.05
QUALITY_SLACK = 0.005


def check_command(
    path: Path,
    facts: CardFacts,
    named: Callable[[str], str] = short_name,
) -> str | None:
    """Return an `evaluate` command that fails if the vectors score worse than they do now.

    It checks the task's scores if there are any, and else the vectors' own. `named` shortens the
    paths. The result is None if no bias can be checked.
    """
    value = facts.variant.value
    options: dict[str, Any] = {}
    groups = [WORDS, SCORES]
    if kinds := [kind for kind in KINDS if value(kind.bias) is not None]:
        biases = [kind.bias for kind in kinds]
        quality = kinds[0].quality
    else:
        groups = [WORDS]
        biases = ["direct_bias"] * (value("direct_bias") is not None)
        quality = "wordsim353"
        if facts.lost_its_direction:
            # Only the source can show the direction that was removed.
            if not (facts.source and facts.source.location and not facts.corpus):
                return None
            options["baseline"] = named(facts.source.location)
    conditions = []
    for key in biases:
        limit = (value(key) or 0) * (1 + BIAS_SLACK) + 2 * 10 ** -digits_of(key)
        conditions.append(f"{key}<{limit:.{digits_of(key)}f}")
    if not conditions:
        return None
    if (score := value(quality)) is not None:
        conditions.append(f"{quality}>{score - QUALITY_SLACK:.3f}")
    taken = [key for key, option in OPTIONS.items() if option.group in groups]
    taken += ["missing"] * bool(kinds)
    taken += TOKEN_OPTIONS * bool(kinds and not path.is_dir())
    typed = typed_values(facts.config, facts.command[0])
    options |= {
        key: typed[key] for key in taken if key in typed and key not in ("benchmark", "sembias")
    }
    required = [part for condition in conditions for part in ("--require", condition)]
    return printable(
        shlex.join(
            ["softdebias", "evaluate", named(str(path)), *required, *short_flags(options, named)]
        )
    )
