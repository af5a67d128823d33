"""The config's fields, as flags and keywords need them."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import inspect as types

from softdebias.config import LEVER, SCORES, WORDS, Config


class Option(msgspec.Struct, frozen=True):
    field: msgspec.structs.FieldInfo
    kind: types.Type
    group: str
    help: str
    metavar: str | None
    only: str | None = None  # the one command that takes it
    is_path: bool = False  # relative to a config file; a resume compares content, not paths
    may_change: bool = False  # in a resume, since it alters nothing that is already trained
    hidden: bool = False  # only stored files need it
    needs: str | None = None  # the option without which it does nothing


def flag_of(key: str) -> str:
    return "--" + key.replace("_", "-")


def flags_of(values: Mapping[str, Any]) -> list[str]:
    """The values as they would be typed. None is left out."""
    flags = []
    for key, value in values.items():
        if isinstance(value, bool):
            flags.append(flag_of(key if value else f"no_{key}"))
        elif value is not None:
            flags += [flag_of(key), str(value)]
    return flags


def _describe(field: msgspec.structs.FieldInfo) -> Option:
    info = types.type_info(field.type)
    assert isinstance(info, types.Metadata) and info.extra
    kind = info.type.types[0] if isinstance(info.type, types.UnionType) else info.type
    return Option(field, kind, **info.extra)


OPTIONS = {field.encode_name: _describe(field) for field in msgspec.structs.fields(Config)}
LEVERS_OFF: dict[str, Any] = {k: o.field.default for k, o in OPTIONS.items() if o.group == LEVER}


def options_of(command: str) -> dict[str, Option]:
    if command not in ("train", "sweep"):
        groups = (WORDS, SCORES) if command == "evaluate" else (WORDS,)
        return {key: option for key, option in OPTIONS.items() if option.group in groups}
    return {key: option for key, option in OPTIONS.items() if option.only in (None, command)}


def lever_settings(config: Config) -> dict[str, float]:
    """The options beyond lambda that are switched on."""
    return {key: float(getattr(config, key)) for key in LEVERS_OFF if getattr(config, key)}
