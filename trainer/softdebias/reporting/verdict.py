"""Which variant to pick, and whether it beats hard debiasing, computed from the scores."""

import math
from dataclasses import dataclass
from statistics import fmean

from softdebias.evaluation.metrics import QUALITY, metric_of
from softdebias.reporting.summary import Seeds, rows_of, scored_metrics
from softdebias.results import BASELINE, HARD, Results, Variant

# A baseline with less bias than this gives no usable ratio.
MIN_BASELINE_BIAS = 0.005
CLEAR_ERRORS = 4
# With one seed there is no interval, so only a difference this large is mentioned.
ONE_SEED_THRESHOLD = 0.01
CONTROL_PAIRS_TOLERANCE = 0.05
CONTROL_PAIRS_ERASED = 0.5


@dataclass(frozen=True)
class Standing:
    row: Seeds
    bias_left: float
    quality_lost: float
    control_pairs_lost: float

    @property
    def values(self) -> dict[str, float]:
        return {"bias_left": self.bias_left, "quality_lost": self.quality_lost}

    def beats(self, other: "Standing") -> bool:
        ours, theirs = (self.bias_left, self.quality_lost), (other.bias_left, other.quality_lost)
        return ours != theirs and ours[0] <= theirs[0] and ours[1] <= theirs[1]


def deciding_scores(results: Results) -> dict[str, float]:
    """The scores that bias left is made of, each with its unbiased value. No method forces one."""
    baseline = Seeds(BASELINE, [run for run in results.variants if run.name == BASELINE])
    planted, error = baseline.mean("planted_bias"), baseline.mean("planted_bias_error")
    if planted is not None and error is not None and planted > CLEAR_ERRORS * error:
        return {"planted_bias": 0.0}
    paired = {f"weat_mean/{family}/gap" for family in results.paired_families}
    floors = {
        metric.key: 1 / results.classes if metric.unbiased == "chance" else metric.unbiased
        for metric in scored_metrics(results.variants)
        if metric.unbiased is not None and metric.key not in paired
    }
    return {k: f for k, f in floors.items() if (baseline.mean(k) or 0) - f >= MIN_BASELINE_BIAS}


def standings(results: Results) -> dict[str, Standing]:
    """Bias and quality as one number each, relative to the baseline."""
    rows = rows_of(results.variants)
    baseline = next((row for row in rows if row.name == BASELINE), None)
    if baseline is None:
        return {}
    unbiased = deciding_scores(results)
    quality = scored_metrics(results.variants, QUALITY)
    found = {}
    for row in rows:
        shares = [
            max(0.0, after - floor) / (before - floor)
            for key, floor in unbiased.items()
            if (before := baseline.mean(key)) is not None and (after := row.mean(key)) is not None
        ]
        changes = (row.difference_from(baseline, metric.key) for metric in quality)
        drops = [-change.mean for change in changes if change]
        if shares and all(run.scores for run in row.runs):  # one that ever diverged is no choice
            turned = row.difference_from(baseline, "control_pairs")
            found[row.name] = Standing(
                row, fmean(shares), max([0.0, *drops]), -turned.mean if turned else 0.0
            )
    return found


def unbeaten(ranked: dict[str, Standing]) -> set[str]:
    """The variants that no other beats on both bias and quality."""
    return {name for name, one in ranked.items() if not any(s.beats(one) for s in ranked.values())}


def candidates(results: Results) -> list[Standing]:
    """The variants within the quality budget, the least biased first.

    One that takes the attribute even from the control pairs, as PCA removal does, is none.
    """
    budget = results.config.get("quality_budget", math.inf)
    within = [
        standing
        for standing in standings(results).values()
        if standing.quality_lost <= budget and standing.control_pairs_lost < CONTROL_PAIRS_ERASED
    ]
    return sorted(within, key=lambda standing: standing.bias_left)


def featured_variants(results: Results) -> list[Variant]:
    """The first seed's baseline, best soft variant and hard debiasing, as far as they exist."""
    runs = {row.name: row.first for row in rows_of(results.variants) if row.first.scores}
    best_first = [standing.row.name for standing in candidates(results)] + list(runs)
    soft = [name for name in best_first if name in runs and runs[name].is_soft_debiased]
    return [runs[name] for name in (BASELINE, *soft[:1], HARD) if name in runs]


def verdict(results: Results) -> list[str]:
    ranked, affordable = standings(results), candidates(results)
    if not any(variant.name == HARD for variant in results.variants):
        return []
    if HARD not in ranked:
        return ["No winner: the baseline shows no bias on any score that the methods do not force."]
    best, budget = affordable[0], results.config["quality_budget"]
    sentences = [f"Least biased within a quality budget of {budget:g}: {_describe(best)}."]
    deciding = ", ".join(metric_of(key).title for key in deciding_scores(results))
    sentences.append(f"Bias is judged by: {deciding}.")
    if all(best.row.mean(test.key) is None for test in scored_metrics(results.variants, QUALITY)):
        sentences.append("No quality test is defined on this vocabulary, so the budget is idle.")
    trained = [standing for standing in affordable if standing.row.first.is_soft_debiased]
    if not trained:
        return [*sentences, "No soft-debiased variant stays within the budget."]
    if trained[0] is not best:
        sentences.append(f"Among the soft variants: {_describe(trained[0])}.")
    sentences += _against_hard(trained[0].row, ranked[HARD].row)
    if trained[0] is not best and not any(variant.options for variant in results.variants):
        sentences.append("To also cut the bias that the penalty leaves, try --preset thorough.")
    return sentences


def _describe(standing: Standing) -> str:
    text = (
        f"{standing.row.name}, which leaves {standing.bias_left:.0%} of the baseline's bias and "
        f"loses at most {standing.quality_lost:.3f} on a quality test"
    )
    if (planted := standing.row.estimate("planted_bias")) and planted.shared_evidence:
        text += ", given the labels that the bias was planted by"
    if standing.control_pairs_lost > CONTROL_PAIRS_TOLERANCE:
        text += f", but turns {standing.control_pairs_lost:.0%} of the control pairs the wrong way"
    return text


def _against_hard(soft: Seeds, hard: Seeds) -> list[str]:
    outcomes: dict[str, list[str]] = {"Better": [], "Worse": [], "No clear difference": []}
    one_seed = len(soft.runs) == 1
    for metric in scored_metrics(soft.runs):
        difference = soft.difference_from(hard, metric.key)
        if difference is None or not metric.compared:
            continue
        if abs(difference.mean) >= ONE_SEED_THRESHOLD if one_seed else difference.is_clear_of_zero:
            outcome = "Better" if (difference.mean < 0) == (metric.better == "lower") else "Worse"
            size = f"{difference.mean:+.3f}"
            if soft.is_forced(metric.key) or hard.is_forced(metric.key):
                size += ", by construction"
            outcomes[outcome].append(f"{metric.title} ({size})")
        else:
            outcomes["No clear difference"].append(metric.title)
    caveat = (
        f"one seed, so differences under {ONE_SEED_THRESHOLD} count as unclear and none is "
        "certain; add --seeds 3"
        if one_seed
        else f"paired over {len(soft.runs)} seeds, 95% intervals"
    )
    return [f"{soft.name} against hard debiasing ({caveat})."] + [
        f"{outcome}: {'; '.join(titles)}." for outcome, titles in outcomes.items() if titles
    ]
