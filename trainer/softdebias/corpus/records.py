"""The records of JSONL, CSV and Parquet files, as the fields that a caller asks for."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from softdebias.errors import InputError
from softdebias.io.delimited import DelimitedRows, is_numeric
from softdebias.io.header import Cells, find_header
from softdebias.io.reading import MAX_RECORD, MAX_TOKEN, PART_BYTES, numbered_lines, whole_words

TEXT_NAMES = {"text", "content", "body", "document", "article", "sentence", "paragraph"}
_SAMPLE = 50
_PROSE_WORDS = 4


@dataclass(frozen=True)
class Record:
    """Holds one record's text, and the values of the other fields that were asked for."""

    text: Iterable[str]  # in chunks, of which the last ends in a newline
    others: list[Any]
    line: int | None
    extras: Mapping[str, Any] | None = None  # the fields that `Fields.extra` matched, by name


@dataclass(frozen=True)
class Fields:
    """Says which fields to read: that of the text, and others by the flags that named them."""

    source: str
    text: str | None
    others: Mapping[str, str]
    say: Callable[[str], None]  # is told the format and the chosen field
    text_flag: str = "--text-field"
    extra: re.Pattern[str] | None = None  # fields with such names are also read, if there are any

    def extras(self, names: Iterable[str], chosen: Sequence[str]) -> list[str]:
        """Return the names that `extra` matches, apart from those that are already chosen."""
        return (
            [n for n in names if n not in chosen and self.extra.fullmatch(n)] if self.extra else []
        )

    def choose(self, samples: Mapping[str, Sequence[Any]], form: str) -> list[str]:
        """Return the name of the text's field and then the others, given samples of each field."""
        names = [self._choose_text(samples)]
        rest = [name for name in samples if name != names[0]]
        for flag, wanted in self.others.items():
            if (name := _named(wanted, rest)) is None:
                listed = ", ".join(rest[:30]) or "there are none"
                raise InputError(
                    self.source,
                    f"the first records have no field {wanted!r} beside their text, {names[0]!r}. "
                    f"Name one of the others with {flag}: {listed}.",
                )
            names.append(name)
        self.say(f"{form}, with the text in {names[0]!r}")
        return names

    def _choose_text(self, samples: Mapping[str, Sequence[Any]]) -> str:
        """Return the field that the user named, or one named like text, or the only text."""
        if self.text is not None:
            guesses: list[Sequence[str | None]] = [[_named(self.text, samples)]]
            problem = f"there is no field {self.text!r}"
        else:
            taken = {_named(wanted, samples) for wanted in self.others.values()}
            texts = {
                name: [text for text in map(_joined, values) if text and _has_words(text)]
                for name, values in samples.items()
                if name not in taken
            }
            prose = [name for name in texts if any(map(_is_prose, texts[name]))]
            problem = "it is not plain which field has the text"
            candidates = prose or [name for name in texts if texts[name]]
            guesses = [
                [name for name in samples if name.casefold() == "text"],
                [name for name in candidates if name.casefold() in TEXT_NAMES],
                candidates,
            ]
        for names in guesses:
            if len(names) == 1 and names[0] is not None:
                return names[0]
        listed = ", ".join(list(samples)[:30])
        raise InputError(
            self.source, f"{problem}. Name one of these with {self.text_flag}: {listed}."
        )

    def document(self, value: Any, field: str, line: int | None = None) -> Iterable[str]:
        """Return a field's value as the chunks of `Record.text`. Refuse one that is not text."""
        if (text := _joined(value)) is None and value is not None:
            problem = f"the field {field!r} does not hold text. Name another with {self.text_flag}."
            raise InputError(self.source, problem, line)
        text = document_text(text or "")
        if len(text) <= MAX_TOKEN:
            return [text]
        starts = range(0, len(text), PART_BYTES)
        return whole_words(((line, text[n : n + PART_BYTES]) for n in starts), self.source)


def _named(wanted: str, names: Iterable[str]) -> str | None:
    alike = [name for name in names if name.casefold() == wanted.casefold()]
    return wanted if wanted in alike else alike[0] if len(alike) == 1 else None


def _joined(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    return value if isinstance(value, str) else None


def _has_words(text: str) -> bool:
    """Tell whether a value has words, unlike a date or a code."""
    opening = text[:200]
    is_sequence = len(opening.split()) >= _PROSE_WORDS  # even numbers may be its tokens
    return is_sequence or sum(map(str.isalpha, opening)) > sum(map(str.isdigit, opening))


def _is_prose(text: str) -> bool:
    return len(text[:9999].split()) >= _PROSE_WORDS


def document_text(text: str) -> str:
    """Clean a text's carriage returns and NULs, and end it with a newline."""
    return text.replace("\r", "\n").replace("\0", " ") + "\n"


def jsonl_records(chunks: Iterable[str], fields: Fields) -> Iterator[Record]:
    """Yield a record for each line of JSONL."""
    records = json_objects(chunks, fields.source)
    sample = list(islice(records, _SAMPLE))
    names = dict.fromkeys(name for _, record in sample for name in record)
    field, *others = fields.choose({n: [r.get(n) for _, r in sample] for n in names}, "JSONL")
    for number, record in chain(sample, records):
        if field not in record:
            problem = f"this record has no field {field!r}. Mend or remove the line."
            raise InputError(fields.source, problem, number)
        text = fields.document(record[field], field, number)
        extras = {name: record[name] for name in fields.extras(record, [field, *others])}
        yield Record(text, [record.get(name) for name in others], number, extras)


def json_objects(chunks: Iterable[str], source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each line of JSONL as an object, with its number."""
    for number, line in numbered_lines(chunks, source, MAX_RECORD):
        if line.isspace():
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                source,
                "this is not one whole JSON object. Write one object a line (JSONL); if this line "
                "is the last, the file is cut off.",
                number,
            )
        yield number, record


def csv_records(chunks: Iterable[str], fields: Fields) -> Iterator[Record]:
    """Yield a record for each row of CSV or TSV. Without a header, columns are named from 1."""
    table = DelimitedRows(chunks, fields.source)
    rows = iter(table)
    if not (sample := list(islice(rows, _SAMPLE))):
        return
    known = {fields.text.casefold()} if fields.text and not fields.text.isdigit() else TEXT_NAMES

    def is_names(cells: Cells, _: object) -> bool:
        return any(cell.casefold() in known for cell in cells) and not _has_data(cells)

    found = find_header(sample, is_names, _has_data, is_sure=False)  # a name may be a question
    sample = found.rows
    names = found.names if found.has_header else [str(n + 1) for n in range(len(sample[0][1]))]
    columns = {n: [r[i] for _, r in sample if i < len(r)] for i, n in enumerate(names) if n}
    form = f"a table with the header {table.delimiter.join(names[:8])!r}"
    chosen = fields.choose(columns, form if found.has_header else "a table with no header")
    column, *others = map(names.index, chosen)
    extra = {name: names.index(name) for name in fields.extras(columns, chosen)}
    for number, row in chain(sample, rows):
        if len(names) == 1:  # with one column, a delimiter is just unquoted punctuation
            row = [" ".join(row)]
        if any(row[len(names) :]) or len(row) <= column:
            raise InputError(
                fields.source,
                f"this row has {len(row)} cells, and the header {len(names)}. Put quotes "
                "around text with the delimiter; if the row is the last, the file is cut off.",
                number,
            )
        values = [row[index] if index < len(row) else "" for index in others]
        extras = {name: row[index] if index < len(row) else "" for name, index in extra.items()}
        yield Record(fields.document(row[column], chosen[0], number), values, number, extras)


def _has_data(cells: Cells) -> bool:
    return any(is_numeric(cell) or _is_prose(cell) for cell in cells)


def parquet_records(stream: IO[bytes], fields: Fields) -> Iterator[Record]:
    """Yield a record for each row of a Parquet file."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        problem = "reading Parquet needs pyarrow: pip install pyarrow"
        raise InputError(fields.source, problem) from None
    try:
        file = pyarrow.parquet.ParquetFile(stream)
        samples: dict[str, list[Any]] = {name: [] for name in file.schema_arrow.names}
        if fields.text is None and "text" not in samples:
            textual = [f.name for f in file.schema_arrow if _holds_strings(pyarrow, f.type)]
            for batch in islice(file.iter_batches(_SAMPLE, columns=textual), 1):
                samples |= batch.to_pydict()
        names = fields.choose(samples, "Parquet")
        extra = fields.extras(samples, names)
        for batch in file.iter_batches(1024, columns=names + extra):
            for row in zip(*(batch[name].to_pylist() for name in names + extra), strict=True):
                text, *others = row[: len(names)]
                extras = dict(zip(extra, row[len(names) :], strict=True))
                yield Record(fields.document(text, names[0]), others, None, extras)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        problem = f"the Parquet file is damaged or cut off ({error}). Copy it again."
        raise InputError(fields.source, problem) from None


def _holds_strings(pyarrow: Any, kind: Any) -> bool:
    kind = getattr(kind, "value_type", kind)  # the type of a list's or a dictionary's items
    return kind in (pyarrow.string(), pyarrow.large_string()) or str(kind) == "string_view"
