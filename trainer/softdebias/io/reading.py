"""Opening input files, unpacking them, and turning their bytes into text."""

import codecs
import hashlib
import io
import lzma
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import webencodings
from xopen import xopen

from softdebias.errors import InputError

Source = str | Path  # how messages name a file, or a member of an archive

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
GIT_LFS = b"version https://git-lfs"
PART_BYTES = 1 << 15
# The limits are in characters.
MAX_TOKEN = 1_000_000
MAX_LINE = 10_000_000
MAX_RECORD = 100_000_000  # of JSONL or CSV
MAX_TEXT = 200_000_000  # of a file that is read whole
_DAMAGE = (EOFError, lzma.LZMAError, zipfile.BadZipFile, OSError)
_DAMAGE_BY_NAME = ("error", "IsalError", "ZstdError")  # xopen's backends differ by platform
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def require_file(path: Path) -> None:
    """Refuse a path that is a folder, is missing or may not be read."""
    if path.is_dir():
        raise InputError(path, "this is a folder. Give the path of a file.")
    if not path.exists():
        raise InputError(path, "no such file. Check the path.")
    if not os.access(path, os.R_OK):
        raise InputError(path, "you may not read this file. Check its permissions.")


def file_sha256(path: Path) -> str:
    """Return the SHA-256 of a file's bytes, in hexadecimal."""
    require_file(path)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def peek(stream: IO[bytes], size: int) -> bytes:
    """Return the first bytes of a stream, and leave the stream at its start."""
    head = stream.read(size)
    stream.seek(0)
    return head


@contextmanager
def decompressed(raw: Any, source: Source) -> Iterator[IO[bytes]]:
    """Open the content of an unbuffered stream, unpacking it if it is compressed."""
    raw.name = ""  # xopen would believe a suffix over the content
    with naming_damage(source), io.BufferedReader(raw) as buffered:
        yield xopen(buffered, "rb", threads=0)


@contextmanager
def naming_damage(source: Source) -> Iterator[None]:
    """Turn the errors of a damaged or cut-off file into an `InputError` that names it."""
    try:
        yield
    except Exception as error:
        if isinstance(error, _DAMAGE) or type(error).__name__ in _DAMAGE_BY_NAME:
            problem = f"the file is damaged or cut off ({error}). Copy or download it again."
            raise InputError(source, problem) from None
        raise


def zip_members(stream: IO[bytes], source: Source) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield each file of an archive with its name, except hidden ones that archivers add."""
    try:
        archive = zipfile.ZipFile(stream)
        for name in sorted(archive.namelist()):
            if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX/)", name):
                yield name, archive.open(name)
    except (RuntimeError, ValueError, OverflowError) as error:  # a password, an unknown method
        raise InputError(source, f"cannot open this archive ({error}). Unpack it.") from None


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file's content, which may be compressed or be the only file of a zip archive."""
    require_file(path)
    raw = io.FileIO(path) if path.is_file() else io.BytesIO(path.read_bytes())  # a pipe cannot seek
    with decompressed(raw, path) as stream:
        if not peek(stream, 4).startswith(ZIP_MAGIC):
            yield stream
            return
        members = dict(zip_members(stream, path))
        if len(members) != 1:
            listed = ", ".join(list(members)[:5])
            raise InputError(
                path,
                f"this archive or workbook holds {len(members)} files ({listed}). "
                "Unpack the one that you mean, or save it as text.",
            )
        yield members.popitem()[1]


def decode(
    stream: IO[bytes],
    encoding: str = "utf-8",
    errors: str = "surrogateescape",
    keeps_returns: bool = False,
) -> Iterator[str]:
    """Yield the text in chunks, with \\n for every line end.

    A byte order mark overrules `encoding`.
    """
    codec = codecs.lookup(encoding)
    raw = iter(lambda: stream.read(PART_BYTES), b"")
    if codec.name.startswith("utf-32"):  # webencodings would take its BOM for UTF-16's
        chunks = codecs.iterdecode(raw, encoding, errors)
    else:
        chunks, _ = webencodings.iter_decode(raw, webencodings.Encoding(encoding, codec), errors)
    line_ends = io.IncrementalNewlineDecoder(None, translate=not keeps_returns)
    yield from filter(None, map(line_ends.decode, chunks))
    yield from filter(None, [line_ends.decode("", final=True)])


def checked_text(
    stream: IO[bytes], source: Source, encoding: str = "utf-8", mend: str = "Save it as UTF-8."
) -> Iterator[tuple[int, str]]:
    """Yield chunks of the text, each with its first line's number. Refuse what is not text."""
    number = 1
    chunk = ""
    try:
        for chunk in decode(stream, encoding):
            if "\0" in chunk:
                raise UnicodeError
            if not chunk.isascii():
                chunk.encode()  # fails on bytes that were not decoded
            yield number, chunk
            number = number + chunk.count("\n")
            chunk = ""
    except UnicodeError:
        number += _UNDECODED.split(chunk)[0].count("\n")
        stray = " by a stray NUL character" if "\0" in chunk else ""
        problem = f"this is not {encoding.upper()} text, or it is damaged{stray}. {mend}"
        raise InputError(source, problem, number) from None


def numbered_lines(
    chunks: Iterable[str], source: Source, longest: int = MAX_LINE
) -> Iterator[tuple[int, str]]:
    """Yield each whole line with its number, from 1. A line keeps its newline."""
    number = 1
    unfinished = []
    length = 0
    for chunk in chain.from_iterable(map(io.StringIO, chunks)):  # also cut after each newline
        unfinished.append(chunk)
        if (length := length + len(chunk)) > longest:
            mend = "Check that it is the right file, or split the line."
            raise InputError(source, f"this line has over {longest:,} characters. {mend}", number)
        if chunk.endswith("\n"):
            yield number, "".join(unfinished)
            number = number + 1
            unfinished = []
            length = 0
    if unfinished:
        yield number, "".join(unfinished)


def whole_words(chunks: Iterable[tuple[int | None, str]], source: Source) -> Iterator[str]:
    """Cut the chunks again so that no word is split: all but the last end in white space."""
    unfinished = ""
    for number, chunk in chunks:
        chunk = unfinished + chunk
        if unfinished and len(chunk.split(maxsplit=1)[0]) > MAX_TOKEN:
            problem = f"over {MAX_TOKEN:,} characters without a space. Separate the words."
            raise InputError(source, problem, number)
        unfinished = "" if not chunk or chunk[-1].isspace() else chunk.rsplit(maxsplit=1)[-1]
        yield chunk[: len(chunk) - len(unfinished)]
    yield unfinished


def encoding_of(content: bytes, named: str | None) -> str:
    """Return UTF-8 if the content is valid in it, and otherwise the encoding that was named.

    --encoding serves all files of a command, and some of them may well be UTF-8.
    """
    return (
        named if named and _UNDECODED.search(content.decode(errors="surrogateescape")) else "utf-8"
    )


def read_text(path: Path, encoding: str | None = None, mend: str = "Save it as UTF-8.") -> str:
    """Read a whole text file, which may be compressed. `mend` is the advice if it is not text."""
    with open_bytes(path) as stream, io.StringIO() as text:
        encoding = encoding_of(peek(stream, MAX_TEXT) if encoding else b"", encoding)
        chunks = (chunk for _, chunk in checked_text(stream, path, encoding, mend))
        for _, line in numbered_lines(chunks, path):
            if text.write(line) and text.tell() > MAX_TEXT:
                problem = f"this has over {MAX_TEXT:,} characters. Check that it is the right file."
                raise InputError(path, problem)
        return text.getvalue()
