"""The vectors that a user names, with the rules by which their text was tokenised."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from softdebias.config import HUB, Config
from softdebias.embedding.credit import card_of, licence_files, record_of, terms_in, weights_in
from softdebias.embedding.embedding import Embedding, fingerprint
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError, printable
from softdebias.experiment.chosen import chosen_tokenizer
from softdebias.io.reading import file_sha256
from softdebias.metrics.direct import REMOVED
from softdebias.notices import tell, warn
from softdebias.results import Card, EarlierStep, Score, Source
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
        sha256 = file_sha256(model.weights)
        return Source(name, sha256, location, *terms, _steps_of(model.folder, sha256))
    if source.given is not None or not path.is_file():
        return Source(name, fingerprint(embedding))
    sha256 = file_sha256(path)
    location = printable(path.absolute())
    return Source(name, sha256, location, terms_in(card_of(path)), [], _steps_of(path, sha256))


def has_weights(location: str, sha256: str | None) -> bool:
    """Return whether the file or model folder at `location` is there, and has this checksum."""
    with suppress(InputError, OSError, StopIteration):
        weights = weights_in(Path(location))
        return weights.is_file() and file_sha256(weights) == sha256
    return False


def _steps_of(vectors: Path, sha256: str) -> list[EarlierStep]:
    """Return the debiasings that the card of these vectors records, the oldest first."""
    record = record_of(vectors)
    if not record.is_file():
        return []
    try:
        card = read_json(record, Card)
    except InputError:
        card = None
    if not card or card.sha256 != sha256:
        warn(f"{record} is not a card of these very vectors, so no earlier step is taken from it.")
        return []
    step = EarlierStep(
        debiased=[card.attribute] if card.debiased is None else card.debiased,
        attribute=card.attribute,
        method=card.method,
        options=card.options,
        source_name=card.source.name if card.source else None,
        source_sha256=card.source.sha256 if card.source else None,
        lost_its_direction=card.after.get("direct_bias", Score(None)).note == REMOVED,
        before=card.before,
    )
    return [*card.earlier, step] if step.debiased else card.earlier
