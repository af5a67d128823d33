"""Options from version 1, in which the preset thorough meant decorrelation and a refit."""

from collections.abc import Mapping
from typing import Any

from softdebias.config import THOROUGH


def version_1_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a version-1 run, with what keeps their meaning and its variants' names."""
    varied = {key: [value] for key, value in values.items()} | values.get("vary", {})
    has_thorough = all(value in varied[key] for key, value in THOROUGH[1].items())
    kept = {"preset_version": 1} if has_thorough or values["preset"] == "thorough" else {}
    return {"plant": False, "add_thorough": False, "reader_version": 1, **kept, **values}


def upgraded(values: Mapping[str, Any], is_overridden: bool = False) -> dict[str, Any]:
    """The same method in today's terms. A preset that is overridden takes its levers with it."""
    if values.get("preset_version") not in (1, "1"):
        return dict(values)
    today = {key: value for key, value in values.items() if key != "preset_version"}
    if today.get("preset") != "thorough":
        return today
    today["preset"] = "plain"
    if is_overridden:
        return {key: value for key, value in today.items() if key not in THOROUGH[1]}
    return THOROUGH[1] | today
