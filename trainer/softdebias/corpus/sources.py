"""From what the user named to a list of files."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from softdebias.errors import InputError
from softdebias.files.reading import require_file

STANDARD_INPUT = "-"
TEXT8 = "text8"


@dataclass(frozen=True)
class CorpusFile:
    path: Path
    name: str  # for messages, and for telling CSV by its suffix
    in_folder: bool = False  # so it is skipped, and not refused, if it is no text


def find_files(inputs: Sequence[str], scratch: Path, notes: list[str]) -> list[CorpusFile]:
    """Streams can be read only once, so they are copied into `scratch`."""
    files = []
    for index, name in enumerate(inputs):
        path = Path(name)
        if name == TEXT8 and not path.exists():
            files.append(CorpusFile(_download_text8(), name))
        elif name == STANDARD_INPUT:
            with (copy := scratch / f"stream-{index}").open("wb") as out:
                shutil.copyfileobj(sys.stdin.buffer, out)
            files.append(CorpusFile(copy, "standard input"))
        elif path.is_dir():
            files += (CorpusFile(found, str(found), True) for found in _walk(path, set(), notes))
        else:
            require_file(path)
            if not path.is_file():
                with (
                    path.open("rb") as pipe,
                    (path := scratch / f"stream-{index}").open("wb") as out,
                ):
                    shutil.copyfileobj(pipe, out)
            files.append(CorpusFile(path, name))
    return files


def _walk(folder: Path, seen: set[Path], notes: list[str]) -> Iterator[Path]:
    if not os.access(folder, os.R_OK | os.X_OK):
        raise InputError(folder, "you may not read this folder. Check its permissions.")
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name == "__MACOSX":
            notes.append(f"{path} (hidden)")
        elif (path / "run.json").is_file():
            notes.append(f"{path} (a run's folder)")
        elif path.is_dir() and path.resolve() not in seen:
            yield from _walk(path, seen, notes)
        elif path.is_file():
            require_file(path)
            yield path
        else:
            notes.append(f"{path} (not a file, or a link to a folder that was read)")


def _download_text8() -> Path:
    from gensim import downloader

    try:
        with contextlib.redirect_stdout(sys.stderr):  # gensim prints its progress
            return Path(downloader.load(TEXT8, return_path=True))
    except Exception as error:  # gensim raises plain Exceptions too
        raise InputError(
            TEXT8,
            f"gensim could not download it ({error}). Check the connection, or download text8 "
            "yourself and give its path.",
        ) from None
