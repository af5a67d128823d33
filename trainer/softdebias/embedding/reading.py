"""Reading any vector file. Its content tells the format, never its name."""

import io
import mmap
import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from softdebias.config import HUB
from softdebias.embedding.binary_format import read_binary_vectors
from softdebias.embedding.embedding import Embedding, words_of
from softdebias.embedding.odd_keys import OddKeyRule, printable_key, report_odd_keys
from softdebias.embedding.rows import RowCollector
from softdebias.embedding.text_format import HEADER, read_text_vectors
from softdebias.errors import InputError
from softdebias.io.reading import GIT_LFS, open_bytes
from softdebias.io.scratch import scratch_folder
from softdebias.notices import tell, warn
from softdebias.words.tokenizer import Tokenizer

MAX_DIM = 100_000
# A magic number, or in the first releases the dimension and the window as 32-bit integers.
_FASTTEXT = re.compile(rb"\xba\x16\x4f\x2f|.[\x00-\x0f]\0\0[\x01-\x40]\0\0\0", re.DOTALL)
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype\s+html|html[\s>][^0-9-]|\?xml\s)", re.I)
# Bytes that no text has, and that a few float32 values are all but sure to have.
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TEXT_ROW = re.compile(rb"[ \t][-+0-9.eE]+[ \t]+[-+0-9.eE]+[ \t]*(\r|\n|\Z)")


_OTHER_FORMATS = {
    "a NumPy array, which has no words": rb"\x93NUMPY",
    "a tar archive": rb"(?s).{257}ustar",
    "a Parquet file": rb"PAR1\x15",
    "an HDF5 file": rb"\x89HDF",
    "an SQLite database, as Magnitude's are": rb"SQLite format 3",
    "a 7-Zip or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "a finalfusion file": rb"FiFu\0",
    "a safetensors file, whose words are in its folder": rb'(?s).{4}\0{4}\{"',
    "JSON": rb'\s*(\{\s*"[^"\n]*"\s*:|\[\s*[\[{])',
}


@dataclass(frozen=True)
class VectorSource:
    """A source of vectors: a file, a model, or an object that a program handed over."""

    name: str
    limit: int | None = None
    allow_pickle: bool | None = None  # None where the command has no such option
    given: Any = None  # gensim's KeyedVectors
    encoding: str | None = None
    trained_by: Tokenizer = field(default_factory=Tokenizer)

    @property
    def is_model(self) -> bool:
        """Whether the name is that of a model's folder, or of a model on the Hub."""
        return self.given is None and (self.name.startswith(HUB) or Path(self.name).is_dir())

    def load(self, odd_keys: OddKeyRule = "mend") -> Embedding:
        """Read the vectors, and treat keys that cannot stay as they are by the rule `odd_keys`."""
        path = Path(self.name)
        if self.given is not None:
            embedding = _from_gensim(path, self.given, self.limit, odd_keys)
        elif self.is_model:
            from softdebias.embedding.model_reading import read_model

            embedding = words_of(read_model(self.name), self.limit)
        else:
            embedding = read_vectors(path, self.limit, self.allow_pickle, self.encoding, odd_keys)
        (count, dim) = embedding.vectors.shape
        vocabulary = embedding.vocabulary
        first = ", ".join(vocabulary.words[:4])[:80]
        tell(f"Read {self.name}: {count:,} words x {dim}. It starts: {first}")
        if all((rows == rows[0]).all() for rows in (embedding.vectors[:2], embedding.vectors)):
            raise InputError(self.name, "every word has the same vector. Export them again.")
        if vocabulary.is_unranked and embedding.order_by_counts() is None:
            warn(
                f"{self.name}: the rows seem to be in no order of frequency, so scores by rank are "
                "undefined, and methods may learn from rare words. Sort the file if you can."
            )
        return replace(embedding, trained_by=self.trained_by)

    def load_for_scoring(self, listed: Iterable[str] = ()) -> Embedding:
        """Read the rows that `Embedding.for_scoring` gives."""
        return self.load().for_scoring(listed, self.name)


def read_vectors(
    path: Path,
    limit: int | None = None,
    allow_pickle: bool | None = None,
    encoding: str | None = None,
    odd_keys: OddKeyRule = "mend",
) -> Embedding:
    """Read the first `limit` rows of a vector file, or all, in whichever format it has."""
    with open_bytes(path) as stream:
        head = stream.read(1 << 20)
        for kind, magic in _OTHER_FORMATS.items():
            if re.match(magic, head):
                raise InputError(path, f"this is {kind}. Unpack it, or export word2vec's format.")
        if _FASTTEXT.match(head):
            return _read_with_gensim(path, lambda: _load_fasttext(path, stream), limit, odd_keys)
        if _PICKLE.match(head):
            if not allow_pickle:
                mend = (
                    "pass --allow-pickle" if allow_pickle is False else "first `convert` it to .bin"
                )
                raise InputError(
                    path,
                    "this is a pickle, as gensim's own files are, and opening one can run any "
                    f"code. If you trust its source, {mend}.",
                )
            return _read_with_gensim(path, lambda: _load_pickle(path), limit, odd_keys)
        if _WEB_PAGE.match(head) or head.startswith(GIT_LFS):
            problem = "this is a web page or a link, not vectors. Download the file itself."
            raise InputError(path, problem, 1)
        first_line, _, body = head.partition(b"\n")
        header = HEADER.fullmatch(first_line.rstrip(b"\r").decode("latin-1"))
        if header and not 2 <= int(header[2]) <= MAX_DIM:
            problem = f"the header declares {header[2]} dimensions, not 2 to {MAX_DIM}. Mend it."
            raise InputError(path, problem, 1)
        if header and _is_binary(body):
            stream.seek(len(first_line) + 1)
            return read_binary_vectors(
                path, stream, int(header[1]), int(header[2]), limit, encoding, odd_keys
            )
        stream.seek(0)
        try:
            return read_text_vectors(
                path, stream, limit, encoding, odd_keys, has_newlines=b"\n" in head
            )
        except UnicodeError:
            raise InputError(path, "the UTF-16 text is damaged. Export it again.") from None


def _is_binary(body: bytes) -> bool:
    """Guess from the bytes after a word2vec header whether the rows are binary or text."""
    first_row = body.lstrip().partition(b"\n")[0]
    if _TEXT_ROW.search(first_row):
        return False
    if first_row and not re.search(rb"[ \t][-+]?[0-9.]+(\s|\Z)", first_row):
        return True  # floats can look like letters, but hardly like a number
    decoded = body[:4096].decode(errors="replace")
    return bool(_CONTROL_BYTES.search(body[:4096])) or "\ufffd" in decoded[:-1]


def _load_fasttext(path: Path, stream: IO[bytes]) -> Any:
    """Load a fastText model, from a scratch copy unless it is an uncompressed .bin file."""
    if isinstance(getattr(stream, "raw", None), io.FileIO) and path.suffix == ".bin":
        return _load_plain_fasttext(path)
    with scratch_folder() as scratch:  # gensim takes a name, and trusts its suffix
        stream.seek(0)
        with (copy := scratch / "model.bin").open("wb") as out:
            shutil.copyfileobj(stream, out)
        return _load_plain_fasttext(copy)


def _load_plain_fasttext(path: Path) -> Any:
    """Load an uncompressed fastText model with gensim, after reading its keys ourselves.

    gensim never returns if a file ends inside a word, and it respells keys that are not UTF-8.
    """
    from gensim.models.fasttext import load_facebook_vectors

    keys = []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as model:
        counts, place = (64, 92) if model[:4] == b"\xba\x16\x4f\x2f" else (56, 76)
        for _ in range(int.from_bytes(model[counts : counts + 4], "little")):
            if (end := model.find(b"\0", place)) < 0:
                raise EOFError("the file is cut off inside its vocabulary")
            keys.append(model[place:end].decode(errors="surrogateescape"))
            place = end + 10  # past the word's count and type
    keyed = load_facebook_vectors(str(path))
    as_stored = {printable_key(key): key for key in keys}
    keyed.index_to_key = [as_stored.get(key, key) for key in keyed.index_to_key]
    return keyed


def _load_pickle(path: Path) -> Any:
    """Load the word vectors from one of gensim's own files. This can run any code."""
    from gensim.utils import SaveLoad

    # Load it twice, since only the object's own class can bring an older file up to date.
    model = type(SaveLoad.load(str(path))).load(str(path))
    return getattr(model, "wv", model)


def _read_with_gensim(
    path: Path, load: Callable[[], Any], limit: int | None, odd_keys: OddKeyRule
) -> Embedding:
    """Convert what `load` returns to an embedding, and its failures to an `InputError`."""
    try:
        return _from_gensim(path, load(), limit, odd_keys)
    except InputError:
        raise
    except FileNotFoundError as error:
        problem = f"gensim keeps a part of this in {error.filename}, which is missing"
        raise InputError(path, f"{problem}. Copy that file too.") from None
    except Exception as error:  # gensim raises whatever the damage leads to
        problem = f"gensim cannot load this ({error!r}). Export the vectors in word2vec format."
        raise InputError(path, problem) from None


def _from_gensim(path: Path, keyed: Any, limit: int | None, odd_keys: OddKeyRule) -> Embedding:
    """Convert gensim's KeyedVectors, treating keys that are not strings by the rule `odd_keys`."""
    given = keyed.index_to_key[:limit]
    odd = {row: str(key) for row, key in enumerate(given) if not isinstance(key, str)}
    if odd_keys == "mend":
        odd = {row: key for row, key in odd.items() if given[row] is None}
        if odd:  # what gensim leaves for a repeated key
            warn(f"{path}: {len(odd)} rows have the key None, and are left out.")
    elif odd and len(odd) == len(given):
        raise InputError(path, f"no key is a string, and the first is {odd[0]}. Make them strings.")
    elif odd:
        mend = "Make it one, unless it is the None that gensim leaves for a repeated key."
        report_odd_keys(path, odd, "is not a string", odd_keys, mend)
    kept = [row for row in range(len(given)) if row not in odd]
    rows = RowCollector(path, keyed.vectors.shape[1], None, odd_keys)
    rows.add([str(given[row]) for row in kept], keyed.vectors[kept if odd else slice(len(given))])
    return _with_counts(rows.finish(), keyed)


def _with_counts(embedding: Embedding, keyed: Any) -> Embedding:
    """Add gensim's counts, if it has them. A vector that was added later has none."""
    stored = getattr(keyed, "expandos", {}).get("count")
    if stored is None:
        return embedding
    by_word = dict(zip(map(str, keyed.index_to_key), stored.tolist(), strict=False))
    counts = [by_word.get(word, 0) for word in embedding.vocabulary.words]
    return replace(embedding, counts=np.nan_to_num(np.array(counts, np.float64)))
