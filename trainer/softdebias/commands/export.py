"""`export`: any variant of a finished run, as vectors or a model, with its card."""

from dataclasses import replace
from pathlib import Path

import msgspec

from softdebias.attribute.matching import match_words
from softdebias.commands.convert import Output
from softdebias.config import HUB, Config
from softdebias.config.loading import load_config
from softdebias.config.options import TOKEN_OPTIONS, WORD_OPTIONS
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.experiment.cards.check import check_command
from softdebias.experiment.cards.facts import CardFacts, facts_in
from softdebias.experiment.cards.writing import require_room_for_a_card, write_card
from softdebias.experiment.chosen import chosen_wordset
from softdebias.experiment.sources import chosen_source, described, rules_of_a_run
from softdebias.methods.own import require_given
from softdebias.methods.posthoc.applying import edited_by_chain, with_the_rows_of
from softdebias.metrics.direct import DIRECT_BIASES
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.space import Space
from softdebias.metrics.table import CARD_SCORERS
from softdebias.release import VERSION
from softdebias.results import Card, Results, Variant
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, read_json, upgrade_folder
from softdebias.verdict.judging import judge

_WITHOUT_ODD_KEYS = "It was exported with --drop-odd-keys, so it may lack rows of its source."


def export(
    folder: RunFolder,
    name: str | None,
    seed: int | None,
    out: Path,
    config: Config,
    allow_pickle: bool,
    drop_odd_keys: bool,
) -> tuple[Card, str | None]:
    """Write a variant of a finished run to `out`, with its card. The default is the winner.

    Return the card, and its check command with paths that work on this machine.
    """
    if not folder.results.exists():
        mend = "Give the --out folder of a finished sweep or comparison."
        raise InputError(folder.root, f"there is no {folder.results.name} here. {mend}")
    upgrade_folder(folder)
    results = read_json(folder.results, Results)
    variant = _chosen(results, name or _winner(folder, results), seed)
    require_given(results.own_edits_in(variant), ())
    stored = _chosen(results, variant.baseline, variant.seed) if variant.is_posthoc else variant
    source = replace(_source(folder, results, stored), allow_pickle=allow_pickle)
    output = Output(out, replace(source, limit=None), config, "drop" if drop_odd_keys else "refuse")
    require_room_for_a_card(out)
    embedding = output.writable(source.load("drop" if drop_odd_keys else "mend"))
    _require_unchanged(results, stored, source, embedding)

    wordset = read_json(folder.identity, Identity).wordset if results.corpus else results.wordset
    wordset = wordset or chosen_wordset(_options(results, *WORD_OPTIONS))
    known = embedding.for_scoring(wordset.all_words, source.name, "stay zero")
    words = match_words(wordset, known.vocabulary)
    if variant.is_posthoc:
        known, _ = edited_by_chain(known, variant.steps, words, stored.k)
        embedding = with_the_rows_of(embedding, known)
    output.write(embedding)
    facts = _true_of(Space.of(known, words), facts_in(results, variant), results.release)
    if known.model and not output.is_folder:  # a file of words lacks the model's subword tokens
        facts = _without_the_task(facts)
    if drop_odd_keys:  # the card's command is the run's, so it cannot show this
        facts = replace(facts, limits=[*facts.limits, _WITHOUT_ODD_KEYS])
    card = write_card(out, known, facts)
    return card, check_command(out, facts, _as_typed)


def _true_of(space: Space, facts: CardFacts, release: str) -> CardFacts:
    """Return facts that hold for these vectors, with new scores if the run's do not quite fit.

    A comparison scores the words that all of its files share, and this file may have more. Another
    `release` may also have scored, and made its post-hoc edits, differently.
    """
    scores = Evaluator(space.words).evaluate(space, scorers=CARD_SCORERS).scores
    own = {key: score for key, score in scores.items() if score.value is not None}
    if facts.lost_its_direction:  # whatever direction is left is another one
        own = {key: score for key, score in own.items() if key not in DIRECT_BIASES}
    variant = facts.variant
    is_close = all(abs((s.value or 0) - (variant.value(k) or 0)) < 1e-3 for k, s in own.items())
    if release == VERSION and is_close:
        return facts
    kept = {k: s for k, s in variant.scores.items() if k.startswith("task/") or s.by_construction}
    limit = "The scores before were taken on fewer words: those that all compared files share."
    if release != VERSION:
        limit = f"Release {release} made the run, and took the scores before."
        kept = kept if variant.is_posthoc else variant.scores
    rescored = msgspec.structs.replace(variant, scores=kept | own)
    facts = replace(facts, variant=rescored, limits=[*facts.limits, limit])
    return _without_the_task(facts) if release != VERSION and variant.is_posthoc else facts


def _without_the_task(facts: CardFacts) -> CardFacts:
    """Leave out the task's scores, where they are not of the vectors that are written."""
    scores = {k: s for k, s in facts.variant.scores.items() if not k.startswith("task/")}
    config = {key: value for key, value in facts.config.items() if not key.startswith("task")}
    variant = msgspec.structs.replace(facts.variant, scores=scores)
    return replace(facts, variant=variant, config=config)


def _as_typed(name: str) -> str:
    return name.removeprefix(f"{Path.cwd()}/")


def _winner(folder: RunFolder, results: Results) -> str:
    if not (verdict := judge(results)):
        return results.variants[-1].name
    if not verdict.winner:
        names = ", ".join(verdict.standings)
        raise InputError(folder.root, f"this run has no winner. Name a variant: {names}.")
    return verdict.winner


def _chosen(results: Results, name: str, seed: int | None) -> Variant:
    names = list(dict.fromkeys(run.name for run in results.variants))
    if name not in names:
        raise InputError(name, f"this run has no such variant. It has: {', '.join(names)}.")
    runs = {run.seed: run for run in results.variants if run.name == name and run.scores}
    if not runs:
        raise InputError(name, "it diverged or failed. Name another variant.")
    if seed is not None and seed not in runs:
        raise InputError(
            "--seed", f"{name} has only {', '.join(map(str, runs))}. Give one of those."
        )
    return runs[min(runs) if seed is None else seed]


def _source(folder: RunFolder, results: Results, variant: Variant) -> VectorSource:
    if variant.vectors:
        name = str(folder.root / variant.vectors)
    elif not (name := results.source_named(variant.source or "").location or ""):
        mend = "Save them in a file, and compare that."
        raise InputError(variant.name, f"a program handed these vectors over. {mend}")
    if not (name.startswith(HUB) or Path(name).exists()):
        raise InputError(name, f"{variant.name} was scored from this, and it is gone. Restore it.")
    if results.corpus:
        return VectorSource(name, trained_by=rules_of_a_run(results.config))
    return chosen_source(
        name, _options(results, *TOKEN_OPTIONS, "encoding"), results.config.get("limit")
    )


def _options(results: Results, *keys: str) -> Config:
    return load_config(flags={key: results.config[key] for key in keys if key in results.config})


def _require_unchanged(
    results: Results, variant: Variant, source: VectorSource, embedding: Embedding
) -> None:
    scored = results.source_named(variant.source).sha256 if variant.source else None
    if scored and scored != described(source, embedding).sha256:
        raise InputError(source.name, "this has changed since it was scored. Compare it again.")
