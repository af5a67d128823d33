"""Tokenise a corpus's files once, and find them again by their content."""

import errno
import hashlib
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs

from softdebias.corpus.building import build_corpus, open_corpus
from softdebias.corpus.formats import Reading
from softdebias.corpus.inspection import require_ready, warn_of
from softdebias.corpus.line_labels import Labels
from softdebias.corpus.options import CorpusOptions
from softdebias.corpus.phrases import ModelSplitter
from softdebias.corpus.raw_tokens import Numbering
from softdebias.corpus.sources import Sentences, find_files, warn_of_skipped
from softdebias.corpus.tokens import Corpus
from softdebias.corpus.upkeep import make_private, tidy
from softdebias.errors import InputError
from softdebias.io.reading import file_sha256
from softdebias.io.scratch import scratch_folder
from softdebias.notices import tell, warn
from softdebias.threads import Crew
from softdebias.words import tokenizer

FORMAT_VERSION = 7
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, "SQLITE_FULL", "SQLITE_IOERR_WRITE"}
_CODES = ("errno", "sqlite_errorname")


def cache_folder() -> Path:
    """Return the folder where tokenised corpora are kept."""
    return Path(os.environ.get("SOFTDEBIAS_CACHE") or platformdirs.user_cache_path("softdebias"))


def load_corpus(
    inputs: Sequence[str] | Sentences,
    options: CorpusOptions,
    progress: bool = False,
    is_run_folder: Callable[[Path], bool] = lambda path: False,
    phrases: tuple[str, ...] = (),
    is_accepted: bool = False,
    model: ModelSplitter | None = None,
) -> Corpus:
    """Return the corpus's tokens, from the cache if they are there.

    A text that needs cleaning or a --language is refused, unless `is_accepted` says that a run has
    already started on it.
    """
    corpus = _tokenised(inputs, options, progress, is_run_folder, phrases, model)
    if not is_accepted and options.language != "none":
        name = inputs.name if isinstance(inputs, Sentences) else ", ".join(inputs)
        require_ready(corpus.findings, name)
    warn_of(corpus.findings)
    return corpus


def build_ahead(files: Sequence[str], options: CorpusOptions, holding: Path) -> None:
    """Tokenise files into `holding`, a scratch folder in the cache, unless they have an entry.

    The tokens enter the cache only if `load_corpus` asks for them while that folder lasts.
    """
    with suppress(FileExistsError):
        _tokenised(files, options, False, lambda path: False, (), None, holding)


def _tokenised(
    inputs: Sequence[str] | Sentences,
    options: CorpusOptions,
    progress: bool,
    is_run_folder: Callable[[Path], bool],
    phrases: tuple[str, ...],
    model: ModelSplitter | None,
    holding: Path | None = None,
) -> Corpus:
    """Open the corpus's cache entry, or build it if there is none."""
    as_it_is = options.pretokenized or model is not None  # then odd text only gets a warning
    rules = tokenizer.Tokenizer(options.keep_case, as_it_is, options.language, phrases)
    reading = Reading(options.encoding or "utf-8", options.text_field)
    with _cache_and_scratch() as (cache, scratch):
        owner = scratch.stat().st_uid
        tidy(cache, owner)
        # Sentences are not cached, since the user may not want them on disk. Their tokens stay
        # readable after the scratch folder is removed, because they are memory-mapped.
        if isinstance(inputs, Sentences):
            if options.class_field:
                raise InputError("class_field", "sentences have no fields. Pass a file of records.")
            return open_corpus(
                build_corpus(
                    inputs.texts,
                    reading,
                    inputs.name,
                    options,
                    scratch,
                    progress,
                    rules,
                    None,
                    model,
                )
            )
        skipped: list[str] = []
        files = find_files(inputs, scratch, skipped, is_run_folder)
        warn_of_skipped(skipped)
        # numba takes a while to start, and hashing holds no GIL.
        with Crew() as crew:
            hashing = crew.start(lambda: [file_sha256(file.path) for file in files])
            Numbering()
            hashes = crew.wait_for(hashing)
        # The key needs more than the content. A name's suffix can select CSV, and stored messages
        # quote the name. A file may be skipped in a folder but refused alone. Entries are private.
        names = [(file.name, file.in_folder) for file in files]
        entry = cache / _key([names, hashes, owner, *phrases, model and model.fingerprint], options)
        if holding and entry.exists():
            raise FileExistsError(entry)
        entry = holding / entry.name if holding else entry
        for held in () if holding or entry.exists() else cache.glob(f"*/{entry.name}"):
            with suppress(OSError):
                held.rename(entry)
        with suppress(OSError, ValueError):
            os.utime(entry)  # records the use, so that `tidy` keeps the entry
            return open_corpus(entry)
        if entry.exists():
            warn(f"{entry}: the cached tokens are damaged, so the corpus is read again.")
        labels = None
        if options.class_field:
            labels = Labels(options.class_field, options.missing, scratch)
            reading.other_fields["--class-field"] = options.class_field
        texts = (
            chunk
            for file in files
            for name, record in reading.records(file)
            for chunk in (labels.text_of(record, name) if labels else record.text)
        )
        built = build_corpus(
            texts, reading, ", ".join(inputs), options, scratch, progress, rules, labels, model
        )
        for file, before in zip(files, hashes, strict=True):
            if file_sha256(file.path) != before:
                raise InputError(
                    file.name, "this changed while it was read. Run the command again."
                )
        if any(file.is_stream for file in files):
            return open_corpus(built)
        return _commit(built, entry)


@contextmanager
def _cache_and_scratch() -> Iterator[tuple[Path, Path]]:
    """Yield the cache folder, and a scratch folder inside it.

    If the default cache cannot be written, a temporary folder serves as both.
    """
    folder = cache_folder()
    is_named = bool(os.environ.get("SOFTDEBIAS_CACHE"))
    reading = False
    try:
        with ExitStack() as stack:
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not is_named:
                    with suppress(OSError):
                        folder.chmod(0o700)  # it may have been made with other rights
                scratch = stack.enter_context(scratch_folder(folder))
            except OSError:
                if is_named:
                    raise
                tell(f"{folder} cannot be written. To keep the tokens, set SOFTDEBIAS_CACHE.")
                folder = scratch = stack.enter_context(scratch_folder())
            reading = True
            yield folder, scratch
    except (OSError, sqlite3.OperationalError) as error:
        if reading and not _NO_ROOM & {getattr(error, key, 0) for key in _CODES}:
            raise
        mend = "Set SOFTDEBIAS_CACHE to a writable folder with free space."
        raise InputError(folder, f"cannot write the corpus cache ({error}). {mend}") from None


def _key(content: object, options: CorpusOptions) -> str:
    settings = {name: getattr(options, name) for name in CorpusOptions.__struct_fields__}
    if not options.class_field:  # --missing is then for a task, and changes no token
        del settings["missing"]
    key = repr((FORMAT_VERSION, tokenizer.VERSION, content, settings))
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def _commit(built: Path, entry: Path) -> Corpus:
    """Move a built corpus into the cache, and open it there."""
    with suppress(OSError, ValueError):
        return open_corpus(entry)  # another process was faster
    if entry.exists():
        shutil.rmtree(entry, ignore_errors=True)
    make_private(built)
    try:
        built.rename(entry)
    except OSError:
        if not entry.exists():
            raise
    return open_corpus(entry)
