"""From text to a folder of tokens with their index, and from that folder to a `Corpus`."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np

from softdebias.corpus.counting import WordCounter, batches
from softdebias.corpus.formats import Reading
from softdebias.corpus.holdout import take_held_out
from softdebias.corpus.inspection import Inspection, warn_of
from softdebias.corpus.labels import MAX_CLASSES
from softdebias.corpus.line_labels import Labels
from softdebias.corpus.options import CorpusOptions
from softdebias.corpus.phrases import Pretokenizer, SplitLines
from softdebias.corpus.sources import warn_of_skipped
from softdebias.corpus.tokens import BOUNDARY, Corpus, CorpusFacts, Finding, Tokens
from softdebias.corpus.vector_files import USE_INIT, VECTORS
from softdebias.errors import InputError, printable
from softdebias.notices import progress_bar, tell
from softdebias.words.tokenizer import Tokenizer
from softdebias.words.vocabulary import Vocabulary

_INDEX = "index.json"
_TOKENS = "tokens.int32"
_LABELS = "labels.uint8"
CORPUS_FILES = (_INDEX, _TOKENS, _LABELS)
_MIN_DOCUMENT_LENGTH = 1.2
_JUDGED_FROM = 1000


class _Index(msgspec.Struct):
    facts: CorpusFacts
    length: int
    words: list[str]
    counts: list[int]
    held_out: list[int]
    skipped: list[str]
    findings: list[Finding]
    description: list[str]
    checksum: int  # of the tokens and their labels


def open_corpus(folder: Path) -> Corpus:
    """Open a folder that `build_corpus` wrote. Raise OSError or ValueError if it is damaged."""
    index = msgspec.json.decode((folder / _INDEX).read_bytes(), type=_Index)
    if index.checksum != _checksum(folder):
        raise ValueError("the checksum differs")
    tokens = np.memmap(folder / _TOKENS, dtype=np.int32, mode="r", shape=index.length)
    warn_of_skipped(index.skipped)
    counts = np.array(index.counts, np.int64)
    held_out = np.array(index.held_out, np.int32)
    labels = None
    if index.facts.classes:
        labels = np.memmap(folder / _LABELS, dtype=np.uint8, mode="r", shape=index.length)
    return Corpus(
        Vocabulary(index.words),
        counts,
        tokens,
        held_out,
        index.facts,
        labels,
        tuple(index.description),
        tuple(index.findings),
    )


def _checksum(folder: Path) -> int:
    checksum = 0
    for name in (_TOKENS, _LABELS):
        with (folder / name).open("rb") as stream:
            while chunk := stream.read(1 << 20):
                checksum = zlib.crc32(chunk, checksum)
    return checksum


def build_corpus(
    texts: Iterable[str],
    reading: Reading,
    name: str,
    options: CorpusOptions,
    scratch: Path,
    bar: bool,
    tokenizer: Tokenizer,
    labels: Labels | None = None,
    split: SplitLines | None = None,  # in place of the tokenizer
) -> Path:
    """Tokenise `texts` into a new folder under `scratch`, and return that folder.

    A newline ends a document. `reading` and `labels` are filled in as the texts are read.
    """
    (folder := scratch / "corpus").mkdir()
    if tokenizer.phrases:
        split = tokenizer.split_lines
    joiner = Pretokenizer(split) if split else None
    inspection = Inspection(tokenizer)
    skipped = reading.skipped

    def refusal(problem: str) -> InputError:
        for sentence in reading.description():
            tell(sentence)
        warn_of_skipped(skipped)
        warn_of(inspection.findings())
        return InputError(name, problem)

    def inspected() -> Iterator[bytes]:
        with progress_bar(bar, desc="tokenising", unit="B", leave=False) as read:
            for batch in batches(texts):
                inspection.add(batch)
                read.update(len(batch))
                yield joiner(batch) if joiner else batch

    rules = Tokenizer(pretokenized=True) if joiner else tokenizer
    with closing(WordCounter(rules, scratch)) as counter:
        counter.add(inspected())
        frequent = counter.frequent_words(options.min_count)
        vectors = [each for each in skipped if each.endswith(f"({VECTORS})")]
        if not counter.tokens_read and vectors:
            raise refusal(f"the corpus has no words, since {vectors[0]} is skipped. {USE_INIT}")
        if not counter.tokens_read and skipped:
            problem = f"the corpus has no words, since files such as {skipped[0]} are skipped"
            raise refusal(f"{problem}. Extract their text, and give that.")
        if not counter.tokens_read:
            raise refusal("the corpus has no words. Give text, with a document on each line.")
        if not frequent:
            mend = "Add text, or lower --min-count."
            raise refusal(f"no word occurs {options.min_count} times. {mend}")
        words = [word for word, _ in frequent]
        fingerprint = hashlib.sha256(" ".join(words).encode())
        of_lines = labels.of_lines() if labels else None
        sizes = np.zeros(MAX_CLASSES + 1, np.int64)
        with (folder / _TOKENS).open("wb") as out, (folder / _LABELS).open("wb") as labels_out:
            for chunk, lines in counter.renumbered(words):
                fingerprint.update(chunk.data)
                out.write(chunk.data)
                if of_lines is not None:
                    labels_out.write((of_chunk := of_lines[lines]).data)
                    sizes += np.bincount(of_chunk[chunk != BOUNDARY], minlength=len(sizes))

    tokens: Tokens = np.memmap(folder / _TOKENS, dtype=np.int32, mode="r+")
    counts = np.array([count for _, count in frequent], dtype=np.int64)
    kept = int(counts.sum())
    # Each document adds one boundary to the tokens.
    if kept > _JUDGED_FROM and kept < _MIN_DOCUMENT_LENGTH * (len(tokens) - kept):
        raise refusal(
            "nearly every line or sentence is a single word, so no word has a context. "
            "Give a whole sentence or document in each."
        )
    classes = {}
    if labels:
        of_tokens = np.memmap(folder / _LABELS, dtype=np.uint8, mode="r+")
        classes = labels.sort_by_size(of_tokens, sizes, name)
        fingerprint.update(of_tokens.data)
    held_out = take_held_out(tokens, counts, options.holdout).tolist()
    taken = kept - int(counts.sum())
    facts = CorpusFacts(
        fingerprint.hexdigest(), counter.tokens_read, kept, taken, len(words), classes
    )
    gaps = labels.values.description() if labels else []
    description = [*reading.description(), *gaps, f"It starts: {' '.join(inspection.first_tokens)}"]
    index = _Index(
        facts,
        len(tokens),
        words,
        counts.tolist(),
        held_out,
        list(map(printable, skipped)),
        inspection.findings(),
        list(map(printable, description)),
        _checksum(folder),
    )
    (folder / _INDEX).write_bytes(msgspec.json.encode(index))
    return folder
