"""From what the user named to a list of files."""

import contextlib
import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock

from softdebias.errors import InputError
from softdebias.io.reading import require_file
from softdebias.notices import warn

STANDARD_INPUT = "-"
TEXT8 = "text8"
_SKIPPED_SHOWN = 10


@dataclass(frozen=True)
class CorpusFile:
    path: Path
    name: str  # for messages, and for telling CSV by its suffix
    in_folder: bool = False  # so it is skipped, and not refused, if it is no text
    is_stream: bool = False  # so `path` is a copy


@dataclass(frozen=True)
class Sentences:
    """Text that a program hands over, each piece with a newline at its end."""

    texts: Iterable[str]
    name: str = "sentences"


def find_files(
    inputs: Sequence[str], scratch: Path, skipped: list[str], is_run_folder: Callable[[Path], bool]
) -> list[CorpusFile]:
    """Streams can be read only once, so they are copied into `scratch`."""
    files: list[CorpusFile] = []

    def add_copy(stream: IO[bytes], name: str) -> None:
        with (copy := scratch / f"stream-{len(files)}").open("wb") as out:
            shutil.copyfileobj(stream, out)
        files.append(CorpusFile(copy, name, is_stream=True))

    def walk(folder: Path, seen: set[Path]) -> None:
        if not os.access(folder, os.R_OK | os.X_OK):
            raise InputError(folder, "you may not read this folder. Check its permissions.")
        seen.add(folder.resolve())
        for path in sorted(folder.iterdir()):
            if path.name.startswith(".") or path.name == "__MACOSX":
                skipped.append(f"{path} (hidden)")
            elif is_run_folder(path):
                skipped.append(f"{path} (a run's folder)")
            elif path.is_dir() and path.resolve() not in seen:
                walk(path, seen)
            elif path.is_file():
                require_file(path)
                files.append(CorpusFile(path, str(path), in_folder=True))
            else:
                skipped.append(f"{path} (not a file, or a link to a folder that was read)")

    for name in inputs:
        path = Path(name)
        if name == TEXT8 and not path.exists():
            files.append(CorpusFile(_download_text8(), name))
        elif name == STANDARD_INPUT:
            if sys.stdin is None:
                raise InputError(
                    "standard input", "it is closed. Pipe the text in, or name a file."
                )
            add_copy(sys.stdin.buffer, "standard input")
        elif path.is_dir():
            walk(path, set())
        else:
            require_file(path)
            if path.is_file():
                files.append(CorpusFile(path, name))
            else:
                with path.open("rb") as pipe:
                    add_copy(pipe, name)
    return files


def warn_of_skipped(skipped: list[str]) -> None:
    """Each is a name, and then the reason in brackets."""
    if not skipped:
        return
    reasons = Counter(each.rpartition(" (")[2].removesuffix(")") for each in skipped)
    counted = "; ".join(f"{count:,} ({reason})" for reason, count in reasons.items())
    more = f", and {len(skipped) - _SKIPPED_SHOWN} more" if len(skipped) > _SKIPPED_SHOWN else ""
    warn(f"Skipped files: {counted}.", f"Names: {', '.join(skipped[:_SKIPPED_SHOWN])}{more}.")


def _download_text8() -> Path:
    from gensim import downloader

    # gensim would ask its site even for a file that is there. It moves one in only when whole.
    if (path := Path(downloader.BASE_DIR, TEXT8, "text8.gz")).is_file():
        return path
    try:
        lock = FileLock(Path(downloader.BASE_DIR, "text8.lock"))
        with lock, contextlib.redirect_stdout(sys.stderr):  # gensim prints its progress
            return path if path.is_file() else Path(downloader.load(TEXT8, return_path=True))
    except Exception as error:  # gensim raises plain Exceptions too
        raise InputError(
            TEXT8,
            f"gensim could not download it ({error}). Check the connection, or download text8 "
            "yourself and give its path.",
        ) from None
