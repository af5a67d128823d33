"""Find the best lambda for the penalty alone, and say what happens on either side of it."""

from dataclasses import dataclass

from softdebias.verdict.standings import Ranking
from softdebias.verdict.wording import aim, bias_text, has_bias, listed

# A sweep whose best lambda is at an edge is extended by these factors.
EXTENSION = (3, 10)


@dataclass(frozen=True)
class LambdaChoice:
    """The trainings with the penalty alone that differ only in lambda, and the best of them."""

    variants: dict[float, str]  # their names, by rising lambda
    leader: str  # the best one or, if none is recommended, the least biased
    best: float | None
    tied: list[float]  # the others that are as good
    beyond_the_edge: list[float]  # the lambdas to try next, if the best may lie outside the sweep


def choose_lambda(ranking: Ranking) -> LambdaChoice | None:
    """Choose by the rules that choose the winner. Return None if no lambda could be ranked.

    If other options vary too, the lambdas are those of the setting that did best.
    """
    runs = {name: row.first for name, row in ranking.rows.items() if row.first.is_penalty_alone}
    ranked = [name for name in ranking.biases if name in runs]
    if not ranked:
        return None
    eligible = [name for name in ranked if name in ranking.eligible]
    leader = ranking.winner if ranking.winner in runs else (eligible or ranked)[0]
    assert leader
    lambdas = {n: run.lambda_ or 0 for n, run in runs.items() if run.family == runs[leader].family}
    eligible = [name for name in eligible if name in lambdas]
    best, tied = ranking.best_of(eligible)
    if ranking.winner == leader and best != leader:  # against all variants, fewer are tied
        best, tied = leader, [name for name in ranking.tied if name in lambdas]
    rising = sorted(lambdas, key=lambdas.__getitem__)
    more = []
    if best == rising[-1]:
        more += [lambdas[best] * factor for factor in EXTENSION]
    # If only its cost keeps the next lambda from winning, a weaker penalty is no way forward.
    if best == rising[0] and not set(rising[1:2]) & set(ranked[: ranked.index(best)]):
        more += [lambdas[best] / factor for factor in EXTENSION]
    return LambdaChoice(
        {lambdas[name]: name for name in rising},
        best or leader,
        lambdas[best] if best else None,
        sorted(lambdas[name] for name in tied),
        sorted(float(f"{value:.1g}") for value in more),
    )


def lambda_sentences(ranking: Ranking, choice: LambdaChoice) -> list[str]:
    """Name the best lambda and those tied with it, and say how the next ones do worse."""
    if choice.best is None:
        return [f"No best lambda: {_why_none(ranking, choice)}."]
    family = ranking.rows[choice.leader].first.family
    said = f"Best lambda for the penalty alone{f' (with {family})' if family else ''}: "
    said += f"{choice.best:g}, which {has_bias(ranking, choice.leader)}"
    if not choice.variants.keys() - {choice.best}:
        return [f"{said}. It is the only one tried, so another may be better."]
    tied = listed([f"{value:g}" for value in choice.tied]) if choice.tied else "no other"
    parts = [f"{said} and is tied with {tied}."]
    good = [choice.best, *choice.tied]
    below = [value for value in choice.variants if value < min(good)]
    above = [value for value in choice.variants if value > max(good)]
    between = [value for value in choice.variants if value not in (*below, *good, *above)]
    parts += [_beyond(ranking, choice, value) for value in (*below[-1:], *between, *above[:1])]
    if choice.beyond_the_edge:
        edge = "largest" if choice.best == max(choice.variants) else "smallest"
        parts.append(f"The best is the {edge} tried, so one beyond it may be better.")
    return [" ".join(parts)]


def _why_none(ranking: Ranking, choice: LambdaChoice) -> str:
    gaining = [name for name in ranking.gaining if name in choice.variants.values()]
    if not gaining:
        return f"the penalty alone clearly {aim(ranking)} at no lambda that was tried"
    if any(name in ranking.eligible for name in gaining):
        return "what the penalty costs in quality was not measured"
    return f"{gaining[0]} {aim(ranking)}, but {ranking.standings[gaining[0]].ruled_out}"


def _beyond(ranking: Ranking, choice: LambdaChoice, value: float) -> str:
    """Say why the lambda `value`, which is not tied with the best, is worse."""
    name = choice.variants[value]
    if reason := ranking.standings[name].ruled_out:
        return f"At {value:g}, {reason}."
    if name not in ranking.biases:
        return f"At {value:g}, its bias could not be scored."
    if value < (choice.best or 0):
        return f"At {value:g}, the penalty is too weak ({bias_text(ranking, name)})."
    # This is the trap for a user who watches direct bias, the very score that the penalty lowers.
    direct, at_best = (ranking.rows[one].mean("direct_bias") for one in (name, choice.leader))
    is_falling = direct is not None and at_best is not None and direct < at_best
    trap = ", although direct bias keeps falling" if is_falling else ""
    return f"At {value:g}, the bias rises again ({bias_text(ranking, name)}){trap}."
