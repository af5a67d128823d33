"""`convert`: the same vectors in another format. `debias` writes through this too."""

from dataclasses import replace
from pathlib import Path

from softdebias.config import Config
from softdebias.config.options import TOKEN_OPTIONS
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.odd_keys import OddKeyRule
from softdebias.embedding.reading import VectorSource
from softdebias.embedding.writing import is_binary_name, with_writable_keys, write_vectors
from softdebias.errors import InputError
from softdebias.experiment.cards.check import Check
from softdebias.experiment.cards.contents import card_for
from softdebias.experiment.cards.facts import CardFacts
from softdebias.experiment.cards.staging import staged
from softdebias.experiment.cards.writing import write_card
from softdebias.io.writing import exists_already
from softdebias.notices import warn
from softdebias.results import Card


class Output:
    """The path and format to write vectors in, checked before any work."""

    def __init__(
        self, path: Path, source: VectorSource, config: Config, odd_keys: OddKeyRule
    ) -> None:
        if path.exists():
            raise exists_already(path)
        self.path = path
        self._source_name = source.name
        self._odd_keys = odd_keys
        self.is_folder = config.format == "model2vec"
        try:
            if not self.is_folder:
                is_binary_name(path)
        except InputError:
            if config.format or not source.is_model:  # a model stays one, unless the name says not
                raise
            self.is_folder = True
        self._unfit = ["--limit"] if source.limit else []
        self._unfit += [f"--{key}" for key in TOKEN_OPTIONS if getattr(config, key)]

    def writable(self, embedding: Embedding) -> Embedding:
        """Return the rows that can be written here, or refuse the embedding."""
        if not self.is_folder:
            embedding = with_writable_keys(self._source_name, embedding, self._odd_keys)
            if embedding.model:
                warn(f"{self.path} gets the model's whole words, but not its subword tokens.")
        elif embedding.model and self._unfit:
            problem = "a static model is written whole, with its own tokenizer"
            raise InputError(self._unfit[0], f"{problem}. Leave this option out.")
        elif embedding.model:
            embedding.model.require_no_head()
        return embedding

    def as_written(self, embedding: Embedding) -> Embedding:
        """Return the embedding as a reader of the output will get it, with or without a model."""
        if not self.is_folder:
            return replace(embedding, model=None)
        from softdebias.embedding.model_writing import model_of_words  # it takes a while to import

        return replace(
            embedding, model=embedding.model or model_of_words(embedding, str(self.path))
        )

    def write(self, embedding: Embedding) -> None:
        """Write the embedding as a file of vectors or as a model2vec folder."""
        self._write(self.path, embedding)

    def write_with_card(self, embedding: Embedding, facts: CardFacts) -> tuple[Card, list[Check]]:
        """Write the embedding and its card, so that the vectors are never there without it."""
        with staged(self.path) as draft:
            self._write(draft, embedding)
            card, checks = card_for(self.path, draft, embedding, facts)
            write_card(draft, card)
        return card, checks

    def _write(self, path: Path, embedding: Embedding) -> None:
        if not self.is_folder:
            write_vectors(path, embedding, new=True)
            return
        from softdebias.embedding.model_writing import write_model  # it takes a while to import

        write_model(path, embedding)


def convert(source: VectorSource, out: Path, config: Config, drop_odd_keys: bool) -> Embedding:
    """Write the source's vectors to `out`, and return what was written."""
    odd_keys: OddKeyRule = "drop" if drop_odd_keys else "refuse"
    output = Output(out, source, config, odd_keys)
    embedding = output.writable(source.load(odd_keys))
    output.write(embedding)
    return embedding
