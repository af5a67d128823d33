"""The user's list of terms that stay single tokens."""

from pathlib import Path

from softdebias.errors import InputError
from softdebias.io.tables import list_text
from softdebias.words.lists import WordList
from softdebias.words.tokenizer import MAX_PHRASE

MAX_PHRASES = 100_000


def read_phrases(path: Path, encoding: str | None) -> tuple[str, ...]:
    """Read the terms of --phrases, and refuse a list that is past the tokenizer's limits."""
    terms = WordList(list_text(path, encoding), path, header=False).words()
    if len(terms) > MAX_PHRASES:
        raise InputError(path, f"this has over {MAX_PHRASES:,} terms. Keep the commoner ones.")
    if len(longest := max(terms, key=len, default="")) > MAX_PHRASE:
        problem = f"{longest[:30]!r}... has over {MAX_PHRASE} characters"
        raise InputError(path, f"{problem}. Put one term on each line.")
    return tuple(terms)
