"""The config's fields, as flags and keywords need them."""

from typing import Any

import msgspec
from msgspec import inspect as types

from softdebias.config import LEVER, Config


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


def _describe(field: msgspec.structs.FieldInfo) -> Option:
    info = types.type_info(field.type)
    assert isinstance(info, types.Metadata) and info.extra
    kind = info.type.types[0] if isinstance(info.type, types.UnionType) else info.type
    return Option(field, kind, **info.extra)


OPTIONS = {field.encode_name: _describe(field) for field in msgspec.structs.fields(Config)}
LEVERS_OFF: dict[str, Any] = {k: o.field.default for k, o in OPTIONS.items() if o.group == LEVER}


def options_of(command: str) -> dict[str, Option]:
    return {key: option for key, option in OPTIONS.items() if option.only in (None, command)}


def lever_settings(config: Config) -> dict[str, float]:
    """The options beyond lambda that are switched on."""
    return {key: float(getattr(config, key)) for key in LEVERS_OFF if getattr(config, key)}
