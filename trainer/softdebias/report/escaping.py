"""Escape users' words, so that no output format reads them as markup or as a formula."""

import re

from softdebias.errors import printable


def spreadsheet_text(text: str) -> str:
    """Add a leading apostrophe to a cell that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def markdown_text(text: str) -> str:
    """Escape text for TensorBoard's Markdown, with numeric character references."""
    return re.sub(r"[^\w ,;:%']|_", lambda found: f"&#{ord(found[0])};", text)


def commonmark_text(text: str) -> str:
    """Escape markup and links with backslashes, for Markdown that is also read raw.

    The result is safe only within a line, and not at the start of one.
    """
    return re.sub(r"[\\`*_\[\]<>&|~#$@{]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "`": r"\`{}"}
    | {"±": r"$\pm$", "†": r"$\dagger$", "\n": " "}
)


def latex_text(text: str) -> str:
    """Escape text for LaTeX, and turn its line breaks into spaces."""
    return text.translate(_LATEX)
