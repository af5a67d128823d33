"""Resuming a run, and checking its options and inputs against those it was started with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from softdebias.attribute.wordset import UNNAMED, WordSet
from softdebias.config import WORD_SETS, Config
from softdebias.config.loading import config_values, given_options, load_config
from softdebias.config.options import OPTIONS, WORD_OPTIONS
from softdebias.errors import InputError
from softdebias.experiment.chosen import chosen_wordset
from softdebias.experiment.setup import Choices
from softdebias.experiment.widening import widened, without_diverged
from softdebias.notices import warn
from softdebias.release import VERSION
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, not_as_written, read_json, upgrade_folder

_TESTS = ("benchmark", "sembias", "task", "audit")


def stored_config(folder: RunFolder) -> Config:
    """Return the options that are stored in the folder's run.json."""
    identity = read_json(folder.identity, Identity)
    try:
        values = identity.config
        return load_config(
            flags={"vary": values.get("vary", {})}, base=msgspec.convert(values, Config)
        )
    except (msgspec.ValidationError, KeyError, TypeError, InputError) as error:
        raise not_as_written(folder.identity, str(error)) from None


def require_options(folder: RunFolder, file: Path | None, options: Mapping[str, object]) -> None:
    """Handle --resume where there is no run: warn if options were given, and else refuse.

    A job script may always pass --resume, but a bare --resume must not start with the defaults.
    """
    if not file and options.keys() <= {"threads", "device"}:
        mend = "Check --out. To start one, leave out --resume."
        raise InputError(folder.root, f"there is no run to resume here. {mend}")
    warn(f"{folder.root} has no run to resume, so a new one starts.")


def resumed(folder: RunFolder, file: Path | None, options: Mapping[str, object]) -> Choices:
    """Return the choices of a resumed run: its stored options, with those given now on top."""
    upgrade_folder(folder)
    earlier, options = _without_tests(stored_config(folder), options)
    earlier = without_diverged(earlier, folder)
    config = widened(load_config(file, options, earlier), earlier, folder)
    _require_stored_files(config, earlier, folder)
    if dropped := sorted(set(earlier.lambdas) - {0, *config.lambdas}):
        listed = ",".join(f"{weight:g}" for weight in dropped)
        warn(f"Unfinished lambdas are left out: {listed}. To keep them, list them too.")
    identity = read_json(folder.identity, Identity)
    if _starts_again(identity):
        return Choices(config, chosen_wordset(config), given=given_options(file, options))
    without_lists: dict[str, Any] = dict.fromkeys(WORD_OPTIONS)
    asked = load_config(file, options, replace(earlier, **without_lists))
    names_lists = asked.words or asked.neutral or asked.pairs
    # The built-in lists grow, so another release's differ although the same ones are named.
    keeps_lists = identity.release != VERSION and _lists_of(config) == _lists_of(earlier)
    wordset = identity.wordset if keeps_lists or not names_lists else None
    return Choices(config, wordset or chosen_wordset(config), is_resumed=True)


def _starts_again(before: Identity) -> bool:
    """Return whether the run must be trained again because another release started it.

    Only a run of `train` that has a fingerprint of its corpus can go on under a new release.
    """
    can_go_on = before.command == "train" and "corpus" in before.fingerprints
    return before.release != VERSION and not can_go_on


def _lists_of(config: Config) -> tuple[str | None, ...]:
    return config.words or WORD_SETS[0], config.pairs, config.neutral


def _without_tests(
    earlier: Config, options: Mapping[str, object]
) -> tuple[Config, dict[str, object]]:
    """Drop the stored tests that are given as `none`, as in `--benchmark none`."""
    options = dict(options)
    for key in options.keys() & set(_TESTS):
        given = options[key]
        items = list(given) if isinstance(given, list | tuple) else [given]
        if "none" in items:
            dropped = [name for name in OPTIONS if key in (name, OPTIONS[name].needs)]
            earlier = replace(earlier, **{name: getattr(Config(), name) for name in dropped})
            options[key] = [item for item in items if item != "none"] or None
    return earlier, options


def _require_stored_files(config: Config, earlier: Config, folder: RunFolder) -> None:
    def paths(of: Config, key: str) -> set[str]:
        value = getattr(of, key)
        return set(value if isinstance(value, tuple) else filter(None, [value]))

    for key in (*_TESTS, "task_queries", "init", "reference", "phrases"):
        for path in paths(config, key) & paths(earlier, key):
            # Only a file is stored by its whole path, and no built-in set or model on the Hub.
            if Path(path).is_absolute() and not Path(path).exists():
                mend = f"Give its new path with --{key}."
                if key in _TESTS:
                    mend = f"Put it back, or drop it with --{key} none, beside any new --{key}."
                raise InputError(folder.root, f"this run's --{key}, {path}, is gone. {mend}")


def continued(folder: RunFolder, now: Identity) -> Identity:
    """Refuse a resume that would change the run, and return the identity to go on under.

    A sweep of another release is set aside and trained again, since a comparison must not mix two.
    """
    before = read_json(folder.identity, Identity)
    differences = _changed_options(folder, before, now)
    if not _starts_again(before):
        differences += _changed_content(before, now)
    if differences:
        raise InputError(
            folder.root,
            f"cannot resume this run: {'; '.join(differences)}. Use what it was started with, or "
            "give --out a new folder.",
        )
    started = f"Release {before.release} started this run"
    if _starts_again(before):
        aside = folder.set_aside()
        warn(f"{started}, so all is trained again by {VERSION}. The earlier files are in {aside}.")
        return now
    if before.release != VERSION:
        warn(f"{started}. What it trained is kept, and the rest is trained by {VERSION}.")
    return replace(now, release=before.release)


def _changed_options(folder: RunFolder, before: Identity, now: Identity) -> list[str]:
    if before.command != now.command:
        return [f"it was started by `{before.command}`, not `{now.command}`"]
    old = config_values(stored_config(folder), now.command)
    return [
        f"{key} was {old.get(key)!r} and is now {now.config.get(key)!r}"
        for key, option in OPTIONS.items()
        if not (option.may_change or option.is_path) and old.get(key) != now.config.get(key)
    ]


def _changed_content(before: Identity, now: Identity) -> list[str]:
    differences = []
    if before.wordset and now.wordset and _lists_in(before.wordset) != _lists_in(now.wordset):
        differences.append("the word set has other content")
    otherwise = "" if before.release == VERSION else f", or {before.release} read it otherwise"
    differences += [
        f"the {name} has other content{otherwise}"
        for name in before.fingerprints | now.fingerprints
        if before.fingerprints.get(name) != now.fingerprints.get(name)
    ]
    if before.processes != now.processes:
        differences.append(f"it ran on {before.processes} processes, not {now.processes}")
    return differences


def _lists_in(wordset: WordSet) -> WordSet:
    """Leave out what only labels the output. A word set's name may come from its file's."""
    return replace(wordset, name="", **UNNAMED)
