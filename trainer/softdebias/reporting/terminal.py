"""Plain text for a terminal of 100 columns."""

import textwrap

from softdebias.corpus.tokens import CorpusFacts
from softdebias.errors import printable
from softdebias.reporting.tables import Table, run_tables
from softdebias.reporting.verdict import verdict
from softdebias.results import Results
from softdebias.wordsets.matching import Coverage

WIDTH = 100
_COLUMN, _FITTING = 7, 13


def wrap(text: str) -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        subsequent_indent="  ",
        break_on_hyphens=False,
        break_long_words=False,
    )


def format_table(table: Table) -> str:
    """Columns that do not fit go into a further block."""
    name_width = min(max(map(len, table.rows)), WIDTH - _COLUMN * min(len(table.metrics), _FITTING))
    headings = (metric.heading.partition(" ") for metric in table.metrics)
    grid = [("", list(texts)) for texts in zip(*(parts[::2] for parts in headings), strict=True)]
    for name, cells in table.rows.items():
        if len(name) > name_width:
            grid.append((name, []))
        grid.append((name if len(name) <= name_width else "", [cell.text for cell in cells]))
        grid.append(("", [cell.margin for cell in cells]))
    lines = [
        name.ljust(name_width) + "".join(f" {text:>6}" for text in texts[start : start + _FITTING])
        for start in range(0, len(table.metrics), _FITTING)
        for name, texts in grid
    ]
    return "\n".join([table.title, *filter(None, map(str.rstrip, lines)), *map(wrap, table.notes)])


def format_results(results: Results) -> str:
    """The main table comes last, where a terminal leaves it in view."""
    parts = [format_table(table) for table in reversed(run_tables(results))]
    if sentences := verdict(results):
        parts.append("\n".join(map(wrap, sentences)))
    return "\n\n".join(parts)


def format_corpus(facts: CorpusFacts) -> str:
    corpus = (
        f"Corpus: {facts.tokens_read:,} tokens read, {facts.tokens_kept:,} kept, of which "
        f"{facts.tokens_held_out:,} held out; {facts.vocabulary_size:,} words."
    )
    sizes = [
        f"{name} ({size.documents:,}; {size.tokens:,})" for name, size in facts.classes.items()
    ]
    classes = [f"Classes (documents; tokens): {', '.join(sizes)}."] if sizes else []
    return "\n".join(map(wrap, [corpus, *classes]))


def format_coverage(coverage: dict[str, Coverage]) -> str:
    """One count for each list. A WEAT test's four sets count as one list."""
    totals: dict[str, tuple[int, int]] = {}
    for title, counts in coverage.items():
        name = title.rpartition("/")[0] or title
        found, listed = totals.get(name, (0, 0))
        totals[name] = found + counts.found, listed + counts.listed
    text = ", ".join(f"{name}\ue000{found}/{listed}" for name, (found, listed) in totals.items())
    lines = [wrap(f"In the vocabulary: {text}.").replace("\ue000", " ")]
    respelled = {a: b for counts in coverage.values() for a, b in counts.respelled.items()}
    if respelled:
        examples = ", ".join(f"{a} as {b}" for a, b in list(respelled.items())[:3])
        lines.append(
            wrap(f"Found in another spelling: {len(respelled)} ({examples}; the JSON has all).")
        )
    return "\n".join(lines)
