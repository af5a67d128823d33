"""The JSON files of a run's folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from softdebias.attribute.wordset import WordSet
from softdebias.errors import InputError
from softdebias.io.reading import read_text
from softdebias.io.writing import write_bytes
from softdebias.results import Card, History, Results, Study, to_json
from softdebias.store.folder import RunFolder
from softdebias.upgrade import folders
from softdebias.upgrade import records as upgrade
from softdebias.upgrade.options import Values

Record = TypeVar("Record", bound=msgspec.Struct)
Upgrade = Callable[[Values], Values]


class Versioned(msgspec.Struct, kw_only=True):
    """A stored record that carries the version of its format."""

    format_version: int = 1


class Identity(Versioned, kw_only=True):
    """What a run was started with, so that a resume can be checked against it."""

    format_version: int = 4
    release: str  # the release that started the run
    command: str
    config: dict[str, Any]
    fingerprints: dict[str, str]  # of the corpus, and of the vectors that it starts from
    processes: int = 1  # how many share each training
    wordset: WordSet | None = None  # stored whole, so that a resume does not need its file


_UPGRADES: dict[type, Upgrade] = {
    Identity: upgrade.run,
    History: upgrade.history,
    Results: upgrade.results,
    Study: upgrade.study,
    Card: dict,
}


def write_json(path: Path, record: object) -> None:
    """Write `record` to `path` as JSON."""
    write_bytes(path, to_json(record))


def read_json(path: Path, kind: type[Record]) -> Record:
    """Read a record of this kind, upgrading an older format. Refuse a malformed file."""
    try:
        return decode_record(read_text(path), kind, path, _UPGRADES[kind])
    except (msgspec.DecodeError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise not_as_written(path, str(error)) from None


def upgrade_folder(folder: RunFolder) -> None:
    """Bring the folder's file names up to date. Call this before reading any of its variants."""
    if folder.identity.exists():
        read_json(folder.identity, Identity)  # this refuses a damaged file
        stored = msgspec.json.decode(read_text(folder.identity))
        folders.folder(folder.root, stored, folder.locked())


def not_as_written(path: Path, sign: str) -> InputError:
    """Return the error for a file that must be restored. `sign` says what is wrong with it."""
    return InputError(path, f"this is not as softdebias wrote it ({sign}). Restore the file.")


def damaged(path: Path, sign: object) -> InputError:
    """Return the error for a damaged file that a resume can train again once it is deleted."""
    problem = f"the file is damaged ({sign}). Delete it and resume: it is trained again."
    return InputError(path, problem)


def decode_record(text: str, kind: type[Record], path: Path, upgraded: Upgrade) -> Record:
    """Decode JSON as `kind` after passing it through `upgraded`. Refuse a newer format.

    The default of a record's `format_version` is the latest that this release reads.
    """
    latest = next(f.default for f in msgspec.structs.fields(kind) if f.name == "format_version")
    if msgspec.json.decode(text, type=Versioned).format_version > latest:
        raise InputError(path, "a newer softdebias wrote this file. Upgrade softdebias.")
    return msgspec.convert(upgraded(msgspec.json.decode(text)), kind)
