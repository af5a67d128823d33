"""Users' words stay text, wherever they are shown."""

import re


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def markdown_text(text: str) -> str:
    return re.sub(r"[^\w ,;:%']|_", lambda found: f"&#{ord(found[0])};", text)
