"""Sweeps with a known right answer, and with noise as large as in real ones.

`python tests/simulated.py` prints how often the verdict is wrong on them.
"""

import numpy as np

from softdebias.metrics.jackknife import jackknifed
from softdebias.results import AttributeNames, Results, Score, Variant
from softdebias.verdict.standings import Ranking

# For each score: its value, its items, and the standard error of a variant's change by those.
TESTS = {
    "planted_bias": (0.09, 800, 0.002),
    "wordsim353": (0.65, 350, 0.012),
    "simlex999": (0.31, 1000, 0.006),
    "analogies": (0.40, 500, 0.003),
}
TASK = {"task/tpr_gap": (0.15, 1000, 0.01), "task/accuracy": (0.68, 1000, 0.002)}


def simulated(random, seeds, changes, has_task=False):
    """`changes` has, for each variant, the true change of some scores."""
    names = ["lambda-0", *changes]
    variants = [
        Variant(name=name, method="soft", seed=seed, scores={"planted_bias_error": Score(0.003)})
        for seed in range(seeds)
        for name in names
    ]
    for key, (value, count, error) in (TESTS | TASK if has_task else TESTS).items():
        spread = error * count**0.5 / 2
        # An item has a level, a response to each method, and noise. A seed moves all items at once.
        levels = random.normal(value, spread, count)
        responses = {name: random.normal(0, spread, count) for name in names}
        for variant in variants:
            true = changes.get(variant.name, {}).get(key, 0)
            noise = random.normal(0, spread, count) + random.normal(0, error / 2)
            items = levels + responses[variant.name] + noise + true
            variant.scores[key] = jackknifed(lambda kept, x=items: x[kept].mean(), np.arange(count))
    record = {"versions": {}, "config": {}, "inputs": [], "corpus": None, "coverage": {}}
    record["attribute"] = AttributeNames("gender", ("male", "female"))
    return Results(command="sweep", classes=2, variants=variants, **record)


def error_rates(seeds, has_task, trials, budget=0.01):
    """Shares of: a winner where nothing differs, a free variant ruled out, a true winner missed."""
    random = np.random.default_rng(0)
    alike = {f"lambda-{n}": {} for n in range(1, 7)}
    gain = {"task/tpr_gap": -0.08} if has_task else {"planted_bias": -0.03}
    wrong = np.zeros(3)
    for _ in range(trials):
        null = Ranking(simulated(random, seeds, alike, has_task), budget)
        real = Ranking(simulated(random, seeds, alike | {"lambda-3": gain}, has_task), budget)
        ruled_out = np.mean([bool(null.standings[name].ruled_out) for name in alike])
        wrong += null.winner is not None, ruled_out, real.winner != "lambda-3"
    return wrong / trials


if __name__ == "__main__":
    for has_task in (False, True):
        for seeds in (1, 3):
            print(f"task {has_task}, {seeds} seeds:", error_rates(seeds, has_task, 1000))
