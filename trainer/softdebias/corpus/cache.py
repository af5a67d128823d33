"""Tokenise a corpus once, and find it again by its content."""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import platformdirs
from tqdm import tqdm

from softdebias.config import Config
from softdebias.corpus.counting import WordCounter, batches
from softdebias.corpus.formats import Reading
from softdebias.corpus.holdout import take_held_out
from softdebias.corpus.inspection import Inspection
from softdebias.corpus.sources import CorpusFile, find_files
from softdebias.corpus.tokens import Corpus, CorpusFacts, Tokens
from softdebias.errors import InputError
from softdebias.files.reading import file_sha256
from softdebias.files.scratch import scratch_folder
from softdebias.words import tokenizer
from softdebias.words.vocabulary import Vocabulary

FORMAT_VERSION = 1
_INDEX, _TOKENS = "index.json", "tokens.int32"
_SETTINGS = ("min_count", "holdout", "keep_case", "pretokenized", "encoding", "text_field")
_SKIPPED_SHOWN = 10
_MIN_DOCUMENT_LENGTH, _JUDGED_FROM = 1.2, 1000


class _Index(msgspec.Struct):
    facts: CorpusFacts
    length: int
    words: list[str]
    counts: list[int]
    held_out: list[int]
    skipped: list[str]
    warnings: list[str]


def cache_folder() -> Path:
    return Path(os.environ.get("SOFTDEBIAS_CACHE") or platformdirs.user_cache_path("softdebias"))


def load_corpus(inputs: Sequence[str], config: Config, progress: bool = False) -> Corpus:
    skipped: list[str] = []
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with scratch_folder(cache_folder()) as scratch:
            files = find_files(inputs, scratch, skipped)
            entry = cache_folder() / _key(files, config)
            try:
                corpus = _open(entry)
            except (OSError, ValueError):
                _build(files, ", ".join(inputs), config, scratch, progress)
                _commit(scratch / "entry", entry)
                corpus = _open(entry)
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            cache_folder(),
            f"cannot write the corpus cache ({error}). "
            "Set SOFTDEBIAS_CACHE to a writable folder with free space.",
        ) from None
    return replace(corpus, warnings=_skipped_notice(skipped) + corpus.warnings)


def _key(files: list[CorpusFile], config: Config) -> str:
    # A name can say CSV, and one in a folder can end up in the stored notices.
    contents = [
        (file_sha256(file.path), file.name if file.in_folder else Path(file.name).name)
        for file in files
    ]
    settings = [getattr(config, name) for name in _SETTINGS]
    key = repr((FORMAT_VERSION, tokenizer.VERSION, contents, settings))
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def _commit(built: Path, entry: Path) -> None:
    with suppress(OSError, ValueError):
        _open(entry)
        return  # another process was faster
    if entry.exists():
        shutil.rmtree(entry, ignore_errors=True)
    try:
        built.rename(entry)
    except OSError:
        if not entry.exists():
            raise


def _skipped_notice(skipped: list[str]) -> list[str]:
    more = f", and {len(skipped) - _SKIPPED_SHOWN} more" if len(skipped) > _SKIPPED_SHOWN else ""
    return [f"Skipped: {', '.join(skipped[:_SKIPPED_SHOWN])}{more}."] if skipped else []


def _open(entry: Path) -> Corpus:
    index = msgspec.json.decode((entry / _INDEX).read_bytes(), type=_Index)
    return Corpus(
        Vocabulary(index.words),
        np.array(index.counts, dtype=np.int64),
        np.memmap(entry / _TOKENS, dtype=np.int32, mode="r", shape=index.length),
        np.array(index.held_out, dtype=np.int32),
        index.facts,
        _skipped_notice(index.skipped) + index.warnings,
    )


def _build(
    files: list[CorpusFile], name: str, config: Config, scratch: Path, progress: bool
) -> None:
    (entry := scratch / "entry").mkdir()
    reading, inspection = Reading(config.encoding, config.text_field), Inspection()
    skipped: list[str] = []
    words_of = tokenizer.Tokenizer(config.keep_case, config.pretokenized)
    with closing(WordCounter(words_of, scratch)) as counter:
        bar = tqdm(desc="tokenising", unit="B", unit_scale=True, leave=False, disable=not progress)
        with bar:
            for batch in batches(text for file in files for text in reading.text(file, skipped)):
                counter.add(batch)
                inspection.add(batch)
                bar.update(len(batch))
        frequent = counter.frequent_words(config.min_count)
        if not frequent:
            problem = "the corpus has no words. Give text, with a document on each line."
            if counter.tokens_read:
                problem = (
                    f"no word occurs {config.min_count} times. Add text, or lower --min-count."
                )
            hints = _skipped_notice(skipped) + inspection.warnings()
            raise InputError(name, " ".join([problem, *hints]))
        words = [word for word, _ in frequent]
        fingerprint = hashlib.sha256(" ".join(words).encode())
        with (entry / _TOKENS).open("wb") as out:
            for chunk in counter.renumbered(Vocabulary(words).rows):
                fingerprint.update(chunk.data)
                out.write(chunk.data)

    tokens: Tokens = np.memmap(entry / _TOKENS, dtype=np.int32, mode="r+")
    counts = np.array([count for _, count in frequent], dtype=np.int64)
    kept = int(counts.sum())
    # Each document adds one boundary to the tokens.
    if kept > _JUDGED_FROM and kept < _MIN_DOCUMENT_LENGTH * (len(tokens) - kept):
        problem = (
            "nearly every line or sentence is a single word, so no word has a context. "
            "Give a whole sentence or document in each."
        )
        raise InputError(name, " ".join([problem, *inspection.warnings()]))
    held_out = take_held_out(tokens, counts, config.holdout)
    held_out_count = kept - int(counts.sum())
    facts = CorpusFacts(
        fingerprint.hexdigest(), counter.tokens_read, kept, held_out_count, len(words)
    )
    index = _Index(
        facts,
        len(tokens),
        words,
        counts.tolist(),
        held_out.tolist(),
        skipped,
        inspection.warnings(),
    )
    (entry / _INDEX).write_bytes(msgspec.json.encode(index))
