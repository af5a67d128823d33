"""The records of JSONL, CSV and Parquet files, as the fields that a caller asks for."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from softdebias.errors import InputError
from softdebias.io.delimited import DelimitedRows, NumberedCells, is_numeric
from softdebias.io.lines import JSON, RecordLines

TEXT_NAMES = {"text", "content", "body", "document", "article", "sentence", "paragraph"}
_SAMPLE = 50
_TITLE_ROWS = 5
_PROSE_WORDS = 4


@dataclass(frozen=True)
class Record:
    text: Iterable[str]  # in pieces, of which the last ends in a newline
    others: list[Any]
    line: int | None


@dataclass(frozen=True)
class Fields:
    """Which fields to read: the text's, and others by the flags that named them."""

    source: str
    text: str | None
    others: Mapping[str, str]
    say: Callable[[str], None]  # gets what was chosen
    text_flag: str = "--text-field"

    def choose(self, samples: Mapping[str, Sequence[Any]], form: str) -> list[str]:
        """The text's field, and then the others."""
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
        """The named field; else the one that is called like text, or the only one with any."""
        if self.text is not None:
            guesses, problem = [[_named(self.text, samples)]], f"there is no field {self.text!r}"
        else:
            taken = {_named(wanted, samples) for wanted in self.others.values()}
            texts = {
                name: [text for text in map(_joined, values) if text and not is_numeric(text[:50])]
                for name, values in samples.items()
                if name not in taken
            }
            problem = "it is not plain which field has the text"
            guesses = [
                [name for name in samples if name.casefold() == "text"],
                [name for name in texts if name.casefold() in TEXT_NAMES and texts[name]],
                [name for name in texts if texts[name]],
                [name for name in texts if any(map(_is_prose, texts[name]))],
            ]
        for names in guesses:
            if len(names) == 1 and names[0] is not None:
                return names[0]
        listed = ", ".join(list(samples)[:30])
        raise InputError(
            self.source, f"{problem}. Name one of these with {self.text_flag}: {listed}."
        )

    def document(self, value: Any, field: str, line: int | None = None) -> str:
        if (text := _joined(value)) is None and value is not None:
            problem = f"the field {field!r} does not hold text. Name another with {self.text_flag}."
            raise InputError(self.source, problem, line)
        return document_text(text or "")


def _named(wanted: str, names: Iterable[str]) -> str | None:
    alike = [name for name in names if name.casefold() == wanted.casefold()]
    return wanted if wanted in alike else alike[0] if len(alike) == 1 else None


def _joined(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    return value if isinstance(value, str) else None


def _is_prose(text: str) -> bool:
    # The second test is for the stand-in of a very long value.
    return len(text[:9999].split()) >= _PROSE_WORDS or "\udbff" in text


def _plain(text: str) -> str:
    return text.replace("\r", "\n").replace("\0", " ")


def document_text(text: str) -> str:
    return _plain(text) + "\n"


def jsonl_records(parts: Iterable[str], fields: Fields) -> Iterator[Record]:
    with RecordLines(parts, fields.source, JSON) as lines:
        records = _objects(lines, fields.source)
        sample = list(islice(records, _SAMPLE))
        names = dict.fromkeys(name for _, record in sample for name in record)
        field, *others = fields.choose({n: [r.get(n) for _, r in sample] for n in names}, "JSONL")
        for number, record in chain(sample, records):
            if field not in record:
                problem = f"this record has no field {field!r}. Mend or remove the line."
                raise InputError(fields.source, problem, number)
            text = lines.expand(fields.document(record[field], field, number))
            yield Record(map(_plain, text), [record.get(name) for name in others], number)


def _objects(lines: RecordLines, source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for line in lines:
        lines.end_record()
        try:
            record = json.loads(line, strict=False) if line.strip() else None
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict):
            yield lines.number - 1, record
        elif line.strip():
            raise InputError(
                source,
                "this is not one whole JSON object. Write one object a line (JSONL); if this line "
                "is the last, the file is cut off.",
                lines.number - 1,
            )


def csv_records(parts: Iterable[str], fields: Fields) -> Iterator[Record]:
    with DelimitedRows(parts, fields.source) as table:
        rows = table.rows()
        if not (sample := list(islice(rows, _SAMPLE))):
            return
        header, sample = _split_header(sample, fields.text)
        names = header or [str(number + 1) for number in range(len(sample[0][1]))]
        columns = {n: [r[i] for _, r in sample if i < len(r)] for i, n in enumerate(names) if n}
        form = f"a table with the header {table.delimiter.join(names[:8])!r}"
        chosen = fields.choose(columns, form if header else "a table with no header")
        column, *others = map(names.index, chosen)
        for number, row in chain(sample, rows):
            if len(names) == 1:  # so a delimiter is punctuation that nobody quoted
                row = [" ".join(row)]
            if any(row[len(names) :]) or len(row) <= column:
                raise InputError(
                    fields.source,
                    f"this row has {len(row)} cells, and the header {len(names)}. Put quotes "
                    "around text with the delimiter; if the row is the last, the file is cut off.",
                    number,
                )
            values = [row[index] if index < len(row) else "" for index in others]
            yield Record(table.expand(row[column] + "\n"), values, number)


def _split_header(
    sample: list[NumberedCells], wanted: str | None
) -> tuple[list[str] | None, list[NumberedCells]]:
    """Column names and the rows under them. Rows above the header are titles."""
    filled = [sum(map(bool, row)) for _, row in sample]
    usual = Counter(filled).most_common(1)[0][0]
    start = next(index for index, count in enumerate(filled) if count >= min(2, usual))
    known = {wanted.casefold()} if wanted and not wanted.isdigit() else TEXT_NAMES
    # A lone name such as "text" heads one column, whatever delimiters its rows leave unquoted.
    for index, (_, row) in enumerate(sample[: start + 1 if usual > 1 else _TITLE_ROWS]):
        if len(row) == 1 and row[0].casefold() in known:
            return row, sample[index + 1 :]
    for index, (_, row) in enumerate(sample[start:_TITLE_ROWS], start):
        if known & {cell.casefold() for cell in row} and not any(map(is_numeric, row)):
            return row, sample[index + 1 :]
        if filled[index] >= usual and not wanted:  # only a row with gaps heads groups of columns
            break
    if any(_is_prose(cell) or is_numeric(cell) for cell in sample[start][1]):
        return None, sample[start:]
    return sample[start][1], sample[start + 1 :]


def parquet_records(stream: IO[bytes], fields: Fields) -> Iterator[Record]:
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
        for batch in file.iter_batches(1024, columns=names):
            for text, *others in zip(*(batch[name].to_pylist() for name in names), strict=True):
                yield Record([fields.document(text, names[0])], others, None)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        problem = f"the Parquet file is damaged or cut off ({error}). Copy it again."
        raise InputError(fields.source, problem) from None


def _holds_strings(pyarrow: Any, kind: Any) -> bool:
    kind = getattr(kind, "value_type", kind)  # of a list or a dictionary
    return kind in (pyarrow.string(), pyarrow.large_string()) or str(kind) == "string_view"
