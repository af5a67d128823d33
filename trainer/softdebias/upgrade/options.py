"""Migrations of options, as configs, runs and results store them."""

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
_NO_CLASS = "NA N/A n/a #N/A #NA <NA> NaN nan NULL null None \\N"


def config(
    values: Mapping[str, Any], version: int, folder: Path = Path(), keeps_preset: bool = True
) -> Values:
    """Convert a stored config to today's options. Relative paths are resolved against `folder`.

    Without `keeps_preset`, a flag replaces the file's preset, and so the levers that it implied.
    """
    if version >= 3:
        return dict(values)
    today = {key: value for key, value in values.items() if key not in _RETIRED_KEYS}
    if has_first_thorough(values, version) and today.get("preset") == "thorough":
        today = _FIRST_THOROUGH | today | {"preset": "plain"}
        if not keeps_preset:
            today = {key: value for key, value in today.items() if key not in _FIRST_THOROUGH}
    # Two word sets that are now built in were files of the checkout.
    words = str(today.get("words", ""))
    if (found := _WORD_SET_FILE.search(words)) and not (folder / words).exists():
        today["words"] = found[1]
    return _left_out_unasked(today) | today


def config_of_a_run(values: Values, version: int) -> Values:
    """Convert a run's options. What its release lacked is off, whatever today's default is."""
    return config(_NOT_IN_VERSION_1 | values if version == 1 else values, version)


def has_first_thorough(values: Mapping[str, Any], version: int) -> bool:
    """Whether the preset `thorough` means decorrelation and a refit in these options."""
    return bool(values.get("preset_version", version) == 1)


def _left_out_unasked(values: Values) -> Values:
    """The labels and classes that counted as missing. Only in a task was -1 among them."""
    if not values.get("class_field"):
        return {"missing": ["markers"]} if values.get("task") else {}
    fields = (values.get(key) for key in ("task_label", "task_class"))
    return {"missing": [*_NO_CLASS.split(), *(f"{field}=markers" for field in fields if field)]}
