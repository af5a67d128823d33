"""The vectors that a user names, with the rules by which their text was tokenised."""

from pathlib import Path
from typing import Any

from softdebias.config import Config
from softdebias.embedding.reading import VectorSource
from softdebias.notices import tell
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, read_json
from softdebias.words.phrases import chosen_tokenizer
from softdebias.words.tokenizer import Tokenizer


def chosen_source(
    name: str,
    config: Config,
    limit: int | None = None,
    allow_pickle: bool = False,
    given: Any = None,
) -> VectorSource:
    """The options give the rules, or else the run whose folder holds the file."""
    rules = chosen_tokenizer(config)
    folder = RunFolder.holding(Path(name)) if given is None and rules == Tokenizer() else None
    if folder:
        stored = read_json(folder.identity, Identity).config
        rules = Tokenizer(stored["keep_case"], stored["pretokenized"], stored.get("language"))
        if rules.language or rules.pretokenized:
            tell(f"{name}: texts are tokenised as in its run, {folder.root}.")
    return VectorSource(name, limit, allow_pickle, given, config.encoding, rules)
