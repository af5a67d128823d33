"""The licence and credit of a model, which pass on to what is made of it."""

import re
import shutil
from itertools import count
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]

from softdebias.errors import InputError
from softdebias.io.reading import read_text


def _in_any_case(pattern: str) -> str:
    return re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)


CARD = "README.md"
_RECORD = "card.json"
_LICENCES = tuple(map(_in_any_case, ("*license*", "*licence*", "notice*", "copying*")))
_COPIED = ("README*.md", _in_any_case("citation*"), *_LICENCES)
CREDITS = (*_COPIED, _RECORD)
# `base_model` is not among them, since it names the source's own parent.
_TERMS = ("license", "license_name", "license_link", "language", "datasets")
_HEAD = re.compile(r"\s*---[ \t]*[\r\n]+(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)


def card_of(vectors: Path) -> Path:
    """Return the path of the card: inside a model's folder, or beside a vector file."""
    return vectors / CARD if vectors.is_dir() else vectors.with_name(f"{vectors.name}.card.md")


def record_of(vectors: Path) -> Path:
    """Return the path of the JSON record from which our card is rendered."""
    return vectors / _RECORD if vectors.is_dir() else card_of(vectors).with_suffix(".json")


def weights_in(vectors: Path) -> Path:
    """Return the file that holds the vectors: a model's safetensors, or the vector file itself."""
    return next(vectors.rglob("model.safetensors")) if vectors.is_dir() else vectors


def terms_in(card: Path) -> dict[str, Any]:
    """Return the licence and related terms from a Hugging Face card's YAML head, if it has one."""
    if not (card.is_file() and (head := _HEAD.match(read_text(card)))):
        return {}
    try:
        # This loader keeps all values as text. Others read `no`, which is Norwegian, as false.
        values = yaml.load(head[1], yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError):
        values = None
    if not isinstance(values, dict):
        problem = "its licence cannot be read, since the YAML at its head is damaged. Mend that."
        raise InputError(card, problem)
    return {key: values[key] for key in _TERMS if _is_stated(values.get(key))}


def _is_stated(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return bool(items) and all(
        isinstance(item, str) and item not in ("", "~", "null") for item in items
    )


def copy_credits(source: Path, folder: Path) -> None:
    """Copy a model's README, citation and licence files from `source` into `folder`."""
    for path in (path for pattern in _COPIED for path in source.glob(pattern) if path.is_file()):
        shutil.copyfile(path, folder / path.name)


def licence_files(folder: Path) -> list[str]:
    """Return the names of the licence and notice files in `folder`."""
    found = (path for pattern in _LICENCES for path in folder.glob(pattern))
    return sorted({path.name for path in found if path.is_file()})


def make_room_for_a_card(vectors: Path) -> None:
    """Rename the source's card to a free numbered name, so that every earlier card is kept."""
    card = card_of(vectors)
    names = (card.with_suffix(f".source-{number}.md") for number in count(1))
    card.rename(next(name for name in names if not name.exists()))
