"""`debias`: one post-hoc method on finished vectors."""

from pathlib import Path

import numpy as np

from softdebias.attribute.matching import require_words
from softdebias.commands.convert import Output
from softdebias.config import Config
from softdebias.config.loading import config_values, typed_values
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.odd_keys import OddKeyRule
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.experiment.cards.facts import CardFacts
from softdebias.experiment.cards.measuring import card_scores
from softdebias.experiment.cards.paths import as_argument, paths_in, short_flags, short_name
from softdebias.experiment.cards.writing import require_room_for_a_card
from softdebias.experiment.chosen import chosen_tests, chosen_wordset
from softdebias.experiment.sources import described
from softdebias.methods.posthoc.applying import edited, with_the_rows_of
from softdebias.methods.posthoc.table import all_methods, fit_method
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.firmness import direction_firmness, require_direction
from softdebias.metrics.space import Space
from softdebias.metrics.table import CARD_SCORERS
from softdebias.notices import collected_warnings, tell, warn
from softdebias.report.terminal import tell_coverage
from softdebias.results import UNTOUCHED, Scores, Variant
from softdebias.threads import own_threads
from softdebias.variant_names import Step

_FOR_THE_OUTPUT = ("format", "task", "benchmark", "sembias")


def debias(
    source: VectorSource,
    method: str,
    k: int | None,
    config: Config,
    names: bool,
    keep_lengths: bool,
    out: Path | None,
    drop_odd_keys: bool,
) -> Embedding:
    """Apply one post-hoc method to the source's vectors, and return the result.

    With `out`, also write the vectors there, and a card with their scores before and after.
    """
    if method not in all_methods():
        raise InputError("--method", f"{method!r} is not one of {', '.join(all_methods())}.")
    if k is not None and not (isinstance(k, int | np.integer) and k >= 1):
        raise InputError("--k", f"must be a whole number of 1 or more, not {k!r}.")
    if not out and (idle := [key for key in _FOR_THE_OUTPUT if getattr(config, key)]):
        raise InputError(idle[0], "this does nothing without `out`. Add that.")
    with collected_warnings() as warnings, own_threads(config.threads):
        wordset = chosen_wordset(config)
        odd_keys: OddKeyRule = "drop" if drop_odd_keys else "refuse"
        output = Output(out, source, config, odd_keys) if out else None
        if out:
            require_room_for_a_card(out)
        if names and not (all_methods()[method].fit_with_names and wordset.names):
            problem = "this needs a hard method, and a word set with `names`"
            mend = "Leave it out: neutralize and blind use any names."
            raise InputError("--names", f"{problem}. {mend}")
        tests = chosen_tests(config)
        embedding = source.load(odd_keys)
        if output:
            embedding = output.writable(embedding)
        known = embedding.for_scoring(wordset.all_words, source.name, "stay zero")
        words = require_words(wordset, known.vocabulary, source.name)
        tell_coverage(words.coverage)
        evaluator = Evaluator(words, tests)
        space = Space.of(known, words)
        require_direction(source.name, space)
        edit = fit_method(method, known.vectors, words, k, names)
        before = evaluator.evaluate(space, scorers=CARD_SCORERS).scores
        firmness = direction_firmness(space)
        del space  # the edit needs its memory
        result = with_the_rows_of(embedding, edited(known, edit, words, keep_lengths))
        written = output.as_written(result) if output else result
        after = card_scores(written, source.name, words, evaluator, Space(known.vectors, words))
        _warn_of_a_rise(method, before, after)
        if not (keep_lengths or embedding.model):
            tell("The vectors now have about unit length, which reweights any mean of them.")
        tell("Fit again whatever was fitted on the old vectors, such as a classifier or an index.")
        if not output:
            return result
        values = config_values(config, "debias")
        own = {"method": method, "names": names or None, "k": k, "limit": source.limit}
        own["keep_lengths"] = keep_lengths and None
        own["drop_odd_keys"] = drop_odd_keys or None
        flags = short_flags(own | typed_values(values, "debias"))
        origin = described(source, embedding)
        after["direction_firmness"] = firmness  # of the direction that the edit was fitted on
        variant = Variant.of_an_edit((Step(method, names),))
        variant.scores = after
        facts = CardFacts(
            variant,
            ["debias", as_argument(short_name(origin.name)), *flags],
            values | ({"limit": source.limit} if source.limit else {}),
            evaluator.attribute,
            origin,
            UNTOUCHED,
            before,
            warnings=warnings,
            paths=[origin.name, *paths_in(values)],
        )
        output.write_with_card(written, facts)
    return result


def _warn_of_a_rise(method: str, before: Scores, after: Scores) -> None:
    was, now = (scores["direct_bias"].value for scores in (before, after))
    reason = all_methods()[method].if_direct_bias_rises
    if reason and was is not None and (now or 0) > was:
        warn(f"Direct bias rose from {was:.3f} to {now:.3f}. {reason}")
