"""Users' words stay text, wherever they are shown."""

import re

from softdebias.errors import printable


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def markdown_text(text: str) -> str:
    return re.sub(r"[^\w ,;:%']|_", lambda found: f"&#{ord(found[0])};", text)


def commonmark_text(text: str) -> str:
    """For a file that is also read raw, within a line. A backslash stops markup, and links."""
    return re.sub(r"[\\`*_\[\]<>&|~#$@{]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "`": r"\`{}"}
    | {"±": r"$\pm$", "†": r"$\dagger$", "\n": " "}
)


def latex_text(text: str) -> str:
    return text.translate(_LATEX)
