"""The JSON files of a run's folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from softdebias import upgrade
from softdebias.attribute.wordset import WordSet
from softdebias.errors import InputError
from softdebias.io.reading import read_text
from softdebias.io.writing import write_bytes
from softdebias.results import Card, History, Results, Study, to_json

Record = TypeVar("Record", bound=msgspec.Struct)
Upgrade = Callable[[upgrade.Values], upgrade.Values]


class Versioned(msgspec.Struct, kw_only=True):
    format_version: int = 1


class Identity(Versioned, kw_only=True):
    """What a run was started with, so that a resume can be held against it."""

    format_version: int = 3
    command: str
    config: dict[str, Any]
    fingerprints: dict[str, str]  # of the corpus, the word set and the reference
    processes: int = 1  # that share each training
    wordset: WordSet | None = None  # a resume needs no file for it
    trains_pieces: bool = False  # of the model that --init names. Earlier releases took its words.
    # What an earlier release left.
    has_fixed_stretches: bool = False  # in its planted-bias test
    has_old_names: bool = False  # of variants, from when thorough meant another method
    has_old_tokens: bool = False  # which differ for a Wikipedia dump that is not in English


_UPGRADES: dict[type, Upgrade] = {
    Identity: upgrade.run,
    History: upgrade.history,
    Results: upgrade.results,
    Study: upgrade.study,
    Card: dict,
}


def write_json(path: Path, record: object) -> None:
    write_bytes(path, to_json(record))


def read_json(path: Path, kind: type[Record]) -> Record:
    try:
        return decode_record(read_text(path), kind, path, _UPGRADES[kind])
    except (msgspec.DecodeError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise not_as_written(path, str(error)) from None


def not_as_written(path: Path, sign: str) -> InputError:
    return InputError(path, f"this is not as softdebias wrote it ({sign}). Restore the file.")


def damaged(path: Path, sign: object) -> InputError:
    problem = f"the file is damaged ({sign}). Delete it and resume: it is trained again."
    return InputError(path, problem)


def decode_record(text: str, kind: type[Record], path: Path, upgraded: Upgrade) -> Record:
    """The default of a record's `format_version` is the latest that this release reads."""
    latest = next(f.default for f in msgspec.structs.fields(kind) if f.name == "format_version")
    if msgspec.json.decode(text, type=Versioned).format_version > latest:
        raise InputError(path, "a newer softdebias wrote this file. Upgrade softdebias.")
    return msgspec.convert(upgraded(msgspec.json.decode(text)), kind)
