"""Paths as a card shows them. A card gets published, so it must not show a machine's folders."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

from softdebias.config import HUB
from softdebias.config.options import OPTIONS, flags_of

# The folders of a path that starts outside the working folder.
_FOLDERS = re.compile(r"""(?<![^\s'"`(=,])(?:[A-Za-z]:|~|\.\.)?[/\\](?:[^\s/\\]+[/\\])+""")


def short_name(name: str) -> str:
    """Return a path relative to the working folder, or only its last part if it is elsewhere.

    A name on the Hub stays as it is.
    """
    if name.startswith(HUB) or not name:
        return name
    path = Path(name).absolute()
    is_below = path.is_relative_to(Path.cwd()) and ".." not in path.parts
    return path.relative_to(Path.cwd()).as_posix() if is_below else PurePath(name).name


def as_argument(name: str) -> str:
    """Return a path in a form that a command line does not take for a flag."""
    return f"./{name}" if name.startswith("-") else name


def short_values(
    values: Mapping[str, Any], named: Callable[[str], str] = short_name
) -> dict[str, Any]:
    """Return the options with `named` applied to each of their paths."""

    def short(key: str, value: Any) -> Any:
        if value is None or not _is_path(key):
            return value
        return named(value) if isinstance(value, str) else list(map(named, value))

    return {key: short(key, value) for key, value in values.items()}


def short_flags(values: Mapping[str, Any], named: Callable[[str], str] = short_name) -> list[str]:
    """Return the options as flags, with `named` applied to each of their paths."""
    return flags_of(short_values(values, named))


def paths_in(values: Mapping[str, Any]) -> list[str]:
    """Return every path that these options name."""
    given = (value for key, value in values.items() if value and _is_path(key))
    return [path for value in given for path in ([value] if isinstance(value, str) else value)]


def without_folders(text: str, paths: Iterable[str]) -> str:
    """Shorten the paths in a message. Those that are known as `paths` may also have spaces."""
    for path in sorted(paths, key=len, reverse=True):
        if len(PurePath(path).parts) > 1:
            text = text.replace(path, short_name(path))
    return _FOLDERS.sub("", text)


def _is_path(key: str) -> bool:
    return key in ("labels_from", "baseline") or (key in OPTIONS and OPTIONS[key].is_path)
