"""Holding a resumed run against what it was started with."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from softdebias.attribute.checks import not_exempt
from softdebias.attribute.loading import chosen_wordset, load_wordset
from softdebias.attribute.wordset import UNNAMED, WordSet
from softdebias.config import HUB, WORD_SETS, Config
from softdebias.config.loading import config_values, load_config
from softdebias.config.options import OPTIONS, WORD_OPTIONS
from softdebias.corpus.formats import WIKIPEDIA_DUMP
from softdebias.corpus.labels import NO_VALUE
from softdebias.corpus.sources import DESCRIPTION, NUMBERS
from softdebias.corpus.tokens import Corpus
from softdebias.errors import InputError
from softdebias.experiment.setup import Choices
from softdebias.experiment.widening import widened, without_diverged
from softdebias.notices import tell, warn
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, not_as_written, read_json
from softdebias.store.renaming import rename_old_variants

_TESTS = ("benchmark", "sembias", "task")


def stored_config(folder: RunFolder) -> Config:
    identity = read_json(folder.identity, Identity)
    try:
        values = identity.config
        return load_config(
            flags={"vary": values.get("vary", {})}, base=msgspec.convert(values, Config)
        )
    except (msgspec.ValidationError, KeyError, TypeError, InputError) as error:
        raise not_as_written(folder.identity, str(error)) from None


def require_options(folder: RunFolder, file: Path | None, options: Mapping[str, object]) -> None:
    """A job script may always pass --resume. A bare one must not start with the defaults."""
    if not file and options.keys() <= {"threads", "device"}:
        mend = "Check --out. To start one, leave out --resume."
        raise InputError(folder.root, f"there is no run to resume here. {mend}")
    warn(f"{folder.root} has no run to resume, so a new one starts.")


def resumed(folder: RunFolder, file: Path | None, options: Mapping[str, object]) -> Choices:
    """The stored options, with what the resume adds."""
    rename_old_variants(folder)
    earlier, options = _without_tests(stored_config(folder), options)
    earlier = without_diverged(earlier, folder)
    config = widened(load_config(file, options, earlier), earlier, folder)
    _require_stored_files(config, earlier, folder)
    if dropped := sorted(set(earlier.lambdas) - {0, *config.lambdas}):
        listed = ",".join(f"{weight:g}" for weight in dropped)
        warn(f"Unfinished lambdas are left out: {listed}. To keep them, list them too.")
    without_lists: dict[str, Any] = dict.fromkeys(WORD_OPTIONS)
    asked = load_config(file, options, replace(earlier, **without_lists))
    identity = read_json(folder.identity, Identity)
    wordset = identity.wordset
    if not wordset or asked.words or asked.neutral or asked.pairs:
        today = chosen_wordset(config)
        if wordset and _has_only_grown(wordset, today):
            tell("The lists of exempt words have grown since this run started. It keeps its own.")
        else:
            wordset = today
    if identity.has_fixed_stretches:
        warn(
            "An earlier release started this run. What it trained is kept, and the rest trains as "
            "today, which differs a little. For a clean comparison, start again in a new folder."
        )
    return Choices(config, wordset, True, identity.has_fixed_stretches, identity.trains_pieces)


def _has_only_grown(stored: WordSet, today: WordSet) -> bool:
    """By words of the built-in sets, which a release may lengthen."""
    if stored == today:
        return False
    with_todays_exempt = today
    built_in = [load_wordset(name) for name in WORD_SETS]
    for key in ("equalize", "exempt", "exempt_endings", "except_endings"):
        known = {item for one in built_in for item in (*getattr(one, key), *one.all_exempt)}
        if not set(getattr(stored, key)) ^ set(getattr(today, key)) <= known:
            return False
        today = replace(today, **{key: getattr(stored, key)})
    if today.neutral == not_exempt(with_todays_exempt, stored.neutral):
        today = replace(today, neutral=stored.neutral)
    return today == stored


def _without_tests(
    earlier: Config, options: Mapping[str, object]
) -> tuple[Config, dict[str, object]]:
    """`--benchmark none` drops the stored benchmarks, and so for the other further scores."""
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
            if not (path.startswith(HUB) or Path(path).exists()):
                mend = f"Give its new path with --{key}."
                if key in _TESTS:
                    mend = f"Put it back, or drop it with --{key} none, beside any new --{key}."
                raise InputError(folder.root, f"this run's --{key}, {path}, is gone. {mend}")


def require_same_run(folder: RunFolder, now: Identity, corpus: Corpus, warnings: list[str]) -> None:
    before = read_json(folder.identity, Identity)
    has_other_tokens = before.fingerprints.get("corpus") != now.fingerprints["corpus"]
    is_read_otherwise = (
        has_other_tokens
        and before.has_fixed_stretches
        and _may_be_read_otherwise(before, corpus, warnings)
    )
    if is_read_otherwise:
        before.fingerprints["corpus"] = now.fingerprints["corpus"]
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
    if is_read_otherwise:
        warn(
            "The release that started this run read its corpus otherwise, and took in what is no "
            "text or no class. All is trained again, and the earlier files are in "
            f"{folder.set_aside()}."
        )


def _may_be_read_otherwise(before: Identity, corpus: Corpus, warnings: list[str]) -> bool:
    """Whether the corpus met one of the rules of reading that earlier releases lacked."""
    signs = [DESCRIPTION, NUMBERS, NO_VALUE, r"\t"]  # the last shows in a TSV's header
    signs += [WIKIPEDIA_DUMP] if before.has_old_tokens else []
    said = " ".join([*corpus.description, *warnings])
    return any(sign in said for sign in signs)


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
    is_built_in = path in (None, *WORD_SETS) and path == now.config.get("words")
    is_built_in &= now.config.keys().isdisjoint({"neutral", "pairs"})
    if is_built_in:
        warn("The built-in word set has changed since this run started. It goes on with today's.")
    return is_built_in
