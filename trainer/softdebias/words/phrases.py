"""The tokenizer that a command's options ask for, with its list of phrases."""

from pathlib import Path

from softdebias.config import Config
from softdebias.errors import InputError
from softdebias.io.tables import list_text
from softdebias.words.lists import WordList
from softdebias.words.tokenizer import MAX_PHRASE, Tokenizer

MAX_PHRASES = 100_000


def chosen_tokenizer(config: Config) -> Tokenizer:
    terms: list[str] = []
    if config.phrases:
        path = Path(config.phrases)
        terms = WordList(list_text(path, config.encoding), path, header=False).words()
        if len(terms) > MAX_PHRASES:
            raise InputError(path, f"this has over {MAX_PHRASES:,} terms. Keep the commoner ones.")
        if len(longest := max(terms, key=len, default="")) > MAX_PHRASE:
            problem = f"{longest[:30]!r}... has over {MAX_PHRASE} characters"
            raise InputError(path, f"{problem}. Put one term on each line.")
    return Tokenizer(config.keep_case, config.pretokenized, config.language, tuple(terms))
