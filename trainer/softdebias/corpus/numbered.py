"""A corpus from a program's own tokens and vocabulary. Its file has no name, so none is left."""

import tempfile
from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat, zip_longest

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.labels import MAX_CLASSES, FieldValues
from softdebias.corpus.tokens import BOUNDARY, ClassSize, Corpus, CorpusFacts
from softdebias.errors import InputError
from softdebias.words.vocabulary import Rows, Vocabulary

_UNKNOWN = BOUNDARY - 1
_CHUNK = 1 << 18
_NO_MORE = object()


def require_tokens(sentence: object, number: int) -> None:
    """Refuse a sentence that is no list of tokens. A string would be read as single characters."""
    if isinstance(sentence, list):
        return
    if isinstance(sentence, str | bytes):
        problem = f"each must be a list of tokens, and not a string, as sentence {number:,} is"
        raise InputError("sentences", f"{problem}. Split it.")
    if not isinstance(sentence, Iterable):
        problem = f"sentence {number:,} is {sentence!r}, as from an empty cell"
        raise InputError("sentences", f"{problem}, and no list of tokens. Drop it.")


@dataclass(frozen=True)
class NumberedText:
    """Sentences as the calling program's rows of their words, without the unknown ones.

    Reading it costs nothing that grows with the vocabulary. It can be made a corpus only once.
    """

    tokens: NDArray[np.int32]  # with a boundary after each sentence
    labels: NDArray[np.uint8] | None
    classes: dict[str, ClassSize]
    sentences: int
    tokens_read: int

    @property
    def tokens_kept(self) -> int:
        """The number of tokens that are in the vocabulary."""
        return len(self.tokens) - self.sentences

    def counts(self, size: int) -> NDArray[np.int64]:
        """Count the tokens of each of `size` rows."""
        counts = np.zeros(size + 1, np.int64)  # the last is for boundaries
        for start in range(0, len(self.tokens), _CHUNK):
            np.add.at(counts, self.tokens[start : start + _CHUNK], 1)
        return counts[:-1]

    def corpus(self, rows: Rows, words: Sequence[str]) -> Corpus:
        """Return the text as a corpus whose vocabulary is `words`, which have these `rows`.

        They must include every row of the text.
        """
        # Only the entries that are written take memory, however many rows the program has.
        new_rows = np.empty(int(rows.max()) + 2, np.int32)
        new_rows[rows] = np.arange(len(rows))
        new_rows[BOUNDARY] = BOUNDARY
        for start in range(0, len(self.tokens), _CHUNK):
            self.tokens[start : start + _CHUNK] = new_rows[self.tokens[start : start + _CHUNK]]
        counts = self.counts(len(rows))
        size = int(np.count_nonzero(counts))
        facts = CorpusFacts("", self.tokens_read, self.tokens_kept, 0, size, self.classes)
        held_out = np.empty(0, np.int32)
        return Corpus(Vocabulary(words), counts, self.tokens, held_out, facts, self.labels)


def numbered_text(
    sentences: Iterable[Sequence[Hashable]],
    rows: Mapping[Hashable, int],
    classes: Iterable[object] | None,
) -> NumberedText:
    """Read tokenised sentences, with a class for each if `classes` are given."""
    values = FieldValues("classes", "classes", MAX_CLASSES)
    sizes = np.zeros((2, MAX_CLASSES + 1), np.int64)  # [sentences or tokens, class]
    read = count = 0
    with tempfile.TemporaryFile() as token_file, tempfile.TemporaryFile() as label_file:
        for numbers, labels in _chunks(sentences, rows, classes, values):
            count += (boundaries := int((numbers == BOUNDARY).sum()))
            read += len(numbers) - boundaries
            is_known = numbers != _UNKNOWN
            token_file.write((known := numbers[is_known]).data)
            if classes is not None:
                label_file.write((kept := labels[is_known]).data)
                np.add.at(sizes, ((known != BOUNDARY).astype(np.intp), kept), 1)
        token_file.write(np.int32(BOUNDARY).tobytes())  # an empty file cannot be memory-mapped
        label_file.write(b"\0")
        for file in (token_file, label_file):
            file.flush()
        tokens = np.memmap(token_file, np.int32, "r+")[:-1]
        of_tokens = None if classes is None else np.memmap(label_file, np.uint8, "r")
    named = {name: ClassSize(*sizes[:, n].tolist()) for n, name in enumerate(values.spellings) if n}
    if classes is not None and count and len(named) < 2:
        raise InputError("classes", f"these hold only {list(named)}. Give two classes or more.")
    return NumberedText(tokens, of_tokens, named, count, read)


def by_frequency(
    text: NumberedText, words: Sequence[str], totals: NDArray[np.int64]
) -> tuple[Corpus, Rows]:
    """Return the text as a corpus of all the program's `words`, and the program's rows of those.

    The corpus orders the words by their `totals`, and puts those that this text lacks last.
    """
    order = np.array(sorted(range(len(words)), key=words.__getitem__), np.intp)
    order = order[np.lexsort((-totals[order], text.counts(len(words))[order] == 0))]
    return text.corpus(order, [words[row] for row in order.tolist()]), order


def _chunks(
    sentences: Iterable[Sequence[Hashable]],
    rows: Mapping[Hashable, int],
    classes: Iterable[object] | None,
    values: FieldValues,
) -> Iterator[tuple[NDArray[np.int32], NDArray[np.uint8]]]:
    numbers = array("i")
    labels = bytearray()
    pairs = zip_longest(sentences, () if classes is None else classes, fillvalue=_NO_MORE)
    for number, (sentence, label) in enumerate(pairs, 1):
        if sentence is _NO_MORE and number == 1:
            break  # the caller knows better why there is no sentence at all
        if classes is not None and (sentence is _NO_MORE or label is _NO_MORE):
            more = "labels than sentences" if sentence is _NO_MORE else "sentences than labels"
            raise InputError("classes", f"there are more {more}. Give one for each.")
        require_tokens(sentence, number)
        numbers.fromlist([*map(rows.get, sentence, repeat(_UNKNOWN)), BOUNDARY])  # type: ignore[call-overload]
        if classes is not None:
            labels += bytes([values.number(label, "classes", None)]) * (len(numbers) - len(labels))
        if len(numbers) >= _CHUNK:
            yield np.array(numbers, np.int32), np.array(labels, np.uint8)
            numbers = array("i")
            labels = bytearray()
    yield np.array(numbers, np.int32), np.array(labels, np.uint8)
