"""Configs from TOML files and flags, checked before any work."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from functools import partial
from os import PathLike, fspath
from os.path import expanduser
from pathlib import Path
from typing import Any

import msgspec
import tomli_w
from msgspec import inspect as types

from softdebias.config import AUDIT_SETS, HUB, THOROUGH, WORD_SETS, Config
from softdebias.config.options import LEVERS_OFF, OPTIONS, VARIABLE, flag_of, options_of, values_of
from softdebias.errors import InputError, printable
from softdebias.io.reading import read_text
from softdebias.io.settings import SettingsFile
from softdebias.upgrade import options as upgrade

FORMAT_VERSION = 3
_CHOOSE_VARIANTS = {"lambdas", "vary", "also", "preset", *LEVERS_OFF}
_BUILT_IN = {"words": WORD_SETS, "audit": (*AUDIT_SETS, *WORD_SETS)}
_WEIGHT_KEYS = {"train": "lambda", "sweep": "lambdas"}


def load_config(
    path: Path | None = None,
    flags: Mapping[str, object] | None = None,
    base: Config | None = None,
    command: str = "sweep",
) -> Config:
    """Return `base` or the command's defaults, overridden by the TOML file, then by `flags`.

    A bad value raises an `InputError`, as does an option that lacks another one that it needs.
    """
    config = base or Config()
    flags = flags or {}
    given = set(flags)
    if path is not None:
        file = _config_file(path, keeps_preset="preset" not in flags)
        values = file.values
        config = _override(
            config, values, path.parent, lambda key, fault: file.error(key, f"`{key}` {fault}")
        )
        given |= values.keys()
    config = _override(config, flags, Path(), lambda key, fault: InputError(flag_of(key), fault))
    if base is None:
        method = _unnamed(given, bool(config.class_field), command)
        config = _override(config, method, Path(), InputError)
    for key, option in OPTIONS.items():
        needed = option.needs if getattr(config, option.field.name) else None
        if needed and not any(values_of(config, needed)):
            raise InputError(flag_of(key), f"this does nothing alone. Add {flag_of(needed)}.")
    return config


def given_options(path: Path | None, flags: Mapping[str, object]) -> frozenset[str]:
    """Return the options that the user named in the file or by flag, even at their default."""
    return frozenset([*flags, *(_config_file(path).values if path else ())])


def _config_file(path: Path, keeps_preset: bool = True) -> SettingsFile:
    upgraded = partial(upgrade.config, folder=path.parent, keeps_preset=keeps_preset)
    return SettingsFile(path, read_text(path), OPTIONS, FORMAT_VERSION, upgraded)


def _levers_of(preset: str) -> dict[str, Any]:
    return dict(THOROUGH) if preset == "thorough" else {key: LEVERS_OFF[key] for key in THOROUGH}


def _unnamed(given: Set[str], has_class_field: bool, command: str) -> dict[str, Any]:
    """Return the method's options that the user left out, but that follow from those given."""
    values: dict[str, Any] = {}
    if not (weight := _WEIGHT_KEYS.get(command)):
        return values
    named = given & {weight, "preset", "penalty", *LEVERS_OFF}
    if has_class_field:
        values["conditional"] = True
        if named <= {"conditional"}:  # the penalty is on the word set's attribute, not the field's
            values[weight] = 0.0 if command == "train" else (0.0,)
    elif command == "train" and not named:
        values["preset"] = "thorough"
    if command == "sweep" and (has_class_field or given & _CHOOSE_VARIANTS):
        values["add_thorough"] = False
    return {key: value for key, value in values.items() if key not in given}


def _override(
    config: Config,
    values: Mapping[str, object],
    folder: Path,
    error: Callable[[str, str], InputError],
) -> Config:
    chosen = {}
    for key, value in values.items():
        try:
            chosen[OPTIONS[key].field.name] = _convert(key, value, folder)
        except ValueError as fault:
            raise error(key, str(fault)) from None
    # A change of preset sets its options, except those that are given beside it.
    if chosen.get("preset", config.preset) != config.preset:
        chosen = _levers_of(chosen["preset"]) | chosen
    return msgspec.structs.replace(config, **chosen)


def config_values(config: Config, command: str) -> dict[str, Any]:
    """Return the options that `command` takes as plain values, leaving out those that are None."""
    values = msgspec.to_builtins(config)
    return {key: _printable(values[key]) for key in options_of(command) if values[key] is not None}


def _printable(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(map(_printable, value))
    return printable(value) if isinstance(value, str) else value


def config_toml(values: Mapping[str, Any]) -> str:
    """Return the options as the text of a config file.

    What the preset implies is left out, so that changing the preset in the file takes effect.
    """
    implied = _implied(values)
    kept = {key: value for key, value in values.items() if value != implied.get(key)}
    return tomli_w.dumps({"format_version": FORMAT_VERSION, **kept})


def typed_values(values: Mapping[str, Any], command: str) -> dict[str, Any]:
    """Return the options that a command line must give to arrive at these values."""
    usual = msgspec.to_builtins(Config()) | _implied(values)
    encode = msgspec.json.encode  # so that a list equals a tuple
    typed = {key: value for key, value in values.items() if encode(value) != encode(usual.get(key))}

    def would_differ() -> dict[str, Any]:
        unnamed = _unnamed(typed.keys(), "class_field" in values, command)
        return {k: values[k] for k, v in unnamed.items() if encode(values.get(k, v)) != encode(v)}

    if would_differ():  # the weight alone names the penalty
        typed[_WEIGHT_KEYS[command]] = values[_WEIGHT_KEYS[command]]
    return typed | would_differ()


def _implied(values: Mapping[str, Any]) -> dict[str, Any]:
    implied = _levers_of(values.get("preset", "plain"))
    return implied | {"conditional": True} if values.get("class_field") else implied


def _convert(key: str, value: object, folder: Path) -> Any:
    if key == "vary":
        return _convert_vary(value)
    if key == "also":
        return tuple(map(_convert_variant, _repeated(value)))
    if key == "missing":
        return None if value is None else _convert_missing(value)
    if (option := OPTIONS[key]).repeats:
        return tuple(dict.fromkeys(_convert_source(key, one, folder) for one in _repeated(value)))
    if option.is_path:
        return None if value is None else _convert_source(key, value, folder)
    if key in ("neutral_column", "pairs_columns") and not isinstance(value, str | None):
        value = ",".join(map(str, _items(value)))
    try:
        converted = msgspec.convert(_parse(option.kind, value), option.field.type)
    except ValueError:
        raise ValueError(f"must be {_expectation(option.kind)}, not {value!r}.") from None
    if key == "encoding" and converted is not None:
        try:
            "a".encode(converted)
        except (LookupError, ValueError):
            raise ValueError(f"must be an encoding such as cp1252, not {value!r}.") from None
    return converted


def _convert_source(key: str, value: object, folder: Path) -> str:
    """Return a file's absolute path, or the name of a built-in set or of a model on the Hub."""
    if isinstance(value, str):
        is_hub = value.startswith(HUB) and OPTIONS[key].metavar == "VECTORS"
        if is_hub or (value in _BUILT_IN.get(key, ()) and not (folder / value).is_file()):
            return value
    if not isinstance(value, str | PathLike):
        raise ValueError("must be the path of a file. Save the list in one.")
    return str((folder / expanduser(fspath(value))).absolute())  # noqa: PTH111


def _convert_missing(value: object) -> tuple[str, ...]:
    """Parse the labels of --missing. They may hold spaces, so text is read as a row of CSV."""
    if isinstance(value, str):
        value = next(csv.reader([" ".join(value.split())], skipinitialspace=True), [])
    items = sorted(value, key=str) if isinstance(value, Set) else _items(value)
    # None and NaN are missing anyway. As text, they would name the labels None and nan.
    items = [_plain(item) for item in items if item is not None]
    if not all(isinstance(item, str | int | float) for item in items):
        raise ValueError(f"must be a list of labels or classes, such as NA,-1, not {value!r}.")
    texts = (str(item).strip() for item in items if item == item)
    return tuple(dict.fromkeys(filter(None, texts)))


def _convert_vary(value: object) -> dict[str, tuple[Any, ...]]:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        merged: dict[str, str] = defaultdict(str)
        for key, _, values in (item.partition("=") for item in value):
            merged[key.replace("-", "_")] += f",{values}"
        value = merged
    if not isinstance(value, dict) or not all(key in VARIABLE for key in value):
        raise ValueError(f"takes {', '.join(VARIABLE)}, with values, as in swap=0,0.5.")
    varied = {}
    for key, values in value.items():
        try:
            items = [_convert(key, item, Path()) for item in _items(values) or [""]]
        except ValueError as error:
            raise ValueError(f"{key}: each value {error}") from None
        varied[key] = tuple(sorted(set(items)))
    return varied


def _convert_variant(value: object) -> dict[str, Any]:
    if isinstance(value, str):
        parts = (str(item).partition("=") for item in _items(value))
        value = {key.replace("-", "_"): text for key, _, text in parts}
    known = ("lambda", "preset", *VARIABLE)
    if not (isinstance(value, dict) and value and all(key in known for key in value)):
        raise ValueError(f"takes {', '.join(known)}, each with a value, as in lambda=0,swap=0.5.")
    settings = {}
    for key, item in value.items():
        try:
            settings[key] = _convert(key, item, Path())
        except ValueError as error:
            raise ValueError(f"{key} {error}") from None
    preset = settings.pop("preset", None)
    return _levers_of(preset) | settings if preset else settings


def _repeated(value: object) -> list[object]:
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


def _items(value: object) -> list[object]:
    if isinstance(value, str):
        return [item for item in re.split(r"[,\s]+", value) if item]
    value = _plain(value)
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _plain(value: object) -> object:
    """Convert numpy's numbers and arrays to Python's own numbers and lists."""
    return value.tolist() if hasattr(value, "tolist") else value


def _parse(kind: types.Type, value: object) -> object:
    """Parse numbers, booleans and lists that come as text, as they do from a command line."""
    if isinstance(kind, types.VarTupleType):
        return [_parse(kind.item_type, item) for item in _items(value)]
    if isinstance(value, str) and isinstance(kind, types.BoolType):
        return {"true": True, "1": True, "false": False, "0": False}.get(value.lower(), value)
    if isinstance(value, str) and isinstance(kind, types.LiteralType):
        return {str(known): known for known in kind.values}.get(value, value)
    if isinstance(value, str) and isinstance(kind, types.IntType):
        return int(value)
    if isinstance(value, str) and isinstance(kind, types.FloatType):
        return float(value) + 0.0  # no negative zero
    return _plain(value)


def _expectation(kind: types.Type) -> str:
    match kind:
        case types.IntType():
            return f"a whole number from {kind.ge} to {kind.le}"
        case types.FloatType():
            lower = f"at least {kind.ge:g}" if kind.ge is not None else f"above {kind.gt:g}"
            upper = f"at most {kind.le:g}" if kind.le is not None else f"below {kind.lt:g}"
            return f"a number {lower} and {upper}"
        case types.VarTupleType():
            return f"a list such as 1,2,5, each item {_expectation(kind.item_type)}"
        case types.LiteralType():
            return " or ".join(map(repr, kind.values))
        case types.BoolType():
            return "true or false"
        case types.StrType() if kind.pattern:
            return "auto, cpu, cuda or cuda:N"
    return "text in quotes"
