"""The lines of JSONL and CSV records, of which one value may be larger than memory."""

import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from softdebias.errors import InputError
from softdebias.io.reading import PART_BYTES, Source, line_pieces

LONG_RECORD = 1 << 20  # characters; from here on, a value that is still open goes to disk
MAX_RECORD = 100_000_000  # of what stays in memory
MAX_TOKEN = 1_000_000
_STAND_IN = re.compile("\udbff\udbff([0-9]+)\udbff")  # decoded text has no such characters


@dataclass(frozen=True)
class ValueSyntax:
    before: str  # matches a record up to the content of its last value
    content: str
    unescape: Callable[[str], str] = str


def _json_string(content: str) -> str:
    return str(json.loads(f'"{content}"', strict=False))


_JSON_STRING = r'(?:[^"\\\n]++|\\.)*+'
JSON = (ValueSyntax(rf'(?:[^"]*+"{_JSON_STRING}")*+[^"]*+"', _JSON_STRING, _json_string),)


def delimited_syntax(delimiter: str) -> tuple[ValueSyntax, ...]:
    mark = re.escape(delimiter)
    # In tab-separated text, an opening quotation mark may be a stray one.
    quoted = r'(?:[^"\t\n]++|"")*+' if delimiter == "\t" else r'(?:[^"]++|"")*+'
    plain = rf"[^{mark}\n]*+"
    cells = rf'(?:(?: *+"(?:[^"]++|"")*+"|(?! *"){plain}){mark})*+ *+'
    return (
        ValueSyntax(f'{cells}"', quoted, lambda content: content.replace('""', '"')),
        ValueSyntax(f'{cells}(?!")', plain),
    )


class RecordLines(ExitStack):
    """Whole lines, in which a short stand-in takes the place of a very long value."""

    def __init__(
        self, parts: Iterable[str], source: Source, syntaxes: tuple[ValueSyntax, ...]
    ) -> None:
        super().__init__()
        self._pieces, self._source, self._syntaxes = line_pieces(parts), source, syntaxes
        self._values: list[tuple[IO[str], ValueSyntax]] = []
        self._record: list[str] = []
        self._size, self._next_look = 0, LONG_RECORD
        self.number = 1  # of the line that comes next

    def end_record(self) -> None:
        self._record, self._size, self._next_look = [], 0, LONG_RECORD

    def __iter__(self) -> Iterator[str]:
        line: list[str] = []
        for piece in self._pieces:
            line.append(piece)
            self._size += len(piece)
            if self._size > self._next_look:
                line = [self._shortened("".join(line))]
            if line[-1].endswith("\n"):
                self._record.append("".join(line))
                line, self.number = [], self.number + 1
                yield self._record[-1]
        if line:
            self.number += 1
            yield "".join(line)

    def expand(self, value: str) -> Iterator[str]:
        """A parsed value's text, in pieces that may end inside a word."""
        for index, part in enumerate(_STAND_IN.split(value) if self._values else [value]):
            if index % 2 == 0:
                yield part
                continue
            stored, syntax = self._values[int(part)]
            stored.seek(0)
            try:
                yield from map(syntax.unescape, whole_words(_parts(stored), self._source))
            except ValueError:
                problem = "a long text has a faulty backslash escape. Export the file again."
                raise InputError(self._source, problem, self.number - 1) from None

    def _shortened(self, line: str) -> str:
        earlier = "".join(self._record)
        for syntax in self._syntaxes:
            if found := re.fullmatch(rf"{syntax.before}({syntax.content}).?", earlier + line, re.S):
                start = max(0, found.start(1) - len(earlier))
                line = line[:start] + self._store(line[start:], syntax)
                break
        self._size = len(earlier) + len(line)
        self._next_look = max(LONG_RECORD, min(2 * self._size, MAX_RECORD))
        if self._size > MAX_RECORD:
            problem = f"beside its long texts, this record has over {MAX_RECORD:,} characters"
            raise InputError(self._source, f"{problem}. Split it.", self.number)
        return line

    def _store(self, rest: str, syntax: ValueSyntax) -> str:
        """Reads to the value's end. Gives its stand-in, and what followed it."""
        stored = self.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))  # noqa: SIM115
        content = re.compile(syntax.content)
        while found := content.match(rest):
            stored.write(found[0])
            self.number += found[0].count("\n")
            rest = rest[found.end() :]
            # One character may be the first half of an escape.
            if rest not in ("", '"', "\\") or not (more := next(self._pieces, "")):
                break
            rest += more
        self._values.append((stored, syntax))
        return f"\udbff\udbff{len(self._values) - 1}\udbff{rest}"


def _parts(stream: IO[str]) -> Iterator[tuple[None, str]]:
    return ((None, part) for part in iter(lambda: stream.read(PART_BYTES), ""))


def whole_words(parts: Iterable[tuple[int | None, str]], source: Source) -> Iterator[str]:
    """The same text, in pieces that end in white space, except for the last."""
    unfinished = ""
    for number, part in parts:
        part = unfinished + part
        if unfinished and len(part.split(maxsplit=1)[0]) > MAX_TOKEN:
            problem = f"over {MAX_TOKEN:,} characters without a space. Separate the words."
            raise InputError(source, problem, number)
        unfinished = "" if not part or part[-1].isspace() else part.rsplit(maxsplit=1)[-1]
        yield part[: len(part) - len(unfinished)]
    yield unfinished
