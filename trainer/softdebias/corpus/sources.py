"""From what the user named to a list of files."""

import gzip
import os
import re
import shutil
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path, PurePath
from typing import IO
from urllib.request import urlopen

from softdebias.corpus.vector_files import USE_INIT
from softdebias.errors import InputError
from softdebias.io.reading import require_file
from softdebias.io.writing import atomic_path
from softdebias.notices import tell, warn

STANDARD_INPUT = "-"
TEXT8 = "text8"
DESCRIPTION = "a dataset's description"
LICENCE = "a licence or notice"
CARD = "the card of vectors or a model"
MODEL = "a model's folder"
NUMBERS = "only numbers"
_DATASET_FILES = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json")
_CARD_NAME = re.compile(r"(.+\.)?card\.json|.+\.card\.md|(.+\.card|README)\.source-\d+\.md")
_WHICH = "MIT|BSD|APACHE|[AL]?GPL|MPL|CC|CC-BY(-NC|-SA|-ND)*|LESSER|LIB|DATA|CODE"
_ENDING = rf"(?i:([-._]({_WHICH})[-.\d]*)?(\.(txt|md|rst))?)"  # as in LICENSE-APACHE-2.0.txt
# These names are enough alone. A document may be called Notice.txt, so the others need the wording.
_LICENCE_NAME = re.compile(rf"((UN)?LICEN[CS]E|COPYING){_ENDING}|NOTICE|COPYRIGHT|CITATION(\.cff)?")
_LIKELY_NAME = re.compile(rf"(?i)(third.party.)?(licen[cs]e|copying|notice|copyright)s?{_ENDING}")
_LICENCE_WORDING = re.compile(
    rb"copyright\s+(\(c\)|\xc2\xa9|\d{4})|licen[cs]ed\s+under|permission\s+is\s+hereby\s+granted"
    rb"|creative\s*commons|(apache|mit|public)\s+licen[cs]e|all\s+rights\s+reserved",
    re.I,
)
_SKIPPED_SHOWN = 10
_PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class CorpusFile:
    """Describes one file of a corpus, and how it was found."""

    path: Path
    name: str  # for messages, and for telling CSV by its suffix
    in_folder: bool = False  # if so, a file that is not text is skipped and not refused
    is_stream: bool = False  # if so, `path` is a temporary copy


@dataclass(frozen=True)
class Sentences:
    """Holds text that a program hands over. Each string ends in a newline."""

    texts: Iterable[str]
    name: str = "sentences"


def find_files(
    inputs: Sequence[str], scratch: Path, skipped: list[str], is_run_folder: Callable[[Path], bool]
) -> list[CorpusFile]:
    """List the files that `inputs` name, and add those that are passed over to `skipped`.

    Streams can be read only once, so they are copied into `scratch`.
    """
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
            elif _is_model_folder(path):
                skipped.append(f"{path} ({MODEL})")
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
        elif _is_model_folder(path):
            raise InputError(path, f"this is {MODEL}. {USE_INIT}")
        elif path.is_dir():
            first = len(files)
            walk(path, set())
            files[first:] = _without_sidecars(files[first:], skipped)
        else:
            require_file(path)
            if path.is_file():
                files.append(CorpusFile(path, name))
            else:
                with path.open("rb") as pipe:
                    add_copy(pipe, name)
    return files


def _is_model_folder(folder: Path) -> bool:
    paths = (folder / "model.safetensors", folder / "tokenizer.json")
    return all(map(os.path.isfile, paths))  # pathlib's test raises in a folder that may not be read


def _without_sidecars(files: list[CorpusFile], skipped: list[str]) -> list[CorpusFile]:
    reasons = sidecar_kinds([(file.name, _opening(file.path)) for file in files])
    skipped += [f"{file.name} ({why})" for file, why in zip(files, reasons, strict=True) if why]
    return [file for file, why in zip(files, reasons, strict=True) if not why]


def sidecar_kinds(files: Sequence[tuple[str, bytes]]) -> list[str | None]:
    """Give each file's reason to be skipped, or None, from its path and its first bytes.

    Files of numbers are read if there is no text, and the rest if there is nothing else.
    """
    kinds = [_sidecar_kind(PurePath(path).name, opening) for path, opening in files]
    if None in kinds:
        return kinds
    return [None if kind == NUMBERS or NUMBERS not in kinds else kind for kind in kinds]


def _sidecar_kind(name: str, opening: bytes) -> str | None:
    if name in _DATASET_FILES or (name == "README.md" and opening.startswith(b"---")):
        return DESCRIPTION
    if _CARD_NAME.fullmatch(name):
        return CARD
    if _LICENCE_NAME.fullmatch(name) or (
        _LIKELY_NAME.fullmatch(name) and _LICENCE_WORDING.search(opening)
    ):
        return LICENCE
    return NUMBERS if opening.strip() and not opening.strip(b"0123456789.,;+-eE \t\r\n") else None


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def warn_of_skipped(skipped: list[str]) -> None:
    """Warn of skipped files. Each entry is a name, and then the reason in brackets."""
    if not skipped:
        return
    reasons = Counter(each.rpartition(" (")[2].removesuffix(")") for each in skipped)
    counted = "; ".join(f"{count:,} ({reason})" for reason, count in reasons.items())
    more = f", and {len(skipped) - _SKIPPED_SHOWN} more" if len(skipped) > _SKIPPED_SHOWN else ""
    warn(f"Skipped files: {counted}.", f"Names: {', '.join(skipped[:_SKIPPED_SHOWN])}{more}.")


def _download_text8() -> Path:
    from gensim import downloader

    path = Path(downloader.BASE_DIR, TEXT8, "text8.gz")  # where gensim's own download would be
    if path.is_file():
        return path
    address = f"{downloader.DOWNLOAD_BASE_URL}/{TEXT8}/{path.name}"
    tell(f"Downloading {address} to {path}, once.")
    with atomic_path(path) as partial:
        try:
            with urlopen(address, timeout=_PATIENCE_SECONDS) as response:
                partial.write_bytes(archive := response.read())
            gzip.decompress(archive)  # its checksum shows whether it came whole
        except (OSError, EOFError, HTTPException, zlib.error) as error:
            mend = "Check the connection, or download text8 yourself and give its path."
            raise InputError(TEXT8, f"the download failed ({error}). {mend}") from None
    return path
