"""Holding a resumed run against what it was started with."""

import hashlib
from pathlib import Path

import msgspec

from softdebias.config import Config
from softdebias.config.loading import config_values, load_config, version_1_values
from softdebias.config.options import OPTIONS
from softdebias.errors import InputError
from softdebias.notices import warn
from softdebias.runs.plans import Plan, thorough_plans, varied_plans
from softdebias.store.folder import RunFolder
from softdebias.store.records import Identity, not_as_written, read_json
from softdebias.wordsets.wordset import WordSet


def stored_config(folder: RunFolder) -> Config:
    identity = read_json(folder.identity, Identity)
    try:
        is_old = identity.format_version == 1
        values = version_1_values(identity.config) if is_old else identity.config
        return load_config(
            flags={"vary": values.get("vary", {})}, base=msgspec.convert(values, Config)
        )
    except (msgspec.ValidationError, KeyError, TypeError, InputError) as error:
        raise not_as_written(folder.identity, str(error)) from None


def stored_wordset(folder: RunFolder, is_named: bool) -> WordSet | None:
    """The run's own copy, unless the resume names lists anew."""
    return None if is_named else read_json(folder.identity, Identity).wordset


def widened(config: Config, earlier: Config, folder: RunFolder) -> Config:
    """A resumed sweep keeps every variant that it has finished."""

    def finished(plans: list[Plan]) -> list[Config]:
        return [p.config for p in plans if folder.history(p.name, p.seed).exists()]

    done = finished([plan for plan in varied_plans(earlier) if not plan.is_baseline])
    thorough = finished(thorough_plans(earlier))
    return msgspec.structs.replace(
        config,
        lambdas=tuple(sorted({*config.lambdas, *(variant.lambda_ for variant in done)})),
        seeds=max([config.seeds, *(one.seed - earlier.seed + 1 for one in done + thorough)]),
        add_thorough=config.add_thorough or bool(thorough),
        vary={
            key: tuple(sorted({*values, *(getattr(variant, key) for variant in done)}))
            for key, values in (earlier.vary | config.vary).items()
        },
    )


def require_same_run(folder: RunFolder, now: Identity) -> None:
    before = read_json(folder.identity, Identity)
    if before.command != now.command:
        differences = [f"it was started by `{before.command}`, not `{now.command}`"]
    else:
        old = config_values(stored_config(folder), now.command)
        differences = [
            f"{key} was {old.get(key)!r} and is now {now.config.get(key)!r}"
            for key, option in OPTIONS.items()
            if not (option.may_change or option.is_path) and old.get(key) != now.config.get(key)
        ]
    if not _same_words(before, now):
        differences.append("the word set has other content")
    differences += [
        f"the {name} has other content"
        for name in before.fingerprints | now.fingerprints
        if name != "word set" and before.fingerprints.get(name) != now.fingerprints.get(name)
    ]
    if before.processes != now.processes:
        differences.append(f"it ran on {before.processes} processes, not {now.processes}")
    if differences:
        raise InputError(
            folder.root,
            f"cannot resume this run: {'; '.join(differences)}. Use what it was started with, or "
            "give --out a new folder.",
        )


def _same_words(before: Identity, now: Identity) -> bool:
    """A word set's name may come from its file's, so that does not count."""
    assert now.wordset
    if before.wordset:
        return msgspec.structs.replace(now.wordset, name=before.wordset.name) == before.wordset
    # Version 1 kept only a hash, and had no markers.
    path = before.config.get("words")
    for name in (now.wordset.name, Path(path or "").stem):
        as_then = msgspec.json.encode(msgspec.structs.replace(now.wordset, name=name, markers=()))
        if hashlib.sha256(as_then).hexdigest() == before.fingerprints.get("word set"):
            return True
    if is_built_in := not (path or now.config.keys() & {"words", "neutral", "pairs"}):
        warn("The built-in word set has changed since this run started. It goes on with today's.")
    return is_built_in
