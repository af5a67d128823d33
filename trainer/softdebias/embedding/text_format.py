"""Text vectors: word2vec and fastText with a header, GloVe without."""

import csv
import re
import statistics
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import IO

import numpy as np

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.odd_keys import OddKeyRule, printable_key
from softdebias.embedding.rows import RowCollector, count_mismatch
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.io.header import Cells, find_header, is_numbered
from softdebias.io.reading import decode, numbered_lines
from softdebias.notices import tell, warn

HEADER = re.compile(r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,9})[ \t]*")
# Only these separate fields: a no-break space can be part of a key.
_FIELD = re.compile(r"[^ \t\n]+")
_FRACTION = re.compile(r"[ \t]*-?\d*\.\d+([eE][-+]?\d+)?[ \t]")
_BATCH = 2048

Line = tuple[int, str]


def read_text_vectors(
    path: Path,
    stream: IO[bytes],
    limit: int | None,
    encoding: str | None,
    odd_keys: OddKeyRule,
    has_newlines: bool,
) -> Embedding:
    """Read up to `limit` vectors from a text file or a CSV table.

    In a file that `has_newlines`, a carriage return within a line belongs to its key.
    """
    raw_lines = numbered_lines(decode(stream, keeps_returns=has_newlines), path)
    ended = ((number, _with_plain_end(text)) for number, text in raw_lines)
    lines: Iterator[Line] = (line for line in ended if line[1].strip(" \t\n"))
    opening = list(islice(lines, 21))
    if not opening:
        raise InputError(path, "the file is empty. Export the vectors again.")
    if delimiter := _table_delimiter(max((text for _, text in opening[-3:]), key=len)):
        filled = (line for line in chain(opening, lines) if line[1].strip(f"{delimiter} \n"))
        lines = (_from_table(line, delimiter, path) for line in filled)
        opening = list(islice(lines, 21))
    declared = None
    if header := HEADER.fullmatch(opening[0][1].rstrip("\n")):
        declared = int(header[1])
        dim = int(header[2])
        opening = opening[1:]
    else:
        dim = statistics.mode(_trailing_numbers(text) for _, text in opening[::-1])
    if opening[1:] and dim >= 2:
        values = [(number, _FIELD.findall(text)[-dim:]) for number, text in opening[:2]]
        table = find_header(values, _is_names, _is_values)
        if table.has_header and table.rows and len(table.names) == dim:
            tell(f"{path}: line {opening[0][0]} is read as the columns' names.")
            opening = opening[1:]
    if len(opening) > 2 and all(_FRACTION.match(text) for _, text in opening):
        problem = "its rows have numbers, but no words. Put each word before its numbers."
        raise InputError(path, problem, opening[0][0])
    if dim < 2:
        raise InputError(
            path,
            "these are not word vectors. Each line must be a word and then its numbers, with "
            "spaces between them and a point in decimals.",
            1,
        )
    rows = RowCollector(path, dim, encoding, odd_keys)
    lines = chain(opening, lines)
    wanted = islice(lines, limit)
    while batch := list(islice(wanted, _BATCH)):
        keys, vectors = _parse_plain(batch, dim) or _parse_each(path, batch, dim)
        rows.add(keys, vectors, [number for number, _ in batch])
    if declared is not None and rows.rows_read > declared:
        if (rows.rows_read, keys[-1]) != (declared + 1, "<unk>"):  # GloVe does not count that row
            raise count_mismatch(path, declared, None)
        declared += 1
    if declared is not None and rows.rows_read not in (declared, limit):
        raise count_mismatch(path, declared, rows.rows_read)
    return _without_counts(rows.finish(), path)


def _with_plain_end(line: str) -> str:
    return line.rstrip("\r\n") + "\n" if line.endswith(("\r", "\r\n")) else line


def _table_delimiter(row: str) -> str | None:
    """Return the delimiter of a row that a spreadsheet or pandas saved, and otherwise None."""
    for delimiter in ";,":
        ends = row.strip().rstrip(delimiter).rsplit(delimiter, 2)[1:]
        if len(ends) == 2 and all(is_number(cell.strip(' "').replace(",", ".")) for cell in ends):
            return delimiter
    return None


def _from_table(line: Line, delimiter: str, path: Path) -> Line:
    """Rewrite a CSV row as a line of the text format, with points for decimal commas."""
    try:
        key, *values = next(csv.reader([line[1]], delimiter=delimiter, strict=True))
    except csv.Error as error:
        raise InputError(path, f"this row is not valid CSV ({error}). Mend it.", line[0]) from None
    return line[0], f"{key}\t{' '.join(values).replace(',', '.')}\n"


def _is_names(cells: Cells, _: object) -> bool:
    """Tell whether a row numbers the columns. A shorter run, such as 0 1 2, may be a vector."""
    return len(cells) > 3 and (is_numbered(cells) or is_numbered(cells, first=1))


def _is_values(cells: Cells) -> bool:
    """Tell whether a row is a vector. One decimal is enough, so a typing error makes no header."""
    numbers = list(filter(is_number, cells))
    return numbers == cells or not all(map(str.isdigit, numbers))


def _without_counts(embedding: Embedding, path: Path) -> Embedding:
    """Drop a first or last column of far larger whole numbers, which are word counts."""
    sample = np.abs(embedding.vectors[:1000].astype(np.float64))
    dim = embedding.vectors.shape[1]
    whole = (sample % 1 == 0).all(axis=0)
    sizes = sample.mean(axis=0)
    for place, column in (("first", 0), ("last", dim - 1)):
        is_alone = len(sample) > 9 and dim > 2 and whole[column] and whole.sum() == 1
        if is_alone and sizes[column] > 20 * np.delete(sizes, column).max():
            warn(f"{path}: each row's {place} number is large and whole, and left out as a count.")
            return Embedding(embedding.vocabulary, np.delete(embedding.vectors, column, axis=1))
    return embedding


def is_number(field: str) -> bool:
    """Tell whether a field is a float in ASCII, without the underscores that Python allows."""
    try:
        float(field)
    except ValueError:
        return False
    return field.isascii() and "_" not in field


def _trailing_numbers(text: str) -> int:
    return sum(1 for _ in takewhile(is_number, reversed(_FIELD.findall(text)[1:])))


def _parse_plain(batch: list[Line], dim: int) -> tuple[list[str], Matrix] | None:
    """Parse lines of a plain key and `dim` numbers quickly. Return None if any line differs."""
    parts = [text.partition("\t" if "\t" in batch[0][1] else " ") for _, text in batch]
    if any(not key or "\t" in key or key != key.strip(" ") or not rest for key, _, rest in parts):
        return None
    from softdebias.embedding.numbers import parse_rows  # only text needs numba

    vectors = parse_rows([rest for *_, rest in parts], dim)
    return None if vectors is None else ([key for key, *_ in parts], vectors)


def _parse_each(path: Path, batch: list[Line], dim: int) -> tuple[list[str], Matrix]:
    """Parse lines one by one, which allows keys with spaces and finds the line of a fault."""
    keys = []
    vectors = np.empty((len(batch), dim), dtype=np.float32)
    for index, (number, text) in enumerate(batch):
        fields = _FIELD.findall(text)
        key_parts = fields[:-dim]
        values = fields[-dim:]
        # A key may have spaces, but one that ends in a decimal has taken a value for its own.
        too_long = len(key_parts) > 1 and is_number(key_parts[-1]) and not key_parts[-1].isdigit()
        is_tab_ended = len(_FIELD.findall(text.partition("\t")[2])) == dim
        is_blank = len(fields) == dim and text[0] in " \t"
        try:
            if not (is_tab_ended or is_blank) and (not key_parts or too_long):
                raise ValueError
            with np.errstate(over="ignore"):
                vectors[index] = values
        except ValueError:
            raise InputError(path, _fault(fields, dim), number) from None
        keys.append(key_parts[0] if len(key_parts) == 1 else _spaced_key(text, dim))
    return keys, vectors


def _spaced_key(text: str, dim: int) -> str:
    """Return a key that has blanks in it. Those around it are dropped, unless they are all."""
    first_value = list(_FIELD.finditer(text))[-dim]
    key = text[: first_value.start() - 1]
    return key.strip(" \t") or key


def _fault(fields: list[str], dim: int) -> str:
    word = printable_key(fields[0])[:40]
    odd = [field for field in fields[1:][-dim:] if not is_number(field)]
    if odd and len(fields) > dim:
        problem = f"has {printable_key(odd[-1])[:40]!r} where a number belongs"
    else:
        problem = f"has {len(fields) - 1} values, not {dim}"
    return f"the row of {word!r} {problem}. Mend or remove it; if it is last, the file is cut off."
