"""Telling a corpus file's format, and getting its text. A newline ends a document."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from softdebias.corpus.labels import Labels
from softdebias.corpus.records import TEXT_NAMES, csv_text, jsonl_text, parquet_text
from softdebias.corpus.sources import CorpusFile
from softdebias.corpus.wikipedia import wikipedia_text
from softdebias.errors import InputError
from softdebias.files import reading

MAX_TOKEN_LENGTH = 1_000_000
_OPENING_BYTES = 4096
_MAX_ARCHIVE_DEPTH = 2
_ENCODING_MEND = "Name its encoding with --encoding, such as cp1252 or utf-16-le."
_NO_FIELDS = "this has no fields, so --class-field cannot be read. Give only CSV, JSONL or Parquet."
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz|\.bz2|\.xz|\.zst)?$", re.IGNORECASE)
# Unlike prose, a header has no space after a comma.
_TABLE_HEADER = re.compile(r'[\w" -]*([,;\t](?! )[\w" -]*)+\n')
_WIKIPEDIA = re.compile(r"(<\?xml[^>]*>\s*)?<mediawiki[\s>]")
_MARKUP = re.compile(r"<(!doctype\s|html[\s>]|\?xml\s)|\{\\rtf", re.IGNORECASE)
_JSON = re.compile(r'((#|//|```).*\n\s*)*+(\{\s*"|\[\s*(\{\s*"|"[^\n]*",\s*"))')
_NOT_TEXT = re.compile(rb"%PDF|\x89PNG|\xff\xd8\xff|GIF8[79]a|.{257}ustar\W", re.S)


@dataclass(frozen=True)
class Reading:
    encoding: str = "utf-8"
    text_field: str | None = None
    labels: Labels | None = None  # it gets each record's class

    def text(self, file: CorpusFile, skipped: list[str]) -> Iterator[str]:
        """Pieces of text that each end between two words."""
        return self._read(io.FileIO(file.path), file.name, file.in_folder, skipped, 0)

    def _read(
        self, raw: IO[bytes], name: str, optional: bool, skipped: list[str], depth: int
    ) -> Iterator[str]:
        with reading.decompressed(raw, name) as stream:
            head = reading.peek(stream, _OPENING_BYTES)
            opening = self._opening(head)
            parts = reading.checked_text(stream, name, self.encoding, _ENCODING_MEND)
            lines = reading.numbered_lines(part for _, part in parts)
            if head.startswith(reading.ZIP_MAGIC) and depth < _MAX_ARCHIVE_DEPTH:
                members = dict(reading.zip_members(stream, name))
                if "[Content_Types].xml" in members or "mimetype" in members:
                    _pass_over(name, "an office document", optional, skipped)
                    return
                for member, content in members.items():
                    yield from self._read(content, f"{name}/{member}", True, skipped, depth + 1)
            elif head.startswith(b"PAR1\x15"):
                yield from parquet_text(stream, self.text_field, name, self.labels)
            elif _NOT_TEXT.match(head) or (optional and _is_binary(opening)):
                _pass_over(name, "not text", optional, skipped)
            elif _WIKIPEDIA.match(opening) and not self.labels:
                yield from wikipedia_text(stream, name)
            elif _MARKUP.match(opening):
                _pass_over(name, "HTML, XML or RTF markup", optional, skipped)
            elif _JSON.match(opening):
                yield from jsonl_text(lines, self.text_field, name, self.labels)
            elif _TABLE_NAME.search(name) or self._has_header(opening):
                yield from csv_text(lines, self.text_field, name, self.labels)
            elif self.labels:
                raise InputError(name, _NO_FIELDS)
            else:
                yield from _whole_words(parts, name)

    def _opening(self, head: bytes) -> str:
        try:
            return "".join(reading.decode(io.BytesIO(head), self.encoding, "replace")).lstrip()
        except UnicodeError:  # reading the text then says what is wrong
            return ""

    def _has_header(self, opening: str) -> bool:
        header = _TABLE_HEADER.match(opening)
        known = {self.text_field.casefold()} if self.text_field else TEXT_NAMES
        known = known | ({self.labels.field.casefold()} if self.labels else set())
        return bool(header and known & set(re.split(r'[,;\t"\n]', header[0].casefold())))


def _whole_words(parts: reading.Lines, name: str) -> Iterator[str]:
    unfinished = ""
    for number, part in parts:
        part = unfinished + part
        if unfinished and len(part.split(maxsplit=1)[0]) > MAX_TOKEN_LENGTH:
            problem = f"over {MAX_TOKEN_LENGTH:,} characters without a space. Separate the words."
            raise InputError(name, problem, number)
        unfinished = "" if part[-1].isspace() else part.rsplit(maxsplit=1)[-1]
        yield part[: len(part) - len(unfinished)]
    yield unfinished + "\n"


def _is_binary(opening: str) -> bool:
    # UTF-16 without a byte order mark has NULs too. That is text, which needs --encoding.
    return "\0" in opening and bool(re.search("[\x01-\x08\x0e-\x1a]|\0\0\0\0", opening))


def _pass_over(name: str, kind: str, optional: bool, skipped: list[str]) -> None:
    if not optional:
        problem = f"this is {kind}. Unpack it, or extract its text, and give that as the corpus."
        raise InputError(name, problem)
    skipped.append(f"{name} ({kind})")
