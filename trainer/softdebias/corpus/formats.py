"""Telling a corpus file's format, and getting its text. A newline ends a document."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import IO

from softdebias.corpus import records, vector_files
from softdebias.corpus.records import TEXT_NAMES, Fields, Record
from softdebias.corpus.sources import CorpusFile, sidecar_kinds
from softdebias.corpus.vector_files import USE_INIT, VECTORS
from softdebias.corpus.wikipedia import wikipedia_text
from softdebias.errors import InputError
from softdebias.io import reading
from softdebias.io.reading import whole_words

WIKIPEDIA_DUMP = "a Wikipedia dump"

_CUT_DUMP = "a dump that is cut off, without its unfinished last page"
_OPENING_BYTES = 4096
_MAX_ARCHIVE_DEPTH = 2
_ENCODING_MEND = "Name its encoding with --encoding, such as cp1252 or utf-16-le."
_ANNOTATED = re.compile(r"(#.*\n|\n)*+([\d.-]+(\t[^\t\n]+){9}\n+){2}")  # ten columns a word
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz|\.bz2|\.xz|\.zst)?$", re.IGNORECASE)
# Unlike prose, a header has no space after a comma.
_TABLE_HEADER = re.compile(r'[\w" -]*([,;\t](?! )[\w" -]*)+\n')
_WIKIPEDIA = re.compile(r"(<\?xml[^>]*>\s*)?<mediawiki[\s>]")
_MARKUP = re.compile(r"<(!doctype\s|html[\s>]|\?xml\s|tei[\s>])|\{\\rtf", re.IGNORECASE)
_JSON = re.compile(r'((#|//|```).*\n\s*)*+(\{\s*"|\[\s*(\{\s*"|"[^\n]*",\s*"))')
_NOT_TEXT = re.compile(rb"%PDF|\x89PNG|\xff\xd8\xff|GIF8[79]a|.{257}ustar\W", re.S)


@dataclass(frozen=True)
class Reading:
    """Reads corpus files in any format, and keeps track of what it read and skipped."""

    encoding: str = "utf-8"
    text_field: str | None = None
    other_fields: dict[str, str] = field(default_factory=dict)  # by the flags that named them
    text_flag: str = "--text-field"
    extra_fields: re.Pattern[str] | None = None  # the names of fields to read if there are any
    # These two are filled in as files are read.
    forms: dict[str, list[str]] = field(default_factory=dict)  # file names, by format
    skipped: list[str] = field(default_factory=list)

    def records(self, file: CorpusFile) -> Iterator[tuple[str, Record]]:
        """Yield each record with its file's name. A file without fields is one record."""
        reading.require_file(file.path)
        return self._read(io.FileIO(file.path), file.name, file.in_folder, 0)

    def description(self) -> list[str]:
        """Return sentences that say which files were read in which format."""
        return [
            f"Read {names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''} as {form}."
            for form, names in self.forms.items()
        ]

    def _read(
        self, raw: IO[bytes], name: str, optional: bool, depth: int
    ) -> Iterator[tuple[str, Record]]:
        with reading.decompressed(raw, name) as stream:
            if (
                not reading.peek(stream, 4).startswith(reading.ZIP_MAGIC)
                or depth == _MAX_ARCHIVE_DEPTH
            ):
                yield from ((name, record) for record in self._parse(stream, name, optional))
                return
            members = dict(reading.zip_members(stream, name))
            if "[Content_Types].xml" in members or "mimetype" in members:
                self._pass_over(name, "an office document", optional)
                return
            kinds = sidecar_kinds(
                [(m, reading.peek(content, _OPENING_BYTES)) for m, content in members.items()]
            )
            for (member, content), kind in zip(members.items(), kinds, strict=True):
                if kind:
                    self._pass_over(f"{name}/{member}", kind, optional=True)
                    continue
                yield from self._read(content, f"{name}/{member}", True, depth + 1)

    def _parse(self, stream: IO[bytes], name: str, optional: bool) -> Iterator[Record]:
        def say(form: str) -> None:
            self.forms.setdefault(form, []).append(name)

        head = reading.peek(stream, _OPENING_BYTES)
        opening = self._opening(head)
        chunks = reading.checked_text(stream, name, self.encoding, _ENCODING_MEND)
        fields = Fields(
            name, self.text_field, self.other_fields, say, self.text_flag, self.extra_fields
        )
        if head.startswith(b"PAR1\x15"):
            yield from records.parquet_records(stream, fields)
        elif vector_files.is_binary_vectors(head):
            self._pass_over(name, VECTORS, optional)
        elif _NOT_TEXT.match(head) or (optional and _is_binary(opening)):
            self._pass_over(name, "not text", optional)
        elif _WIKIPEDIA.match(opening) and not self.other_fields:
            say(WIKIPEDIA_DUMP)
            yield Record(
                _checked(wikipedia_text(stream, name, partial(say, _CUT_DUMP)), name), [], None
            )
        elif _MARKUP.match(opening):
            self._pass_over(name, "HTML, XML or RTF markup", optional)
        elif _ANNOTATED.match(opening):
            self._pass_over(name, "CoNLL-U annotation", optional)
        elif _JSON.match(opening):
            yield from records.jsonl_records((chunk for _, chunk in chunks), fields)
        elif self._holds_vectors(stream, opening, optional):
            self._pass_over(name, VECTORS, optional)
        elif _TABLE_NAME.search(name) or self._has_header(opening):
            yield from records.csv_records((chunk for _, chunk in chunks), fields)
        elif self.other_fields:
            problem = f"this has no fields, so {next(iter(self.other_fields))} cannot be read"
            raise InputError(name, f"{problem}. Give only CSV, JSONL or Parquet.")
        else:
            say("plain text, with a document on each line")
            yield Record(_checked(chain(whole_words(chunks, name), ["\n"]), name), [], None)

    def _pass_over(self, name: str, kind: str, optional: bool) -> None:
        """Skip a file that is no corpus if it is `optional`, and otherwise refuse it."""
        if not optional and kind == VECTORS:
            raise InputError(name, f"these are {VECTORS}. {USE_INIT}")
        if not optional:
            mend = "Unpack it, or extract its text, and give that as the corpus."
            raise InputError(name, f"this is {kind}. {mend}")
        self.skipped.append(f"{name} ({kind})")

    def _opening(self, head: bytes) -> str:
        try:
            return "".join(reading.decode(io.BytesIO(head), self.encoding, "replace")).lstrip()
        except UnicodeError:  # reading the text then says what is wrong
            return ""

    def _holds_vectors(self, stream: IO[bytes], opening: str, optional: bool) -> bool:
        """Tell whether the file holds word vectors as text.

        A table whose fields the user or its header names never counts, whatever else it holds.
        """
        if self._has_header(opening) or (not optional and (self.text_field or self.other_fields)):
            return False
        head = reading.peek(stream, vector_files.HEAD_BYTES)
        return vector_files.is_text_vectors(self._opening(head))

    def _has_header(self, opening: str) -> bool:
        """Tell whether the first line names a wanted field, which makes the file a table."""
        header = _TABLE_HEADER.match(opening)
        known = {self.text_field.casefold()} if self.text_field else TEXT_NAMES
        known = known | {name.casefold() for name in self.other_fields.values()}
        return bool(header and known & set(re.split(r'[,;\t"\n]', header[0].casefold())))


def _checked(text: Iterable[str], name: str) -> Iterator[str]:
    """Name the file if it proves damaged later, since its text is unpacked only on demand."""
    with reading.naming_damage(name):
        yield from text


def _is_binary(opening: str) -> bool:
    # UTF-16 without a byte order mark has NULs too. That is text, which needs --encoding.
    return "\0" in opening and bool(re.search("[\x01-\x08\x0e-\x1a]|\0\0\0\0", opening))
