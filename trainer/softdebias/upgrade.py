"""What earlier releases stored, in today's terms. Each function takes and gives plain JSON values.

In version 1, the preset thorough meant decorrelation and a refit. Version 2 kept that meaning, and
version 1's reading of Wikipedia dumps, under the keys `preset_version` and `reader_version`.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Values = dict[str, Any]

_FIRST_THOROUGH = {"decorrelation": 100.0, "refit": True}
_RETIRED_KEYS = ("preset_version", "reader_version")
_NOT_IN_VERSION_1 = {"conditional": False, "plant": False, "add_thorough": False}
_WORD_SET_FILE = re.compile(
    r"(?:^|[/\\])(?:configs[/\\])?words[/\\](german-gender|religion)\.toml$"
)
# Where warnings quoted a text, a key or a skipped file's name.
_QUOTE = re.compile(
    r"((?<=^Skipped: )|(?<=each of two classes: )).*(?=\.$)"
    r"|((?<=such as )|(?<=, as in )).*(?=, (and|which) |\. (The first|If the file) )"
    r"|(?<=have underscores: ).*"
)


def options(
    values: Mapping[str, Any], version: int, folder: Path = Path(), keeps_preset: bool = True
) -> Values:
    """Of a config in `folder`. A preset that is not kept takes its levers with it."""
    today = {key: value for key, value in values.items() if key not in _RETIRED_KEYS}
    if _has_first_thorough(values, version) and today.get("preset") == "thorough":
        today = _FIRST_THOROUGH | today | {"preset": "plain"}
        if not keeps_preset:
            today = {key: value for key, value in today.items() if key not in _FIRST_THOROUGH}
    # Two word sets that are now built in were files of the checkout.
    words = str(today.get("words", ""))
    if (found := _WORD_SET_FILE.search(words)) and not (folder / words).exists():
        today["words"] = found[1]
    return today


def run(record: Values) -> Values:
    version = record.get("format_version", 1)
    if version >= 3:
        return record
    config = record["config"]
    return record | {
        "format_version": 3,
        "config": _options_of_a_run(config, version),
        "has_fixed_stretches": True,
        "has_old_names": _has_first_thorough(config, version),
        "has_old_tokens": config.get("reader_version", version) == 1,
    }


def results(record: Values) -> Values:
    config = record["config"]
    version = 1 if record["corpus"] and "conditional" not in config else 2
    today = study(record) | {"config": _options_of_a_run(config, version)}
    if _has_first_thorough(config, version):
        today["variants"] = [_renamed(variant) for variant in record["variants"]]
        today["verdict"] = None  # it has the old names, and is made again
    return today


def study(record: Values) -> Values:
    warnings = [_QUOTE.sub("(not shown)", text) for text in record.get("warnings", ())]
    return record | {"warnings": warnings}


def history(record: Values) -> Values:
    """The projection's state had a key of its own."""
    if record.get("basis") and not record.get("levers"):
        return record | {"levers": {"projection": record["basis"]}}
    return record


def checkpoint(header: Values) -> Values:
    return header | {"history": history(header["history"])}


def variant_name(old: str) -> str:
    """Today's name for a variant of a run that had the first thorough."""
    weight, *parts = old.split("_")
    if "thorough" in parts:
        parts.remove("thorough")
        place = int("conditional" in parts)
        parts[place:place] = ["decorrelation-100", "refit"]
    if {"conditional", "refit"} <= set(parts):
        parts = ["thorough", *(part for part in parts if part not in ("conditional", "refit"))]
    return "_".join([weight, *parts])


def _has_first_thorough(config: Mapping[str, Any], version: int) -> bool:
    return bool(config.get("preset_version", version) == 1)


def _options_of_a_run(config: Values, version: int) -> Values:
    return options(_NOT_IN_VERSION_1 | config if version == 1 else config, version)


def _renamed(variant: Values) -> Values:
    name = variant_name(variant["name"])
    today = variant | {"name": name}
    if variant.get("vectors"):
        today["vectors"] = variant["vectors"].replace(f"{variant['name']}/", f"{name}/")
    return today
