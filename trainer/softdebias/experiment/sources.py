"""The vectors that a user names, with the rules by which their text was tokenised."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from softdebias.config import HUB, Config
from softdebias.embedding.credit import card_of, licence_files, terms_in
from softdebias.embedding.embedding import Embedding, fingerprint
from softdebias.embedding.reading import VectorSource
from softdebias.errors import printable
from softdebias.experiment.chosen import chosen_tokenizer
from softdebias.io.reading import file_sha256
from softdebias.notices import tell
from softdebias.results import Source
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, read_json
from softdebias.words.tokenizer import Tokenizer


def chosen_source(
    name: str,
    config: Config,
    limit: int | None = None,
    allow_pickle: bool = False,
    given: Any = None,
) -> VectorSource:
    """Return the source of the named vectors, with the rules for tokenising texts for them.

    The rules come from the options, or else from the run whose folder holds the file.
    """
    rules = chosen_tokenizer(config)
    folder = RunFolder.holding(Path(name)) if given is None and rules == Tokenizer() else None
    if folder:
        rules = rules_of_a_run(read_json(folder.identity, Identity).config)
        if rules.language or rules.pretokenized:
            tell(f"{name}: texts are tokenised as in its run, {folder.root}.")
    return VectorSource(name, limit, allow_pickle, given, config.encoding, rules)


def rules_of_a_run(stored: Mapping[str, Any]) -> Tokenizer:
    """Return the tokenizer that a run's stored options describe, without its phrases."""
    return Tokenizer(stored["keep_case"], stored["pretokenized"], stored.get("language"))


def described(source: VectorSource, embedding: Embedding) -> Source:
    """Return the record of where vectors came from: name, checksum, location and licence.

    `embedding` is what was loaded from `source`.
    """
    name = printable(source.name)
    path = Path(source.name)
    if model := embedding.model:
        assert model.folder and model.weights
        location = name if name.startswith(HUB) else printable(path.absolute())
        terms = terms_in(card_of(model.folder)), licence_files(model.folder)
        return Source(name, file_sha256(model.weights), location, *terms)
    if source.given is not None or not path.is_file():
        return Source(name, fingerprint(embedding))
    return Source(name, file_sha256(path), printable(path.absolute()), terms_in(card_of(path)))
