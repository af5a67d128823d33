"""Loading what several commands need, with the checks and notices that go with it."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version

from softdebias.errors import InputError
from softdebias.evaluation.direct import direction_firmness
from softdebias.evaluation.sembias import Questions, read_sembias
from softdebias.evaluation.space import Space
from softdebias.geometry.subspace import Matrix, class_directions, group_deviations, unit
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.reading import read_vectors
from softdebias.words.vocabulary import Vocabulary
from softdebias.wordsets.loading import load_wordset
from softdebias.wordsets.matching import MatchedWords, match_words
from softdebias.wordsets.wordset import GROUP_KEYS, WordSet

FIRM_DIRECTION = 0.6
RELIABLE_GROUPS = 10
RELIABLE_NAMES = 20
# A pair is reversed, and not just noisy, when it is this far against the other pairs.
REVERSED_COSINE = -0.3

log = logging.getLogger("softdebias")
log.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class VectorSource:
    """A file of vectors, or vectors that a program handed over."""

    name: str
    limit: int | None = None
    allow_pickle: bool = False
    given: Embedding | None = None

    def _read(self) -> Embedding:
        return self.given or read_vectors(Path(self.name), self.limit, self.allow_pickle)

    def load(self) -> Embedding:
        embedding = self._read()
        for note in embedding.notes:
            log.warning("%s: %s", self.name, note)
        return embedding

    def load_scorable(self, notes: list[str]) -> Embedding:
        embedding = self._read().without_zero_rows()
        notes += [f"{self.name}: {note}" for note in embedding.notes]
        return embedding


def load_words(path: str | Path | None) -> WordSet:
    notes: list[str] = []
    wordset = load_wordset(path, notes)
    for note in notes:
        log.warning(note)
    return wordset


def load_sembias(path: str | Path | None) -> Questions | None:
    return read_sembias(Path(path)) if path else None


def require_words(
    wordset: WordSet, vocabulary: Vocabulary, source: str, mend: str, hints: Sequence[str] = ()
) -> MatchedWords:
    words = match_words(wordset, vocabulary)
    if shortage := words.shortage():
        problem = f"{shortage}. {mend}, or name other pairs with --words."
        raise InputError(source, " ".join([problem, *hints]))
    return words


def require_k(k: int | None, words: MatchedWords, dim: int) -> int:
    k = words.rank if k is None else k
    most = min(words.max_k, dim - 1)
    if not 1 <= k <= most:
        raise InputError(
            "--k",
            f"{len(words.definitional)} pairs in {dim} dimensions give 1 to {most} directions, "
            f"not {k}. Change it.",
        )
    return k


def direction_warnings(name: str, space: Space) -> list[str]:
    words = space.words
    warnings = _reversed_pair_warnings(space.units, words)
    coverage = words.coverage["definitional"]
    if coverage.found < min(RELIABLE_GROUPS, coverage.listed):
        warnings.append(
            f"Only {coverage.found} of the {coverage.listed} definitional pairs are in the "
            "vocabulary, so the direction is a rough one."
        )
    firmness = direction_firmness(space).value
    if firmness is not None and firmness < FIRM_DIRECTION:
        warnings.append(
            f"{name}: the direction is not firm. One resample of the pairs in twenty has a cosine "
            f"under {firmness:.2f} with it. More text or more pairs would help."
        )
    return warnings


def names_warnings(words: MatchedWords) -> list[str]:
    """For a method that fits a direction on first names."""
    listed = min(map(len, words.wordset.names), default=0)
    if len(words.names) >= min(RELIABLE_NAMES, listed):
        return []
    return [
        f"Only {len(words.names)} first names of each class are in the vocabulary, too few for a "
        "reliable names direction. List others under `names`, or go without it."
    ]


def _reversed_pair_warnings(vectors: Matrix, words: MatchedWords) -> list[str]:
    if words.rank > 1:
        return []
    towards_first = class_directions(vectors[words.definitional])[0]
    known = load_wordset()
    checked = set(known.definitional + known.equalize + known.control)
    warnings = []
    for title in GROUP_KEYS:
        pairs = getattr(words, title)
        cosines = unit(group_deviations(vectors[pairs])[:, 0]) @ towards_first
        for rows in pairs[cosines < REVERSED_COSINE]:
            pair = tuple(words.vocabulary.words[row] for row in rows)
            if pair not in checked or words.wordset.definitional != known.definitional:
                warnings.append(
                    f"The `{title}` pair {'/'.join(pair)} points against the others. If it is "
                    "listed the wrong way round, swap its words."
                )
    return warnings


def versions() -> dict[str, str]:
    found = {"python": python_version()}
    for package in ("softdebias", "torch", "numpy", "numba", "scipy", "scikit-learn", "gensim"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
