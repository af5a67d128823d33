"""Build commands for the reader to paste: what to do next, and how to repeat a run."""

import math
import shlex
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from softdebias.config import SCORES, THOROUGH, WORD_SETS
from softdebias.config.loading import typed_values
from softdebias.config.options import LEVERS_OFF, OPTIONS, flags_of, options_of
from softdebias.results import Advice, Results, Study, Variant, Verdict
from softdebias.verdict.variant_runs import rows_by_name

ADVISED_SEEDS = 3
_NO_FILES = {"-", "sentences"}


def advice(
    results: Results,
    verdict: Verdict,
    too_costly: str | None,
    more_lambdas: Sequence[float],
    seeds_help: bool | None,
) -> list[Advice]:
    """Return the commands to suggest after the verdict, the most useful first.

    `too_costly` names a variant that only the quality budget keeps from winning. `seeds_help` says
    whether more seeds might settle what is open, and is None if nothing is.
    """
    rows = rows_by_name(results.variants)
    found = []
    if verdict.winner:
        found += _to_get(rows[verdict.winner].first, results)
    elif too_costly:
        budget = min(1.0, math.ceil(100 * (verdict.standings[too_costly].quality_lost or 0)) / 100)
        judge = _command("report", results.folder, "--quality-budget", f"{budget:g}")
        found.append(Advice("To allow a larger loss", judge, is_leading=True))
    # A command can neither read a program's sentences again, nor call its functions.
    needs_a_program = results.config.get("edits") or results.config.get("penalties")
    if results.command != "sweep" or needs_a_program or not _NO_FILES.isdisjoint(results.inputs):
        return found
    resume = partial(_command, "sweep", *results.inputs, "--out", results.folder, "--resume")
    if more_lambdas:
        lambdas = ",".join(f"{value:g}" for value in more_lambdas)
        found.append(Advice("To extend the sweep", resume("--lambdas", lambdas), is_leading=True))
    if not any("conditional" in variant.options for variant in results.variants):
        found.append(Advice("To add the strongest training method", resume("--add-thorough")))
    seeds = results.config["seeds"]
    if seeds_help:
        more = max(ADVISED_SEEDS, 2 * seeds)
        found.append(Advice("To add seeds", resume("--seeds", more), is_leading=True))
    elif seeds_help is None and verdict.winner and seeds < ADVISED_SEEDS:
        found.append(Advice("For firmer intervals", resume("--seeds", ADVISED_SEEDS)))
    return found


def repeat_command(record: Results | Study) -> str:
    """Return the shell command that repeats a run or a study in a new folder."""
    if isinstance(record, Study):
        values = dict(record.config)
        if values["words"] not in WORD_SETS and not PurePath(values["words"]).is_absolute():
            del values["words"]
        sources = (embedding.source for embedding in record.embeddings)
        return _command("analyze", *sources, "--out", "study-again", *flags_of(values))
    out = "again" if record.folder == "." else f"{record.folder}-again"
    flags = flags_of(options_to_repeat(record))
    return _command(record.command, *inputs_of(record), "--out", out, *flags)


def inputs_of(results: Results, named: Callable[[str], str] = str) -> list[str]:
    """Return the positional arguments of the run's command, with `named` applied to each path."""
    if results.command != "compare":
        return list(map(named, results.inputs))
    given = (run for run in results.variants if not run.is_baseline)
    variants = [f"{run.name}={named(run.source)}" for run in given if run.source]
    return [",".join(map(named, results.inputs)), *variants]


def options_to_repeat(results: Results) -> dict[str, Any]:
    """Return the options that a user must give the same command to get the run's config."""
    others = OPTIONS.keys() - options_of(results.command)
    values = typed_values(results.config, results.command)
    return {key: value for key, value in values.items() if key not in others}


def vectors_path(variant: Variant, results: Results) -> str:
    """Return the path of the variant's vectors, or "" for a post-hoc one, which is not stored."""
    return (
        str(PurePath(results.folder, variant.vectors)) if variant.vectors else variant.source or ""
    )


def _to_train(winner: Variant, results: Results) -> Advice:
    values = {key: value for key, value in results.config.items() if key in options_of("train")}
    levers = {key: type(off)(winner.options.get(key, off)) for key, off in LEVERS_OFF.items()}
    is_thorough = all(levers[key] == on for key, on in THOROUGH.items())
    values |= levers | winner.settings | {"lambda": winner.lambda_}
    values["preset"] = "thorough" if is_thorough else "plain"
    typed = typed_values(values, "train")
    if typed.keys() & {"lambda", "preset", "class_field", *LEVERS_OFF} == {"preset"}:
        del typed["preset"]  # it is the default
    for key in ("device", "threads", *(key for key, one in OPTIONS.items() if one.group == SCORES)):
        typed.pop(key, None)
    if typed.get("k") == results.classes - 1:
        del typed["k"]
    return Advice(
        "To train the best variant by itself", _command("train", *results.inputs, *flags_of(typed))
    )


def _to_get(winner: Variant, results: Results) -> list[Advice]:
    stored = rows_by_name(results.variants)[winner.baseline].first if winner.is_posthoc else winner
    if stored.source and not results.source_named(stored.source).location:
        return []  # the vectors were passed in memory, so no command can read them again
    # A model is exported as a folder, since a file of vectors would lose its tokenizer.
    out = PurePath(results.folder, winner.name + ("-model" if stored.is_model else ".bin"))
    flags = flags_of({"allow_pickle": results.config.get("allow_pickle")})
    export = _command("export", results.folder, winner.name, "--out", out, *flags)
    if own := results.own_edits_in(winner):
        edits = ", ".join(f"{name!r}: ..." for name in own)
        export = f"softdebias.export({results.folder!r}, {str(out)!r}, edits={{{edits}}})"
    to_train = [_to_train(winner, results)] if winner.vectors and not winner.penalty else []
    purpose = "To write the best variant's vectors, with their card"
    return [Advice(purpose, export, is_leading=True), *to_train]


def _command(*parts: object) -> str:
    arguments: Iterable[str] = map(str, ("softdebias", *parts))
    return shlex.join(arguments)
