"""The versioned TOML or JSON files that users write, with errors that point at a line."""

import difflib
import json
import re
import tomllib
from collections.abc import Callable, Collection
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from softdebias.errors import InputError

_toml = lru_cache(maxsize=8)(tomllib.loads)  # the built-in word sets are read many times


def suggestion(key: str, keys: Collection[str]) -> str:
    """Return a sentence that names the key closest to a misspelt one, or else all keys."""
    close = difflib.get_close_matches(key.lower(), keys, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(keys)}."


def parse_json(text: str, path: Path) -> Any:
    """Parse JSON that a user wrote. Refuse repeated keys, and name the line of a syntax error."""

    def unique_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
        values = dict(items)
        if len(values) < len(items):
            keys = [key for key, _ in items]
            raise InputError(path, f"`{max(keys, key=keys.count)}` is there twice. Remove one.")
        return values

    try:
        return json.loads(text, object_pairs_hook=unique_keys)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON ({error.msg}). Check the commas and quotes there."
        raise InputError(path, problem, error.lineno) from None
    except (RecursionError, ValueError):
        raise InputError(path, "the JSON is nested too deeply, or a number is too long.") from None


class SettingsFile:
    """Holds the values of a TOML or JSON file, after checking its version and its keys."""

    def __init__(
        self,
        path: Path,
        text: str,
        keys: Collection[str],
        format_version: int,
        upgrade: Callable[[dict[str, Any], int], dict[str, Any]] | None = None,
    ) -> None:
        self.path = path
        self._text = text
        self.values: dict[str, Any] = (
            parse_json(text, path) if text.lstrip().startswith("{") else self._parse_toml()
        )
        version = self.values.pop("format_version", format_version)
        if type(version) is not int or not 1 <= version <= format_version:
            raise self.error(
                "format_version",
                f"this softdebias reads format_version up to {format_version}, not {version!r}. "
                "Correct the number, or upgrade softdebias.",
            )
        if upgrade:
            self.values = upgrade(self.values, version)
        for key in self.values:
            if key not in keys:
                raise self.error(key, f"unknown key `{key}`. {suggestion(key, keys)}")

    def error(self, key: str, problem: str) -> InputError:
        """Make an error that points at the line where `key` is set."""
        found = re.search(rf"^[ \t\[{{\"']*{re.escape(key)}[\"' \t]*[=:\].]", self._text, re.M)
        line = self._text.count("\n", 0, found.start()) + 1 if found else None
        return InputError(self.path, problem, line)

    def _parse_toml(self) -> dict[str, Any]:
        try:
            return deepcopy(_toml(self._text))
        except (ValueError, RecursionError) as error:
            raise InputError(
                self.path,
                f"not valid TOML: {error}. Write `key = value`, with straight quotes around text "
                "and a point in decimals.",
            ) from None
