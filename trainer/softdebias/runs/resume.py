"""Holding a resumed run against what it was started with."""

import hashlib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from softdebias.config import Config
from softdebias.config.loading import config_values, load_config
from softdebias.config.options import OF_THE_BASELINE, OPTIONS
from softdebias.config.upgrading import version_1_values
from softdebias.errors import InputError
from softdebias.notices import warn
from softdebias.runs.plans import Plan, added_plans, thorough_plans, varied_plans
from softdebias.store.folder import RunFolder
from softdebias.store.records import Identity, not_as_written, read_json
from softdebias.wordsets.wordset import UNNAMED, WordSet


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
    baselines = finished([plan.baseline() for plan in varied_plans(earlier)])
    thorough = finished(thorough_plans(earlier))
    added = [one for one in earlier.also if finished(added_plans(earlier, one))]
    others = thorough + [done for one in added for done in finished(added_plans(earlier, one))]

    def kept_by(key: str) -> list[Config]:
        return done + baselines if key in OF_THE_BASELINE else done

    return replace(
        config,
        also=(*added, *(one for one in config.also if one not in added)),
        pca_ks=tuple(
            sorted({*config.pca_ks, *(earlier.pca_ks if folder.results.exists() else ())})
        ),
        posthoc=tuple(dict.fromkeys(earlier.posthoc + config.posthoc)),
        lambdas=tuple(sorted({*config.lambdas, *(variant.lambda_ for variant in done)})),
        seeds=max([config.seeds, *(one.seed - earlier.seed + 1 for one in done + others)]),
        add_thorough=config.add_thorough or bool(thorough),
        vary={
            key: tuple(sorted({*values, *(getattr(one, key) for one in kept_by(key))}))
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
    lists = replace(now.wordset, **UNNAMED)
    if before.wordset:
        return replace(before.wordset, name=lists.name, **UNNAMED) == lists
    # Version 1 kept only a hash, and had no markers.
    path = before.config.get("words")
    for name in (lists.name, Path(path or "").stem):
        as_then = msgspec.json.encode(replace(lists, name=name, markers=()))
        if hashlib.sha256(as_then).hexdigest() == before.fingerprints.get("word set"):
            return True
    if is_built_in := not (path or now.config.keys() & {"words", "neutral", "pairs"}):
        warn("The built-in word set has changed since this run started. It goes on with today's.")
    return is_built_in
