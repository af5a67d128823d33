"""Format plain text for a terminal of 100 columns."""

import textwrap

from softdebias.attribute.matching import Coverage
from softdebias.corpus.tokens import Corpus
from softdebias.errors import printable
from softdebias.notices import detail, log
from softdebias.report.audit_tables import audit_tables
from softdebias.report.run_tables import run_tables, short_table
from softdebias.report.score_tables import asked_table
from softdebias.report.tables import Table
from softdebias.results import Results

WIDTH = 100
_GAP = 2
THIN_SHARE = 1 / 3
_MOSTLY_RARE = (
    "exempt",
    "equalize",
    "control",
    "analogies",
)  # these lists are long, and any part of one is enough


def wrap(text: str) -> str:
    """Make text printable and wrap it to the terminal, indenting each line after the first."""
    return textwrap.fill(
        printable(text),
        WIDTH,
        subsequent_indent="  ",
        break_on_hyphens=False,
        break_long_words=False,
    )


def format_table(table: Table) -> str:
    """Return a table as aligned text, followed by its notes.

    Headings break between words. Columns that do not fit go into a further block.
    """
    names = [printable(name) for name in table.rows]
    name_width = max(map(len, names))
    blocks: list[list[list[str]]] = [[]]
    for index, metric in enumerate(table.metrics):
        texts = [str(cells[index]) for cells in table.rows.values()]
        title = printable(metric.title)
        width = max(map(len, [*texts, *title.split()]))
        heading = textwrap.wrap(title, width, break_on_hyphens=False)
        taken = name_width + sum(len(column[0]) for column in blocks[-1])
        if blocks[-1] and taken + width + _GAP > WIDTH:
            blocks.append([])
        blocks[-1].append([text.rjust(width + _GAP) for text in (*heading, *texts)])
    lines = [printable(table.title)]
    for block in filter(None, blocks):
        height = max(map(len, block))
        columns = [[name.ljust(name_width) for name in names], *block]
        padded = ([" " * len(column[0])] * (height - len(column)) + column for column in columns)
        lines += ["".join(parts).rstrip() for parts in zip(*padded, strict=True)]
    return "\n".join([*lines, *map(wrap, table.notes)])


def format_results(results: Results, verbose: bool = False) -> str:
    """Return the tests and audits that the user added, the short table and the verdict.

    With `verbose`, all other tables come before them, so that the verdict stays in view.
    """
    tables = [asked_table(results), *audit_tables(results), short_table(results)]
    if verbose:
        tables = list(reversed(run_tables(results)))
    parts = [format_table(table) for table in tables if table]
    if verdict := results.verdict:
        if verbose and verdict.notes:
            parts.append("\n".join(map(wrap, verdict.notes)))
        commands = (f"{one.purpose}:\n  {printable(one.command)}" for one in verdict.leading_advice)
        parts.append("\n".join([*map(wrap, verdict.sentences), *commands]))
    return "\n\n".join(parts)


def format_corpus(corpus: Corpus) -> str:
    """Describe how a corpus was read, with its counts of tokens, words and classes."""
    facts = corpus.facts
    *forms, start = corpus.description
    counts = (
        f"{facts.tokens_read:,} tokens, {facts.tokens_kept:,} kept; "
        f"{facts.vocabulary_size:,} words."
    )
    sizes = [
        f"{name} ({size.documents:,}; {size.tokens:,})" for name, size in facts.classes.items()
    ]
    classes = [f"Classes (documents; tokens): {', '.join(sizes)}."] if sizes else []
    return "\n".join([*forms, *map(wrap, [f"{counts} {start}", *classes])])


def tell_coverage(coverage: dict[str, Coverage]) -> None:
    """Log how much of each word list the vocabulary has.

    Without --verbose, only the lists that it has too little of are shown.
    """
    detail(format_coverage(coverage))
    if thin := format_thin_lists(coverage):
        log.info(thin)


def format_thin_lists(coverage: dict[str, Coverage]) -> str:
    """Name the word lists that the vocabulary has too little of, or return "" if there are none."""
    thin = {
        name: (found, listed)
        for name, (found, listed) in _list_totals(coverage).items()
        if found < THIN_SHARE * listed and not (found and name in _MOSTLY_RARE)
    }
    return _counts("The vocabulary has few words of", thin) if thin else ""


def _list_totals(coverage: dict[str, Coverage]) -> dict[str, tuple[int, int]]:
    """Count the words found and listed for each list. A WEAT test's four sets count as one."""
    totals: dict[str, tuple[int, int]] = {}
    for title, counts in coverage.items():
        name = title.rpartition("/")[0] if title.startswith(("weat/", "names/")) else title
        found, listed = totals.get(name, (0, 0))
        totals[name] = found + counts.found, listed + counts.listed
    return totals


def _counts(title: str, totals: dict[str, tuple[int, int]]) -> str:
    glue = "\ue000"  # a space at which no line breaks
    text = ", ".join(f"{name}{glue}{found}/{listed}" for name, (found, listed) in totals.items())
    return wrap(f"{title}: {text}.").replace(glue, " ")


def format_coverage(coverage: dict[str, Coverage]) -> str:
    """Say how much of each word list was found, and which words only in another spelling."""
    lines = [_counts("In the vocabulary", _list_totals(coverage))]
    respelled = {a: b for counts in coverage.values() for a, b in counts.respelled.items()}
    if respelled:
        examples = ", ".join(f"{a} as {b}" for a, b in list(respelled.items())[:3])
        lines.append(
            wrap(f"Found in another spelling: {len(respelled)} ({examples}; the JSON has all).")
        )
    return "\n".join(lines)
