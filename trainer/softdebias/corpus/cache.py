"""Tokenise a corpus once, and find it again by its content."""

import errno
import hashlib
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from softdebias.config import Config
from softdebias.corpus.building import build_corpus, open_corpus
from softdebias.corpus.formats import Reading
from softdebias.corpus.labels import Labels
from softdebias.corpus.sources import Sentences, find_files, warn_of_skipped
from softdebias.corpus.tokens import Corpus
from softdebias.errors import InputError
from softdebias.files.reading import file_sha256
from softdebias.files.scratch import scratch_folder
from softdebias.words import tokenizer

FORMAT_VERSION = 2
_SETTINGS = (
    "min_count",
    "holdout",
    "keep_case",
    "pretokenized",
    "encoding",
    "text_field",
    "class_field",
)
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, "SQLITE_FULL", "SQLITE_IOERR_WRITE"}
_CODES = ("errno", "sqlite_errorname")


def cache_folder() -> Path:
    return Path(os.environ.get("SOFTDEBIAS_CACHE") or platformdirs.user_cache_path("softdebias"))


def load_corpus(
    inputs: Sequence[str] | Sentences,
    config: Config,
    progress: bool = False,
    is_run_folder: Callable[[Path], bool] = lambda path: False,
) -> Corpus:
    with _scratch_in_cache() as scratch:
        if isinstance(inputs, Sentences):  # they are known only once they have been read
            if config.class_field:
                raise InputError("class_field", "sentences have no fields. Pass a file of records.")
            built = build_corpus(inputs.texts, [], inputs.name, config, scratch, progress)
            return _commit(built, _entry(sorted(map(file_sha256, built.iterdir())), config))
        skipped: list[str] = []
        files = find_files(inputs, scratch, skipped, is_run_folder)
        warn_of_skipped(skipped)
        # A name can say CSV, and one in a folder can end up in the stored warnings.
        names = [file.name if file.in_folder else Path(file.name).name for file in files]
        entry = _entry([names, [file_sha256(file.path) for file in files]], config)
        with suppress(OSError, ValueError):
            return open_corpus(entry)
        labels = Labels(config.class_field, scratch) if config.class_field else None
        reading, unread = (
            Reading(config.encoding or "utf-8", config.text_field, labels),
            list[str](),
        )
        texts = (text for file in files for text in reading.text(file, unread))
        built = build_corpus(texts, unread, ", ".join(inputs), config, scratch, progress, labels)
        return _commit(built, entry)


@contextmanager
def _scratch_in_cache() -> Iterator[Path]:
    folder, reading = cache_folder(), False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            reading = True
            yield scratch
    except (OSError, sqlite3.OperationalError) as error:
        if reading and not _NO_ROOM & {getattr(error, key, 0) for key in _CODES}:
            raise
        mend = "Set SOFTDEBIAS_CACHE to a writable folder with free space."
        raise InputError(folder, f"cannot write the corpus cache ({error}). {mend}") from None


def _entry(content: object, config: Config) -> Path:
    settings = [getattr(config, name) for name in _SETTINGS]
    key = repr((FORMAT_VERSION, tokenizer.VERSION, content, settings))
    return cache_folder() / hashlib.sha256(key.encode()).hexdigest()[:32]


def _commit(built: Path, entry: Path) -> Corpus:
    with suppress(OSError, ValueError):
        return open_corpus(entry)  # another process was faster
    if entry.exists():
        shutil.rmtree(entry, ignore_errors=True)
    try:
        built.rename(entry)
    except OSError:
        if not entry.exists():
            raise
    return open_corpus(entry)
