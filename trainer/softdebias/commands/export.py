"""`export`: any variant of a finished run, as vectors or a model, with its card."""

from dataclasses import replace
from pathlib import Path

from softdebias.attribute.matching import match_words
from softdebias.commands.convert import Output
from softdebias.config import HUB, Config
from softdebias.config.loading import load_config
from softdebias.config.options import TOKEN_OPTIONS, WORD_OPTIONS
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.experiment.cards.check import joined_command
from softdebias.experiment.cards.facts import before_in, facts_in
from softdebias.experiment.cards.rescoring import true_of
from softdebias.experiment.cards.writing import require_room_for_a_card
from softdebias.experiment.chosen import chosen_wordset
from softdebias.experiment.sources import chosen_source, described, has_weights, rules_of_a_run
from softdebias.methods.own import require_given
from softdebias.methods.posthoc.applying import edited_by_chain, with_the_rows_of
from softdebias.notices import collected_warnings
from softdebias.release import VERSION
from softdebias.results import UNTOUCHED, Card, Results, Variant
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, read_json, upgrade_folder
from softdebias.threads import own_threads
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
    with collected_warnings() as warnings, own_threads(config.threads):
        embedding = output.writable(source.load("drop" if drop_odd_keys else "mend"))
        _require_unchanged(results, stored, source, embedding)
        wordset = read_json(folder.identity, Identity).wordset if results.corpus else None
        wordset = wordset or results.wordset or chosen_wordset(_options(results, *WORD_OPTIONS))
        known = embedding.for_scoring(wordset.all_words, source.name, "stay zero")
        words = match_words(wordset, known.vocabulary)
        if variant.is_posthoc:
            known, _ = edited_by_chain(known, variant.steps, words, stored.k)
            embedding = with_the_rows_of(embedding, known)
        written = output.as_written(embedding)
        doubt = _doubt(results, variant, bool(embedding.model) != output.is_folder, drop_odd_keys)
        facts = facts_in(results, variant)
        before = _before(folder, results, variant, allow_pickle)
        if (
            before
            and "init" in results.config
            and not (facts.before_name or "").startswith(UNTOUCHED)
        ):
            facts = replace(facts, before_name=UNTOUCHED, before={})  # the run did not score them
        facts = true_of(written, source.name, words, facts, results.release, doubt, before)
        if drop_odd_keys:  # the card's command is the run's, so it cannot show this
            facts = replace(facts, limits=[*facts.limits, _WITHOUT_ODD_KEYS])
        facts = replace(
            facts, warnings=[*facts.warnings, *warnings], paths=[*facts.paths, source.name]
        )
        card, checks = output.write_with_card(written, facts)
    return card, joined_command(checks, out, _as_typed)


def _doubt(
    results: Results, variant: Variant, changes_kind: bool, drop_odd_keys: bool
) -> str | None:
    """Say why the run's task scores may not be those of what is written, if there is a reason."""
    if results.own_edits_in(variant):
        return "the user's own function was run again"
    if variant.is_posthoc and results.release != VERSION:
        return "another release made the edit again"
    if changes_kind:
        return "the written vectors have another tokenizer"
    return "keys were dropped" if drop_odd_keys else None


def _before(
    folder: RunFolder, results: Results, variant: Variant, allow_pickle: bool
) -> VectorSource | None:
    """Return the vectors that the card sets the variant against, if they are there unchanged."""
    before = before_in(results, variant)
    if name := results.config.get("init") or (before and before.source):
        origin = next((one for one in results.sources if one.name == name), None)
        if not (origin and origin.location and has_weights(origin.location, origin.sha256)):
            return None
        location = origin.location
    elif before and before.vectors and (folder.root / before.vectors).exists():
        location = str(folder.root / before.vectors)
    else:
        return None
    return replace(_as_in_the_run(location, results), allow_pickle=allow_pickle)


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
    locations = {one.name: one.location for one in results.sources}
    if variant.vectors:
        name = str(folder.root / variant.vectors)
    elif not (name := locations.get(variant.source or "") or ""):
        problem = (
            "a program handed these vectors or this encoder over, so there is no file to export"
        )
        mend = "Save static vectors in a file or a model folder, and compare that."
        raise InputError(variant.name, f"{problem}. {mend}")
    if not (name.startswith(HUB) or Path(name).exists()):
        raise InputError(name, f"{variant.name} was scored from this, and it is gone. Restore it.")
    return _as_in_the_run(name, results)


def _as_in_the_run(name: str, results: Results) -> VectorSource:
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
