"""Say what would settle the questions that a run leaves open: more seeds, or more text."""

from softdebias.results import Contest
from softdebias.verdict.samples import Sample
from softdebias.verdict.standings import Ranking


def open_differences(ranking: Ranking, contests: dict[str, Contest]) -> list[Sample]:
    """Return the differences that the verdict rests on and that are not clear."""
    pairs = [(one.soft, one.hard) for one in contests.values() if one.answer == "tied"]
    if not ranking.gaining:
        pairs += [(name, ranking.rows[name].first.baseline) for name in ranking.eligible[:1]]
    return [ranking.biases[name] - ranking.biases[other] for name, other in pairs]


def do_seeds_help(ranking: Ranking, differences: list[Sample]) -> bool:
    """Return whether training more seeds might make any of the differences clear."""
    is_trained = any(row.first.is_trained for row in ranking.rows.values())
    return is_trained and any(one.might_be_clear_with_more_seeds() for one in differences)


def what_would_help(ranking: Ranking, differences: list[Sample]) -> list[str]:
    """Return a sentence on how to settle the differences, or none if there are none."""
    if not differences:
        return []
    subject = "a tie with hard debiasing" if ranking.gaining else "this"
    text = "more texts in the task" if ranking.is_by_task else "more text"
    if do_seeds_help(ranking, differences):
        return [f"More seeds may settle {subject}, and so may {text}."]
    return [f"More seeds are unlikely to settle {subject}, but {text} may."]
