"""Making a finished run's facts true of the vectors that `export` writes."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from softdebias.attribute.matching import MatchedWords
from softdebias.config.loading import load_config
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.experiment.cards.check import TASK_KEYS, without_direct_biases
from softdebias.experiment.cards.facts import CardFacts
from softdebias.experiment.cards.measuring import card_scores
from softdebias.experiment.chosen import chosen_tests
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.table import is_a_change
from softdebias.metrics.user_tests import UserTests
from softdebias.release import VERSION
from softdebias.results import Scores

_SAME = 1e-3
_SAME_ON_A_TASK = 1e-4  # a rank shift is shown with four decimals


def true_of(
    embedding: Embedding,
    name: str,
    words: MatchedWords,
    facts: CardFacts,
    release: str,
    doubt: str | None,
    before: VectorSource | None,
) -> CardFacts:
    """Return facts that hold for this embedding, with new scores where the run's do not fit.

    The task is scored again whenever its files can be read, since they too may have changed.

    Args:
        release: the one that made the run, which may have scored differently.
        doubt: why the run's task scores may not be this embedding's, if there is a reason.
        before: the vectors from before, if they can be scored again.
    """
    tests = _tests(facts)
    evaluator = Evaluator(words, tests)
    now = card_scores(embedding, name, words, evaluator)
    now = {key: score for key, score in now.items() if not is_a_change(key)}
    own = {key: score for key, score in now.items() if score.value is not None}
    if facts.lost_its_direction:  # whatever direction is left is another one
        own = without_direct_biases(own)
    task, of_words = _parted(facts.variant.scores)
    new_task = _parted(now)[0]
    new_words = _parted(own)[1]
    words_fit = release == VERSION and _agree(new_words, of_words, _SAME)
    task_fits = not tests or _agree(new_task, task, _SAME_ON_A_TASK)
    limits = []
    if not words_fit:
        is_as_stored = not (facts.variant.is_posthoc or doubt)
        kept = {k: s for k, s in of_words.items() if s.by_construction or is_as_stored}
        of_words = kept | new_words
    if tests:
        task = task | new_task if task_fits else new_task
    elif "task" in facts.config and doubt:
        task = {}
        config = {key: value for key, value in facts.config.items() if key not in TASK_KEYS}
        facts = replace(facts, config=config, lacks_its_task=True)
        limits.append(
            f"The run's task and audit scores are left out: {doubt}, and the task's files could "
            "not be read to score them again."
        )
    if release != VERSION:
        limits.append(f"Release {release} made the run.")
    earlier = facts.before
    if before and not (words_fit and task_fits and earlier):
        loaded = before.load_for_scoring(words.wordset.all_words)
        earlier = earlier | card_scores(loaded, before.name, words, evaluator)
    elif earlier:
        if not words_fit:
            limits.append("The scores before are the run's, which may have taken other words.")
        if not task_fits:
            earlier = _parted(earlier)[1]
            limits.append("The task's scores differ from the run's, so those before are left out.")
    variant = msgspec.structs.replace(facts.variant, scores=task | of_words)
    return replace(facts, variant=variant, before=earlier, limits=[*facts.limits, *limits])


def _tests(facts: CardFacts) -> UserTests | None:
    """Read the run's task and audits, if it had any and their files are still usable."""
    if "task" in facts.config:
        keys = (key for key in (*TASK_KEYS, "encoding", "header") if key in facts.config)
        with suppress(InputError, OSError):
            return chosen_tests(load_config(flags={key: facts.config[key] for key in keys}))
    return None


def _parted(scores: Scores) -> tuple[Scores, Scores]:
    """Return the task's scores, and the others."""
    task = {key: score for key, score in scores.items() if key.startswith("task/")}
    return task, {key: score for key, score in scores.items() if key not in task}


def _agree(new: Scores, old: Scores, margin: float) -> bool:
    return all(
        key in old and abs((score.value or 0) - (old[key].value or 0)) < margin
        for key, score in new.items()
    )
