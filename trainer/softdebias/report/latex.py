"""Write a table in LaTeX, for a paper. It needs the packages booktabs and graphicx."""

from softdebias.report.escaping import latex_text
from softdebias.report.tables import Cell, Table

_COLUMNS_THAT_FIT = 4


def latex_table(table: Table) -> str:
    """Return a `table` environment with the notes in its caption. A wide table is scaled to fit."""
    headings = (
        "\\shortstack[r]{"
        + "\\\\".join(f"{{{latex_text(word)}}}" for word in metric.title.split())
        + "}"
        for metric in table.metrics
    )
    # The braces keep a name's first character from being read as an option of the line break.
    rows = ([f"{{{latex_text(name)}}}", *map(_cell, cells)] for name, cells in table.rows.items())
    body = [
        f"\\begin{{tabular}}{{l{'r' * len(table.metrics)}}}",
        "\\toprule",
        " & ".join(["", *headings]) + " \\\\",
        "\\midrule",
        *(" & ".join(row) + " \\\\" for row in rows),
        "\\bottomrule",
        "\\end{tabular}",
    ]
    if len(table.metrics) > _COLUMNS_THAT_FIT:
        body = ["\\resizebox{\\linewidth}{!}{%", *body[:-1], body[-1] + "}"]
    caption = latex_text(" ".join([f"{table.title}.", *table.notes]))
    lines = ["% Needs \\usepackage{booktabs,graphicx}", "\\begin{table}", "\\centering"]
    return "\n".join([*lines, f"\\caption{{{caption}}}", *body, "\\end{table}", ""])


def _cell(cell: Cell) -> str:
    text = latex_text(cell.text).replace("-", "$-$")
    return f"{text} {{\\scriptsize {latex_text(cell.margin)}}}" if cell.margin else text
