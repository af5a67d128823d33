"""The config's fields, as flags and keywords need them."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import inspect as types

from softdebias.config import LEVER, SCORES, WORDS, Config

# What a sweep can vary besides the levers. The options in the first tuple change the baseline.
OF_THE_BASELINE = ("epochs", "dim", "window", "negatives", "subsample", "learning_rate")
OF_THE_PENALTY = ("warmup", "k", "after_warmup", "direction", "hold_pairs")


class Option(msgspec.Struct, frozen=True):
    """One field of `Config`, with its help text and the rules for giving it."""

    field: msgspec.structs.FieldInfo
    kind: types.Type
    group: str
    help: str
    metavar: str | None
    only: str | None = None  # the one command that takes it
    is_path: bool = False  # relative to a config file; a resume compares content, not paths
    may_change: bool = False  # a resume may change it, since it alters nothing already trained
    needs: str | None = None  # the option without which it does nothing
    repeats: bool = False  # its flag is given once for each item
    is_function: bool = False  # only Python can give it
    default_text: str | None = None  # for --help, where the default depends on other options


def flag_of(key: str) -> str:
    """Return an option's flag, such as --min-count for min_count."""
    return "--" + key.replace("_", "-")


def flags_of(values: Mapping[str, Any]) -> list[str]:
    """Return the options as command-line arguments, leaving out None and Python-only options."""
    flags = []
    for key, value in values.items():
        if key in OPTIONS and OPTIONS[key].is_function:
            continue
        if isinstance(value, bool):
            flags.append(flag_of(key if value else f"no_{key}"))
        elif value is not None:
            for text in _as_typed(key, value):
                looks_like_a_flag = text.startswith("-")
                flags += [f"{flag_of(key)}={text}"] if looks_like_a_flag else [flag_of(key), text]
    return flags


def _as_typed(key: str, value: Any) -> list[str]:
    if key == "vary":
        return [f"{name}={','.join(map(value_text, items))}" for name, items in value.items()]
    if key == "also":
        return [",".join(f"{k}={value_text(v)}" for k, v in one.items()) for one in value]
    if key == "missing":
        csv.writer(row := io.StringIO(), lineterminator="").writerow(value)
        return [row.getvalue()]
    if not isinstance(value, list | tuple):
        return [value_text(value)]
    is_repeated = key in OPTIONS and OPTIONS[key].repeats
    return list(value) if is_repeated else [",".join(map(value_text, value))]


def value_text(value: object) -> str:
    """Return a value as short text, which is never the same for two different numbers."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _describe(field: msgspec.structs.FieldInfo) -> Option:
    info = types.type_info(field.type)
    assert isinstance(info, types.Metadata) and info.extra
    kind = info.type.types[0] if isinstance(info.type, types.UnionType) else info.type
    return Option(field, kind, **info.extra)


OPTIONS = {field.encode_name: _describe(field) for field in msgspec.structs.fields(Config)}
LEVERS_OFF: dict[str, Any] = {k: o.field.default for k, o in OPTIONS.items() if o.group == LEVER}
VARIABLE = (*OF_THE_BASELINE, *OF_THE_PENALTY, *LEVERS_OFF)
WORD_OPTIONS = [key for key, option in OPTIONS.items() if option.group == WORDS]
# These options say how to tokenise a task's texts, or how to build a model's tokenizer.
TOKEN_OPTIONS = ("language", "phrases", "pretokenized")
# The groups and further options of the commands that take more than the word lists, or less.
_TAKEN: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "evaluate": ((WORDS, SCORES), (*TOKEN_OPTIONS, "missing", "threads")),
    "compare": (
        (WORDS, SCORES),
        (*TOKEN_OPTIONS, "missing", "threads", "posthoc", "edits", "pca_ks", "quality_budget"),
    ),
    "debias": ((WORDS, SCORES), (*TOKEN_OPTIONS, "missing", "format", "threads")),
    "export": ((), ("format", "edits")),
    "convert": ((), (*TOKEN_OPTIONS, "format", "encoding")),
}


def options_of(command: str) -> dict[str, Option]:
    """Return the options that `command` takes, by key."""
    if command in ("train", "sweep"):
        return {key: option for key, option in OPTIONS.items() if option.only in (None, command)}
    groups, more = _TAKEN.get(command, ((WORDS,), ()))
    return {key: option for key, option in OPTIONS.items() if option.group in groups or key in more}


def values_of(config: Config, key: str) -> list[Any]:
    """Return every value that the option has in some training, counting --vary and --also."""
    own = getattr(config, OPTIONS[key].field.name)
    return [*config.vary.get(key, [own]), *(one.get(key, own) for one in config.also)]


def lever_settings(config: Config) -> dict[str, float]:
    """Return the levers (debiasing options besides lambda) that are on, with their values."""
    return {key: float(getattr(config, key)) for key in LEVERS_OFF if getattr(config, key)}
