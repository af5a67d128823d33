"""Conversions between callers' objects, such as KeyedVectors, and the commands' own types."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from os import PathLike, fspath
from os.path import isfile
from typing import Any, TypeAlias

import numpy as np
from gensim.models import KeyedVectors

from softdebias.config import Config
from softdebias.corpus.records import document_text
from softdebias.corpus.sources import Sentences
from softdebias.corpus.tokens import BOUNDARY, Corpus
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.outside_encoder import Encodes, OutsideEncoder
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError
from softdebias.experiment.sources import chosen_source

PathName = str | PathLike[str]
CorpusLike = PathName | Iterable[PathLike[str]] | Iterable[str] | Iterable[Sequence[str]]
VectorsLike: TypeAlias = PathName | KeyedVectors
ModelLike: TypeAlias = VectorsLike | Encodes
VectorsBySeed: TypeAlias = VectorsLike | Sequence[VectorsLike]
_LONGEST_PATH = 4096


def corpus_inputs(corpus: CorpusLike) -> tuple[list[str] | Sentences, dict[str, object]]:
    """Return the paths or sentences to read, and the options that this form of corpus implies."""
    if isinstance(corpus, str) and ("\n" in corpus or len(corpus) > _LONGEST_PATH):
        raise InputError("corpus", "a string must be a path. For text, pass its .splitlines().")
    if isinstance(corpus, str | PathLike):
        return [fspath(corpus)], {}
    items = iter(corpus)
    first = next(items, "")
    if isinstance(first, PathLike):
        return [str(path) for path in (first, *items)], {}
    if isinstance(first, str) and "." in first and isfile(first):  # noqa: PTH113
        raise InputError(first, "strings in a list are sentences. Pass files as pathlib.Path.")
    sentences = Sentences(document_text(_line_of(item)) for item in chain([first], items))
    return sentences, {} if isinstance(first, str) else {"pretokenized": True}


def _line_of(sentence: object) -> str:
    if isinstance(sentence, str):
        return sentence
    tokens: list[Any] = list(sentence) if isinstance(sentence, Iterable) else [sentence]
    if not all(isinstance(token, str) for token in tokens):
        raise InputError("corpus", f"a sentence must be text or a list of words: {tokens[:5]}")
    return " ".join("_".join(token.split()) for token in tokens)


@dataclass(frozen=True)
class Reader:
    """The settings with which one call reads all of its vectors."""

    config: Config
    limit: int | None
    allow_pickle: bool

    def source(self, vectors: VectorsLike, name: str) -> VectorSource:
        """Return the source for a path or for KeyedVectors, which messages call `name`."""
        if self.limit is not None and self.limit < 1:
            raise InputError("limit", f"must be 1 or more, not {self.limit}.")
        if isinstance(vectors, str | PathLike):
            return chosen_source(fspath(vectors), self.config, self.limit, self.allow_pickle)
        if isinstance(vectors, Encodes):
            problem = "an encoder has no word vectors, so it can be only a variant of `compare`"
            raise InputError(name, f"{problem}, or go to `evaluate`. Here, give a model's folder.")
        if not isinstance(vectors, KeyedVectors):
            problem = "must be a path or KeyedVectors. For a gensim model, pass its .wv."
            raise InputError(name, problem)
        return chosen_source(name, self.config, self.limit, given=vectors)

    def subject(self, model: ModelLike, name: str, progress: bool) -> VectorSource | OutsideEncoder:
        """Return what `source` does or, for any other object with `encode`, its encoder."""
        if isinstance(model, Encodes) and not isinstance(model, str):
            return OutsideEncoder(name, model, progress)
        return self.source(model, name)

    def sources(self, vectors: VectorsBySeed, name: str) -> list[VectorSource]:
        """Return a source for each seed's vectors."""
        return [self.source(*each) for each in by_seed(vectors, name)]


def by_seed(given: Any, name: str) -> list[tuple[Any, str]]:
    """Return each seed's model with a name for messages. What is not in a list is one seed."""
    # A SentenceTransformer can be iterated over too, as its layers.
    is_list = isinstance(given, Iterable) and not isinstance(given, KeyedVectors | Encodes)
    return [(each, f"{name}-{n}") for n, each in enumerate(given if is_list else [given], 1)]


def as_list(texts: str | Iterable[str] | None) -> list[str]:
    """Return `texts` as a list. A single string is one item, and None is no items."""
    return [texts] if isinstance(texts, str) else list(texts or ())


def with_text_keys(vectors: VectorsLike) -> VectorsLike:
    """Return the vectors with integer keys turned into strings, in a copy that shares the table.

    A path is returned unchanged.
    """
    if not isinstance(vectors, KeyedVectors):
        return vectors
    keyed = copy.copy(vectors)
    keyed.index_to_key = list(map(_text_key, vectors.index_to_key))
    return keyed


def with_the_keys_of(original: VectorsLike, keyed: KeyedVectors) -> KeyedVectors:
    """Give `keyed` the keys and counts of `original`, in place, and return it.

    This undoes `with_text_keys`. The rows of `keyed` must be in the order of `original`, though
    some may be missing. If `original` is a path, nothing changes.
    """
    if not isinstance(original, KeyedVectors):
        return keyed
    first_rows: dict[object, int] = {}
    for row, key in enumerate(original.index_to_key):
        first_rows.setdefault(_text_key(key), row)
    rows = np.array([first_rows[key] for key in keyed.index_to_key])
    keyed.index_to_key = [original.index_to_key[row] for row in rows.tolist()]
    keyed.key_to_index = {key: row for row, key in enumerate(keyed.index_to_key)}
    # gensim has no counts for vectors that were added later.
    keyed.expandos = {name: one[rows[rows < len(one)]] for name, one in original.expandos.items()}
    return keyed


def _text_key(key: object) -> object:
    return str(key) if isinstance(key, Integral) else key


def with_counts(keyed: KeyedVectors, corpus: Corpus) -> KeyedVectors:
    """Store each word's count in `corpus`, held-out text included, in `keyed`, and return it."""
    held_out = corpus.held_out[corpus.held_out != BOUNDARY]
    counts = corpus.counts + np.bincount(held_out, minlength=len(corpus.counts))
    if len(counts) != len(keyed):  # a model's words are only some of its tokens
        counts = np.append(counts, 0)[
            [corpus.vocabulary.rows.get(k, -1) for k in keyed.index_to_key]
        ]
    keyed.expandos["count"] = counts
    return keyed


def keyed_vectors(embedding: Embedding) -> KeyedVectors:
    """Return `embedding` as gensim's KeyedVectors, which share its table."""
    keyed = KeyedVectors(embedding.vectors.shape[1])
    keyed.index_to_key = list(embedding.vocabulary.words)
    keyed.key_to_index = dict(embedding.vocabulary.rows)
    keyed.vectors = embedding.vectors
    keyed.next_index = len(embedding.vocabulary)
    return keyed
