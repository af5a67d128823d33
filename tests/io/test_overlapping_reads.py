"""Reading a table leaves the process's settings as they were, even when calls overlap."""

import csv
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import clevercsv
import openpyxl
from clevercsv.consistency import ConsistencyDetector

from softdebias.io.delimited import DelimitedRows
from softdebias.io.tables import list_text


def overlap(monkeypatch, owner, name, read):
    """Run `read` twice. If both can be in `owner.name` at once, the first in is the first out."""
    original = getattr(owner, name)
    first_is_in = threading.Event()
    both_are_in = threading.Barrier(2)

    def paused(*args, **kwargs):
        is_second = first_is_in.is_set()
        first_is_in.set()
        with suppress(threading.BrokenBarrierError):
            both_are_in.wait(0.3)
        if is_second:
            first.result(30)
        return original(*args, **kwargs)

    monkeypatch.setattr(owner, name, paused)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(read)
        assert first_is_in.wait(30)
        assert pool.submit(read).result() == first.result()


def test_a_long_cell_is_read_without_touching_the_field_limit():
    cell = "x" * 200_000
    limits = []

    def chunks():
        yield f"sep=,\n1,{cell}\n"
        limits.append(csv.field_size_limit())  # as another thread would see it, in mid-row
        yield f"2,{cell}\n"

    before = csv.field_size_limit()
    assert [cells[1] for _, cells in DelimitedRows(chunks(), "table")] == [cell, cell]
    assert limits == [before]


def test_overlapping_guesses_of_a_delimiter_give_back_clevercsvs_limit(monkeypatch):
    before = clevercsv.field_size_limit()
    overlap(
        monkeypatch,
        ConsistencyDetector,
        "compute_consistency_scores",
        lambda: DelimitedRows(["Title\na,b\nc,d;e,f\n"], "table").delimiter,
    )
    assert clevercsv.field_size_limit() == before


def test_overlapping_workbooks_give_back_the_warning_filters(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["he", "she"])
    book.save(path := tmp_path / "pairs.xlsx")
    before = list(warnings.filters)
    overlap(monkeypatch, openpyxl, "load_workbook", lambda: list_text(path, None))
    assert warnings.filters == before
