"""Small tables that users keep by hand: plain lines, CSV, TSV or a workbook."""

import io
import re
import warnings
import zipfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

from softdebias.errors import InputError
from softdebias.io.delimited import DelimitedRows, NumberedCells
from softdebias.io.reading import MAX_TEXT, read_text, require_file
from softdebias.io.turns import taking_turns
from softdebias.notices import tell

MAX_ROWS = 1_000_000
MAX_COLUMNS = 100


def is_workbook(path: Path) -> bool:
    """Tell by its content whether a file is an .xlsx workbook."""
    require_file(path)
    with suppress(Exception):  # reading it as text then says what is wrong
        if path.is_file():
            with zipfile.ZipFile(path) as archive:
                return "xl/workbook.xml" in archive.namelist()
    return False


def list_text(path: Path, encoding: str | None) -> str:
    """Read a file as text. A workbook gives its first sheet, as TSV."""
    if is_workbook(path):
        return _sheet_text(path)
    return read_text(path, encoding, "Save it as UTF-8, or name its --encoding.")


def table_rows(text: str, path: Path) -> list[NumberedCells]:
    """Split a text into rows of cells, without comments and Markdown's code fences."""
    marks = "#", "```"
    lines = ("\n" if line.lstrip().startswith(marks) else line for line in io.StringIO(text))
    rows = list(islice(DelimitedRows(["".join(lines)], path), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(path, f"this has over {MAX_ROWS:,} rows. Check that it is the list.")
    return rows


def _sheet_text(path: Path) -> str:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_TEXT:
                raise ValueError(f"it unpacks to over {MAX_TEXT:,} bytes")
        with path.open("rb") as stream, taking_turns(), warnings.catch_warnings(action="ignore"):
            first, *others = load_workbook(stream, read_only=True, data_only=True).worksheets
            first.reset_dimensions()  # some programs write wrong ones
            rows = list(islice(first.iter_rows(values_only=True), MAX_ROWS + 1))
    except Exception as error:  # openpyxl raises whatever the damage leads to
        raise InputError(path, f"cannot open this workbook ({error}). Save it as CSV.") from None
    if others:
        tell(f"{path}: only the first sheet, {first.title!r}, is read.")
    cells = (("" if cell is None else str(cell) for cell in row[:MAX_COLUMNS]) for row in rows)
    text = "\n".join("\t".join(re.sub(r"\s", " ", cell) for cell in row) for row in cells)
    return text if "\t" in text else text.replace("\n", "\t\n") + "\t"
