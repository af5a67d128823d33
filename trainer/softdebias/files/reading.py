"""Opening input files, unpacking them, and turning their bytes into text."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from softdebias.errors import InputError

Source = str | Path  # how messages name a file, or a member of an archive

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile, OSError)
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def require_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(path, "this is a folder. Give the path of a file.")
    if not path.exists():
        raise InputError(path, "no such file. Check the path.")
    if not os.access(path, os.R_OK):
        raise InputError(path, "you may not read this file. Check its permissions.")


def file_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def peek(stream: IO[bytes], size: int) -> bytes:
    """The first bytes of a stream, which is left at its start."""
    head = stream.read(size)
    stream.seek(0)
    return head


@contextmanager
def decompressed(stream: IO[bytes], source: Source) -> Iterator[IO[bytes]]:
    """The stream's content, unpacked if its first bytes say gzip, bzip2 or xz."""
    try:
        head = peek(stream, 16)
        openers = (opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, head))
        yield next(openers, lambda same: same)(stream)
    except _DAMAGE as error:
        raise InputError(
            source, f"the file is damaged or cut off ({error}). Copy or download it again."
        ) from None


def zip_members(stream: IO[bytes], source: Source) -> Iterator[tuple[str, IO[bytes]]]:
    """The files of an archive by name, without the hidden ones that archivers add."""
    try:
        archive = zipfile.ZipFile(stream)
        for name in sorted(archive.namelist()):
            if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX/)", name):
                yield name, archive.open(name)
    except (RuntimeError, ValueError, OverflowError) as error:  # a password, an unknown method
        raise InputError(source, f"cannot open this archive ({error}). Unpack it.") from None


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The content of a file, which may be compressed or be the only file of a zip archive."""
    require_file(path)
    with path.open("rb") as raw:
        seekable = raw if raw.seekable() else io.BytesIO(raw.read())
        with decompressed(seekable, path) as stream:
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


def text_encoding(head: bytes, encoding: str | None = None) -> str:
    """A byte order mark decides. Without one it is `encoding`, or else UTF-8."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else encoding or "utf-8"


def decode(stream: IO[bytes], encoding: str | None = None) -> io.TextIOWrapper:
    """Text with \\n for every kind of line end. Invalid bytes survive as lone surrogates."""
    return io.TextIOWrapper(stream, text_encoding(peek(stream, 4), encoding), "surrogateescape")


def numbered_lines(
    stream: IO[bytes],
    source: Source,
    encoding: str | None = None,
    part_length: int | None = None,
    mend: str = "Save the file as UTF-8.",
) -> Iterator[tuple[int, str]]:
    """Lines with their newline, or parts of `part_length` with the number of their first line."""
    number, text, part = 1, decode(stream, encoding), ""
    try:
        while part := text.read(part_length) if part_length else text.readline():
            if "\0" in part:
                raise UnicodeError
            if not part.isascii():
                part.encode()  # fails on bytes that were not decoded
            yield number, part
            number, part = number + part.count("\n"), ""
    except UnicodeError:
        number += _UNDECODED.split(part)[0].count("\n")
        name = text.encoding.removesuffix("-sig").upper()
        stray = ", or it has a stray NUL character to remove" * ("\0" in part)
        raise InputError(source, f"this is not {name} text{stray}. {mend}", number) from None


def read_lines(path: Path) -> list[tuple[int, str]]:
    with open_bytes(path) as stream:
        return list(numbered_lines(stream, path))


def read_text(path: Path) -> str:
    return "".join(line for _, line in read_lines(path))
