"""The licence and credit of a model, which pass on to what is made of it."""

import shutil
from itertools import count
from pathlib import Path
from typing import Any

from softdebias.errors import InputError
from softdebias.io.reading import read_text

CARD = "README.md"
_LICENCES = ("LICEN[CS]E*", "NOTICE*", "COPYING*")
CREDITS = ("README*.md", "CITATION*", *_LICENCES)
_TERMS = ("license", "license_name", "license_link", "language", "base_model", "datasets")


def card_of(vectors: Path) -> Path:
    """Return the path of the card: inside a model's folder, or beside a vector file."""
    return vectors / CARD if vectors.is_dir() else vectors.with_name(f"{vectors.name}.card.md")


def record_of(vectors: Path) -> Path:
    """Return the path of the JSON record from which our card is rendered."""
    return vectors / "card.json" if vectors.is_dir() else card_of(vectors).with_suffix(".json")


def weights_in(vectors: Path) -> Path:
    """Return the file that holds the vectors: a model's safetensors, or the vector file itself."""
    return next(vectors.rglob("model.safetensors")) if vectors.is_dir() else vectors


def terms_in(card: Path) -> dict[str, Any]:
    """Return the licence and related terms from a Hugging Face card's YAML head, if it has one."""
    if not card.is_file():
        return {}
    from huggingface_hub import ModelCard  # it takes a while to import

    try:
        values = ModelCard(read_text(card), ignore_metadata_errors=True).data
    except InputError:
        raise
    except Exception:  # the hub's client and its YAML library raise many kinds
        problem = "its licence cannot be read, since the YAML at its head is damaged. Mend that."
        raise InputError(card, problem) from None
    return {key: values[key] for key in _TERMS if values.get(key)}


def copy_credits(source: Path, folder: Path) -> None:
    """Copy a model's README, citation and licence files from `source` into `folder`."""
    for path in (path for pattern in CREDITS for path in source.glob(pattern) if path.is_file()):
        shutil.copyfile(path, folder / path.name)


def licence_files(folder: Path) -> list[str]:
    """Return the names of the licence and notice files in `folder`."""
    return sorted(path.name for pattern in _LICENCES for path in folder.glob(pattern))


def make_room_for_a_card(vectors: Path) -> None:
    """Rename the source's card to a free numbered name, so that every earlier card is kept."""
    card = card_of(vectors)
    names = (card.with_suffix(f".source-{number}.md") for number in count(1))
    card.rename(next(name for name in names if not name.exists()))
