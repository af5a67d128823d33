"""A corpus from a program's own tokens and vocabulary. Its file has no name, so none is left."""

import tempfile
from array import array
from collections.abc import Hashable, Iterable, Mapping, Sequence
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


def require_tokens(sentence: object) -> None:
    """Refuse a sentence that is a string, since it would be read as single characters."""
    if isinstance(sentence, str | bytes):
        raise InputError("sentences", "each must be a list of tokens, and not a string. Split it.")


def numbered_corpus(
    sentences: Iterable[Sequence[Hashable]],
    rows: Mapping[Hashable, int],
    totals: NDArray[np.int64],
    classes: Iterable[object] | None,
) -> tuple[Corpus, Rows]:
    """Build a corpus from tokenised sentences, and return it with its words' original rows.

    `rows` and `totals` are the calling program's rows and counts of its words. The corpus orders
    the words by frequency, and puts those that this text lacks last.
    """
    values = FieldValues("classes", "classes", MAX_CLASSES)
    counts = np.zeros(len(totals) + 1, np.int64)  # the last is for boundaries
    sizes = np.zeros((2, MAX_CLASSES + 1), np.int64)  # [sentences or tokens, class]
    read = 0
    with tempfile.TemporaryFile() as token_file, tempfile.TemporaryFile() as label_file:
        for numbers, labels in _chunks(sentences, rows, classes, values):
            read += int((numbers != BOUNDARY).sum())
            is_known = numbers != _UNKNOWN
            token_file.write((known := numbers[is_known]).data)
            np.add.at(counts, known, 1)
            if classes is not None:
                label_file.write((kept := labels[is_known]).data)
                np.add.at(sizes, ((known != BOUNDARY).astype(np.intp), kept), 1)
        token_file.write(np.int32(BOUNDARY).tobytes())  # an empty file cannot be memory-mapped
        label_file.write(b"\0")
        for file in (token_file, label_file):
            file.flush()
        tokens = np.memmap(token_file, np.int32, "r+")
        of_tokens = None if classes is None else np.memmap(label_file, np.uint8, "r")
    words = [""] * len(totals)
    for key, row in rows.items():
        words[row] = str(key)
    order = np.array(sorted(range(len(words)), key=words.__getitem__), np.intp)
    order = order[np.lexsort((-totals[order], counts[order] == 0))]
    new_rows = np.append(np.argsort(order), BOUNDARY).astype(np.int32)
    for start in range(0, len(tokens), _CHUNK):
        tokens[start : start + _CHUNK] = new_rows[tokens[start : start + _CHUNK]]
    named = {name: ClassSize(*sizes[:, n].tolist()) for n, name in enumerate(values.spellings) if n}
    if classes is not None and len(named) < 2:
        raise InputError("classes", f"these hold only {list(named)}. Give two classes or more.")
    counts = counts[order]
    facts = CorpusFacts("", read, int(counts.sum()), 0, int(np.count_nonzero(counts)), named)
    vocabulary = Vocabulary([words[row] for row in order.tolist()])
    return Corpus(vocabulary, counts, tokens[:-1], np.empty(0, np.int32), facts, of_tokens), order


def _chunks(
    sentences: Iterable[Sequence[Hashable]],
    rows: Mapping[Hashable, int],
    classes: Iterable[object] | None,
    values: FieldValues,
) -> Iterable[tuple[NDArray[np.int32], NDArray[np.uint8]]]:
    numbers = array("i")
    labels = bytearray()
    for sentence, label in zip_longest(
        sentences, () if classes is None else classes, fillvalue=_NO_MORE
    ):
        if classes is not None and (sentence is _NO_MORE or label is _NO_MORE):
            more = "labels than sentences" if sentence is _NO_MORE else "sentences than labels"
            raise InputError("classes", f"there are more {more}. Give one for each.")
        require_tokens(sentence)
        numbers.fromlist([*map(rows.get, sentence, repeat(_UNKNOWN)), BOUNDARY])  # type: ignore[call-overload]
        if classes is not None:
            labels += bytes([values.number(label, "classes", None)]) * (len(numbers) - len(labels))
        if len(numbers) >= _CHUNK:
            yield np.array(numbers, np.int32), np.array(labels, np.uint8)
            numbers = array("i")
            labels = bytearray()
    yield np.array(numbers, np.int32), np.array(labels, np.uint8)
