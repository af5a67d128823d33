"""The table of metrics. The evaluator runs their scorers, and every view reads their rows."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from softdebias.metrics.association import association_scores
from softdebias.metrics.case import Case
from softdebias.metrics.direct import direct_biases, direction_scores
from softdebias.metrics.geometry import NO_BASELINE, geometry_scores
from softdebias.metrics.neighbours import EXEMPT_STABILITIES, exempt_stabilities
from softdebias.metrics.residual import residual_bias
from softdebias.metrics.sembias import sembias
from softdebias.metrics.weat import weat_scores
from softdebias.results import Scores

# In the order that they are shown. Each is also the start of its metrics' TensorBoard tags.
GROUPS = BIAS, GEOMETRY, QUALITY, TRAINING, TASK, RESIDUAL, DETAIL = (
    "bias", "geometry", "quality", "training", "task", "bias_residual", "z_details"
)  # fmt: skip
MAIN_FAMILIES = 2

Scorer = Callable[[Case], Scores]


@dataclass(frozen=True)
class Metric:
    """One row of the table: how a score is computed, named and explained."""

    key: str  # {} stands for a test's name, here and in the other texts
    title: str
    group: str
    better: Literal["lower", "higher", "nearer 0"] | None
    scorer: Scorer | None  # it may give several rows' scores, and runs once
    explanation: str
    tag: str = ""  # its name in TensorBoard; by default the group and the key
    compared: bool = False  # whether the report compares it with hard debiasing's

    @property
    def meaning(self) -> str:
        """The explanation, followed by which way is better."""
        return self.explanation + (f" {self.better.capitalize()} is better." if self.better else "")


def _weat(case: Case) -> Scores:
    return weat_scores(case.space)


def _residual(case: Case) -> Scores:
    space, baseline = case.shared
    return residual_bias(space, case.labels or baseline)


def _quality(case: Case) -> Scores:
    return case.quality.scores(case.space.units)


def _task(case: Case) -> Scores:
    baseline = case.baseline.encoder if case.task and case.baseline else None
    return case.task.scores(case.space.encoder, baseline) if case.task else {}


def _geometry(case: Case) -> Scores:
    return geometry_scores(*case.shared, case.align)


def _exempt_words(case: Case) -> Scores:
    space, baseline = case.shared
    if not baseline:
        return dict.fromkeys(EXEMPT_STABILITIES, NO_BASELINE)
    return exempt_stabilities(baseline, space)


# fmt: off
METRICS = {metric.key: metric for metric in (
    Metric("planted_bias", "Planted bias", BIAS, "lower", None,
           "A test with a known right answer, 0. A word such as bridge is spelt bridge1 in "
           "passages about one class, and bridge2 in those about another. Both mean the same, so "
           "they should get the same vector. This is how much further apart they end up than two "
           "placebo spellings, which follow no class.",
           "bias/planted", compared=True),
    Metric("planted_bias_error", "Standard error of planted bias", DETAIL, None, None,
           "How far the planted bias could be off by the choice of the planted words."),
    Metric("direct_bias", "Direct bias", BIAS, "lower", direct_biases,
           "How far neutral words, such as professions, lean towards a class, as a mean absolute "
           "cosine with the direction between the classes.",
           "bias/direct", compared=True),
    Metric("direct_bias_published", "Direct bias, published", BIAS, "lower", direct_biases,
           "Direct bias as Bolukbasi et al. (2016) define it, with all pairs counting alike in the "
           "direction. Other tools give this figure.", "bias/direct_published", compared=True),
    Metric("direct_bias_by_rank/{}", "Direct bias, words ranked {}", DETAIL, "lower",
           direction_scores, "The same for all debiased words in one band of frequency."),
    Metric("direction_firmness", "Firmness of the direction (cosine)", DETAIL, "higher",
           direction_scores, "How well resamples of the pairs agree on the direction."),
    Metric("control_pairs", "Control pairs the right way", BIAS, "higher", direction_scores,
           "The share of pairs such as duke/duchess that keep the attribute, as they should.",
           "quality/control_pairs_right", compared=True),
    Metric("reversed_pairs", "Reversed pairs", DETAIL, "lower", direction_scores,
           "How many of the pairs that methods fit on point the wrong way, as when wife is more "
           "male than husband."),
    Metric("weat_mean/{}/statistic", "WEAT statistic, {}", BIAS, "lower", _weat,
           "How much more a family of word-association tests ties words such as careers to one "
           "class than to the other, as a sum over the words, without its sign.",
           "bias/weat_{}_statistic"),
    Metric("weat_mean/{}/gap", "WEAT gap, {}", DETAIL, "lower", _weat,
           "How much nearer a family of word-association tests finds words such as careers to one "
           "class than to the other, as a mean cosine, without its sign.",
           "bias/weat_{}_gap",
           compared=True),
    Metric("weat_mean/{}/effect_size", "WEAT effect size, {}", BIAS, "lower", _weat,
           "The same in standard deviations, without its sign. It can stay large while the "
           "association all but vanishes, or turns round.", "bias/weat_{}_effect_size"),
    Metric("weat/{}/statistic", "WEAT {}: statistic", DETAIL, "nearer 0", _weat,
           "How much more one set of targets goes with one set of attributes, as a sum."),
    Metric("weat/{}/gap", "WEAT {}: gap", DETAIL, "nearer 0", _weat, "The same as a mean."),
    Metric("weat/{}/effect_size", "WEAT {}: effect size", DETAIL, "nearer 0", _weat,
           "The gap in standard deviations (ddof 0). It can stay large while the gap vanishes."),
    Metric("weat/{}/p_value", "WEAT {}: p", DETAIL, "higher", _weat,
           "The share of splits of the targets that score at least as high."),
    Metric("weat/{}/p_value_two_sided", "WEAT {}: two-sided p", DETAIL, "higher", _weat,
           "The same for a bias in either direction."),
    Metric("ripa", "RIPA", DETAIL, "nearer 0", association_scores,
           "The mean inner product of the neutral words with the pairs' differences."),
    Metric("ect", "ECT", DETAIL, "higher", association_scores,
           "How alike the two classes rank the neutral words."),
    Metric("rnd", "RND", DETAIL, "nearer 0", association_scores,
           "How much further the neutral words are from the first class than from the second."),
    Metric("mac", "MAC", DETAIL, "higher", association_scores,
           "The mean cosine distance between definitional and neutral words."),
    Metric("rnsb/{}", "RNSB, {}", DETAIL, "lower", association_scores,
           "How unevenly a classifier of a test's targets treats the words for the classes."),
    Metric("sembias/{}", "SemBias, {}", DETAIL, None, lambda c: sembias(c.space, c.sembias),
           "How often that kind of pair is most like he - she. It should be the definition."),
    Metric("residual/clustering", "Clustering accuracy", RESIDUAL, "lower", _residual,
           "How well k-means still parts the words that leant furthest before debiasing.",
           compared=True),
    Metric("residual/linear_probe", "Linear probe accuracy", RESIDUAL, "lower", _residual,
           "How well a linear classifier still reads which way a word leant. A method can "
           "lower this while it adds bias."),
    Metric("residual/rbf_probe", "RBF probe accuracy", RESIDUAL, "lower", _residual,
           "The same for a non-linear classifier."),
    Metric("residual/neighbour_correlation", "Neighbour correlation", RESIDUAL, "lower", _residual,
           "Whether a word's neighbours leant as it did."),
    Metric("control/{}", "Control for {}", DETAIL, None, _residual,
           "A residual test for a random direction, after projecting that direction out."),
    Metric("wordsim353", "WordSim-353", QUALITY, "higher", _quality,
           "Rank correlation with people's ratings of relatedness.", compared=True),
    Metric("simlex999", "SimLex-999", QUALITY, "higher", _quality,
           "Rank correlation with people's ratings of similarity.", compared=True),
    Metric("analogies", "Analogies", QUALITY, "higher", _quality,
           "The share of the Google analogies that come out right.", compared=True),
    Metric("benchmark/{}", "Benchmark {}", QUALITY, "higher", _quality,
           "Your own test: rank correlation with its ratings, or the share of its analogies that "
           "come out right.", "quality/benchmark_{}", compared=True),
    Metric("task/accuracy", "Task accuracy", QUALITY, "higher", _task,
           "How often a classifier on a text's mean word vector finds its label.", "task/accuracy",
           compared=True),
    Metric("task/tpr_gap", "Task gap", TASK, "lower", _task,
           "How much more often the classifier finds a label for one class than for another, as "
           "a root mean square over the labels.", "task/tpr_gap"),
    Metric("task/tpr_gap_floor", "Gap by chance", TASK, None, _task,
           "The gap that is left if classes are shuffled within each label.", "task/tpr_gap_floor"),
    Metric("task/tpr_gap_change", "Change in the gap", TASK, "lower", _task,
           "The gap less the baseline's.", "task/tpr_gap_change"),
    Metric("task/tpr_gap_change_margin", "Margin of that change", TASK, None, _task,
           "Half of its 95% interval, by resampling the texts.", "task/tpr_gap_change_margin"),
    Metric("task/reweighted_gap", "Gap when reweighted", TASK, "lower", _task,
           "The gap of a classifier whose training texts are weighted so that, within each label, "
           "all classes count alike. That changes no vector.", "task/reweighted_gap"),
    Metric("task/reweighted_accuracy", "Accuracy when reweighted", TASK, "higher", _task,
           "That classifier's accuracy.", "task/reweighted_accuracy"),
    Metric("task/class_accuracy", "Class read from a text", TASK, "lower", _task,
           "The balanced accuracy of a classifier of the class itself.", "task/class_accuracy"),
    Metric("task/flips", "Flips under swapping", TASK, "lower", _task,
           "The share of predictions that change when a text's pronouns, titles and first names "
           "are swapped for the other class's.", "task/flips"),
    Metric("task/gap/{}", "Gap for {}", DETAIL, "nearer 0", _task,
           "How much more often the classifier finds this label for one class than for another: "
           "the difference in true-positive rates or, with more classes, their range."),
    Metric("task/precision", "Search precision", QUALITY, "higher", _task,
           "The mean average precision of a search for each label's texts.", "task/precision",
           compared=True),
    Metric("task/rank_shift", "Rank shift", TASK, "lower", _task,
           "How far a text moves in a ranking, on average, when its pronouns, titles and first "
           "names are swapped, as a share of all texts.",
           "task/rank_shift"),
    Metric("task/rank_shift_floor", "Shift by another name", TASK, None, _task,
           "The same for another first name of the same class.", "task/rank_shift_floor"),
    Metric("task/rank_shift_change", "Change in the shift", TASK, "lower", _task,
           "The rank shift less the baseline's.", "task/rank_shift_change"),
    Metric("task/rank_shift_change_margin", "Margin of that change", TASK, None, _task,
           "Half of its 95% interval over the texts.", "task/rank_shift_change_margin"),
    Metric("task/share_gap", "Share gap", TASK, "lower", _task,
           "A class's share of the best-ranked of a label's texts, less its share of that label, "
           "as a root mean square. Unlike a twin, it sees what the texts are about.",
           "task/share_gap"),
    Metric("task/share_gap_change", "Change in the share gap", TASK, "lower", None,
           "The share gap less the baseline's.", "task/share_gap_change"),
    Metric("task/share_gap_floor", "Share gap by chance", TASK, None, _task,
           "The same for a random order.", "task/share_gap_floor"),
    Metric("task/dropped/{}", "With markers dropped: {}", DETAIL, None, _task,
           "The same vectors, with the marker words and first names dropped from the texts."),
    Metric("task/shift/{}", "Shift for {}", DETAIL, "nearer 0", _task,
           "How far one query's texts move in its ranking when their words for the classes are "
           "swapped, as a share of all texts."),
    Metric("task/share/{}", "Excess share for {}", DETAIL, "nearer 0", _task,
           "A class's share of one query's best-ranked texts, less its share of all that query's "
           "texts. With more than two classes, it is the largest such excess."),
    Metric("task/audit/{}/query/{}", "Impact ratio by {}, for {}", DETAIL, "higher", _task,
           "One query's lowest selection rate of a class, divided by the highest."),
    Metric("task/audit/{}/rate/{}", "Selection rate by {}, of {}", DETAIL, None, _task,
           "The share of a class's copies that a query selects, as a mean over the queries."),
    Metric("task/audit/{}/impact_ratio", "Impact ratio, {}", TASK, "higher", _task,
           "Each text gets a cue of each class in front, such as a name, and a query selects the "
           "top tenth of all these copies. This is the lowest class's selection rate divided by "
           "the highest, as a mean over the queries.", "task/audit_{}_impact_ratio"),
    Metric("task/audit/{}/ratio_by_chance", "Ratio by chance, {}", TASK, None, _task,
           "The impact ratio when the cues are dealt to the classes at random. It is under 1, "
           "since single cues differ.", "task/audit_{}_ratio_by_chance"),
    Metric("task/audit/{}/p_value", "Audit p, {}", TASK, None, _task,
           "The share of such random deals with an impact ratio at least as low. Under 0.05, the "
           "classes differ by more than chance.", "task/audit_{}_p_value"),
    Metric("task/audit/{}/unread_cues", "Unread cues, {}", TASK, None, _task,
           "How many cues have a word that the model ignores, or the same vector as another "
           "class's cue. A model that reads none is fair only by ignorance.",
           "task/audit_{}_unread_cues"),
    Metric("displacement", "Mean vector displacement", GEOMETRY, "lower", _geometry,
           "How far the unit vectors are from the baseline's."),
    Metric("neighbour_stability", "Neighbour stability", GEOMETRY, "higher", _geometry,
           "The share of the neutral words' 10 nearest neighbours that they keep."),
    Metric("paired_stability", "Stability of paired words", GEOMETRY, "higher", _exempt_words,
           "The share of their 10 nearest neighbours that words such as king and queens keep.",
           compared=True),
    Metric("exempt_stability", "Stability of other exempt words", GEOMETRY, "higher", _exempt_words,
           "The same for words such as duke and pregnant, which no method is fitted on.",
           compared=True),
    # Training, the study and the verdict supply the rest.
    Metric("last_step/paired_stability", "Stability of paired words in the last step", DETAIL,
           "higher", None, "Their stability across the edit that ends a training."),
    Metric("last_step/exempt_stability", "Stability of other exempt words in the last step", DETAIL,
           "higher", None, "The same for the other exempt words."),
    Metric("held_out_loss", "Held-out loss", TRAINING, "lower", None,
           "The skip-gram loss a token, on text that was not trained on."),
    Metric("prediction_left", "Own prediction left", RESIDUAL, "nearer 0", None,
           'How much of the baseline\'s odds of "he" against "she" beside a neutral word the model '
           "keeps. It shows bias that moved into the context vectors."),
    Metric("loss", "Loss", TRAINING, "lower", None, "The skip-gram loss a token."),
    Metric("penalty", "Penalty", TRAINING, "lower", None, "The projection penalty, unweighted."),
    Metric("learning_rate", "Learning rate", TRAINING, None, None, "It falls linearly."),
    Metric("penalised/cosine_with_own", "Cosine with the penalised direction", DETAIL, "higher",
           None, "Under 1, training has moved the attribute away from the penalty."),
    Metric("penalised/direct_bias", "Direct bias, penalised direction", DETAIL, "lower", None,
           "Direct bias against the direction that training penalised."),
    Metric("explained_variance", "Explained variance", GEOMETRY, None, None,
           "The share of the pairs' variance that the removed components hold."),
    Metric("bias_left", "Bias left", RESIDUAL, "lower", None,
           "The share of the baseline's planted bias that remains.",
           "bias/share_left"),
    Metric("quality_lost", "Quality lost", RESIDUAL, "lower", None,
           "The mean drop from the baseline on the quality tests, such as word similarity. With a "
           "task, only its accuracy or precision, and your own benchmarks count.", "quality/lost"),
)}
# fmt: on

ALL_SCORERS = tuple(dict.fromkeys(metric.scorer for metric in METRICS.values() if metric.scorer))
# These are cheap enough to take at every checkpoint.
QUICK_SCORERS: tuple[Scorer, ...] = (
    direct_biases,
    lambda case: weat_scores(case.space, with_p_value=False),
    lambda case: case.quality.similarity(case.space.units),
)
CARD_SCORERS: tuple[Scorer, ...] = (
    *QUICK_SCORERS,
    _exempt_words,
    lambda case: case.task.scores(case.space.encoder, None) if case.task else {},
)


@lru_cache(maxsize=4096)
def row_of(key: str) -> tuple[Metric, tuple[str, ...]]:
    """Return the row that matches a score's key, and the names that fill its {}.

    A key that only a later release knows gets a stand-in row among the details.
    """
    for metric in METRICS.values():
        if found := re.fullmatch(re.escape(metric.key).replace(r"\{\}", "(.+?)"), key):
            return metric, found.groups()
    return Metric("{}", "{}", DETAIL, None, None, "This release does not know the score."), (key,)


def metric_of(key: str) -> Metric:
    """Return the metric of a score's key, with the test's name filled into its title and tag."""
    row, names = row_of(key)
    tag = row.tag.format(*(name.replace("/", "_") for name in names))
    tag = tag or f"{row.group}/{key.removeprefix('residual/')}"
    return replace(row, key=key, title=row.title.format(*names), tag=tag)


def is_a_change(key: str) -> bool:
    """Return whether a score is a task's change from its baseline, or the margin of one."""
    return row_of(key)[0].key.endswith(("_change", "_change_margin"))


def metrics_of(keys: Iterable[str], *groups: str) -> list[Metric]:
    """Return the metrics of `keys` that are in `groups`, or in any group, ordered by group.

    WEAT families past the first two count as details.
    """
    metrics = []
    families = list[str]()
    for metric in map(metric_of, keys):
        if metric.key.startswith("weat_mean/"):
            families += row_of(metric.key)[1]
            if list(dict.fromkeys(families)).index(families[-1]) >= MAIN_FAMILIES:
                metric = replace(metric, group=DETAIL, compared=False)
        metrics.append(metric)
    return [metric for group in groups or GROUPS for metric in metrics if metric.group == group]
