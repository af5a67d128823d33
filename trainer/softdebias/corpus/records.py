"""The text field of JSONL, CSV and Parquet files."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

from softdebias.corpus.labels import Labels
from softdebias.errors import InputError
from softdebias.files.delimited import NumberedCells, delimited_rows, is_numeric
from softdebias.files.reading import Lines

TEXT_NAMES = {"text", "content", "body", "document", "article", "sentence", "paragraph"}
_SAMPLE = 50
_PROSE_WORDS = 4


def choose_field(samples: Mapping[str, Sequence[Any]], wanted: str | None, source: str) -> str:
    """The named field; else the one that is called like text, or the only one that holds any."""
    textual = {
        name: [value for value in values if isinstance(value, str) and not is_numeric(value)]
        for name, values in samples.items()
    }
    if wanted is not None:
        guesses = [[name for name in samples if name == wanted]]
        guesses += [[name for name in samples if name.casefold() == wanted.casefold()]]
    else:
        guesses = [
            [name for name in samples if name.casefold() == "text"],
            [name for name in textual if name.casefold() in TEXT_NAMES and any(textual[name])],
            [name for name, values in textual.items() if any(values)],
            [name for name, values in textual.items() if any(map(_is_prose, values))],
        ]
    for names in guesses:
        if len(names) == 1:
            return names[0]
    problem = (
        f"there is no field {wanted!r}" if wanted else "it is not plain which field has the text"
    )
    problem = f"{problem}. Name one of these with --text-field: {', '.join(list(samples)[:30])}."
    raise InputError(source, problem)


def _is_prose(text: str) -> bool:
    return len(text.split(maxsplit=_PROSE_WORDS)) >= _PROSE_WORDS


def jsonl_text(
    lines: Lines, wanted: str | None, source: str, labels: Labels | None
) -> Iterator[str]:
    records = ((number, _record(line, source, number)) for number, line in lines if line.strip())
    sample = list(islice(records, _SAMPLE))
    names = dict.fromkeys(name for _, record in sample for name in record)
    field = choose_field(
        {n: [record.get(n) for _, record in sample] for n in names}, wanted, source
    )
    class_field = labels.choose_field(names, field, source) if labels else ""
    for number, record in chain(sample, records):
        if field not in record:
            problem = f"this record has no field {field!r}. Mend or remove the line."
            raise InputError(source, problem, number)
        text = _document(record[field], field, source, number)
        if labels:
            labels.add(record.get(class_field), text, source, number)
        yield text


def _record(line: str, source: str, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(
            source,
            "this is not one whole JSON object. Write one object a line (JSONL); if this line is "
            "the last, the file is cut off.",
            number,
        )
    return record


def _document(value: Any, field: str, source: str, number: int | None = None) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = " ".join(value)
    if not isinstance(value, str | None):
        problem = f"the field {field!r} does not hold text. Name another with --text-field."
        raise InputError(source, problem, number)
    return document_text(value or "")


def document_text(text: str) -> str:
    return text.replace("\r", "\n").replace("\0", " ") + "\n"


def csv_text(lines: Lines, wanted: str | None, source: str, labels: Labels | None) -> Iterator[str]:
    rows = delimited_rows((line for _, line in lines), source)
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        return
    names, sample = _split_header(sample, wanted)
    columns = {n: [row[i] for _, row in sample if i < len(row)] for i, n in enumerate(names) if n}
    column = names.index(choose_field(columns, wanted, source))
    class_column = names.index(labels.choose_field(names, names[column], source)) if labels else 0
    for number, row in chain(sample, rows):
        if len(names) == 1:  # so a delimiter is punctuation that nobody quoted
            yield " ".join(row) + "\n"
        elif any(row[len(names) :]) or len(row) <= column:
            raise InputError(
                source,
                f"this row has {len(row)} cells, and the header {len(names)}. Put quotes around "
                "text that holds the delimiter; if the row is the last, the file is cut off.",
                number,
            )
        else:
            text = row[column] + "\n"
            if labels:
                labels.add(
                    row[class_column] if class_column < len(row) else "", text, source, number
                )
            yield text


def _split_header(
    sample: list[NumberedCells], wanted: str | None
) -> tuple[list[str], list[NumberedCells]]:
    """Column names and the rows under them. Rows above the header are titles."""
    filled = [sum(map(bool, row)) for _, row in sample]
    usual = Counter(filled).most_common(1)[0][0]
    start = next(index for index, count in enumerate(filled) if count >= min(2, usual))
    known = {wanted.casefold()} if wanted and not wanted.isdigit() else TEXT_NAMES
    # A lone name such as "text" heads one column, whatever delimiters its rows leave unquoted.
    for index, (_, row) in enumerate(sample[: start + 1 if usual > 1 else 5]):
        if len(row) == 1 and row[0].casefold() in known:
            return row, sample[index + 1 :]
    first = sample[start][1]
    is_named = known & {cell.casefold() for cell in first} and not any(map(is_numeric, first))
    if is_named or not any(_is_prose(cell) or is_numeric(cell) for cell in first):
        return first, sample[start + 1 :]
    return [str(number) for number in range(1, len(first) + 1)], sample[start:]


def parquet_text(
    stream: IO[bytes], wanted: str | None, source: str, labels: Labels | None
) -> Iterator[str]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(source, "reading Parquet needs pyarrow: pip install pyarrow") from None
    try:
        file = pyarrow.parquet.ParquetFile(stream)
        sample = next(file.iter_batches(_SAMPLE), None)
        if sample is None:
            return
        field = choose_field(sample.to_pydict(), wanted, source)
        fields = (
            [field, labels.choose_field(sample.schema.names, field, source)] if labels else [field]
        )
        for batch in file.iter_batches(1024, columns=fields):
            for values in zip(*(batch[name].to_pylist() for name in fields), strict=True):
                text = _document(values[0], field, source)
                if labels:
                    labels.add(values[1], text, source, None)
                yield text
    except (pyarrow.ArrowException, UnicodeError) as error:
        problem = f"the Parquet file is damaged or cut off ({error}). Copy it again."
        raise InputError(source, problem) from None
