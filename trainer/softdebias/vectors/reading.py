"""Reading any vector file. Its content tells the format, never its name."""

import io
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from softdebias.errors import InputError
from softdebias.files.reading import open_bytes
from softdebias.files.scratch import scratch_folder
from softdebias.vectors.binary_format import read_binary_vectors
from softdebias.vectors.embedding import Embedding
from softdebias.vectors.rows import RowCollector
from softdebias.vectors.text_format import HEADER, read_text_vectors

MAX_DIM = 100_000
# A magic number, or in the first releases the dimension and the window as 32-bit integers.
_FASTTEXT = re.compile(rb"\xba\x16\x4f\x2f|.[\x00-\x0f]\0\0[\x01-\x40]\0\0\0", re.DOTALL)
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype\s+html|html[\s>][^0-9-]|\?xml\s)", re.I)
_GIT_LFS = b"version https://git-lfs"
# Bytes that no text has, and that a few float32 values are all but sure to have.
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TEXT_ROW = re.compile(rb"[ \t][-+0-9.eE]+[ \t]+[-+0-9.eE]+[ \t]*(\r|\n|\Z)")


@dataclass(frozen=True)
class VectorSource:
    """A file of vectors, or vectors that a program handed over."""

    name: str
    limit: int | None = None
    allow_pickle: bool = False
    given: Any = None  # gensim's KeyedVectors

    def load(self) -> Embedding:
        if self.given is not None:
            return _from_gensim(Path(self.name), self.given, self.limit)
        return read_vectors(Path(self.name), self.limit, self.allow_pickle)

    def load_nonzero(self) -> Embedding:
        return self.load().without_zero_rows(self.name)


def read_vectors(path: Path, limit: int | None = None, allow_pickle: bool = False) -> Embedding:
    """The first `limit` rows of the file, or all of them."""
    with open_bytes(path) as stream:
        head = stream.read(1 << 20)
        if _FASTTEXT.match(head):
            return _read_with_gensim(path, lambda: _load_fasttext(path, stream), limit)
        if _PICKLE.match(head):
            if not allow_pickle:
                raise InputError(
                    path,
                    "this is a pickle, as gensim's own files are, and opening one can run any "
                    "code. If you trust its source, pass --allow-pickle.",
                )
            return _read_with_gensim(path, lambda: _load_pickle(path), limit)
        if _WEB_PAGE.match(head) or head.startswith(_GIT_LFS):
            problem = "this is a web page or a link, not vectors. Download the file itself."
            raise InputError(path, problem, 1)
        first_line, _, body = head.partition(b"\n")
        header = HEADER.fullmatch(first_line.rstrip(b"\r").decode("latin-1"))
        if header and not 2 <= int(header[2]) <= MAX_DIM:
            problem = f"the header declares {header[2]} dimensions, not 2 to {MAX_DIM}. Mend it."
            raise InputError(path, problem, 1)
        if header and _is_binary(body, int(header[2])):
            stream.seek(len(first_line) + 1)
            return read_binary_vectors(path, stream, int(header[1]), int(header[2]), limit)
        stream.seek(0)
        try:
            return read_text_vectors(path, stream, limit)
        except UnicodeError:
            raise InputError(path, "the UTF-16 text is damaged. Export it again.") from None


def _is_binary(body: bytes, dim: int) -> bool:
    if _TEXT_ROW.search(body.lstrip().partition(b"\n")[0]):
        return False
    if re.match(rb"\S+ [^ \t]{%d}(\n|\Z)" % (4 * dim), body):  # floats can look like letters
        return True
    decoded = body[:4096].decode(errors="replace")
    return bool(_CONTROL_BYTES.search(body[:4096])) or "\ufffd" in decoded[:-1]


def _load_fasttext(path: Path, stream: IO[bytes]) -> Any:
    from gensim.models.fasttext import load_facebook_vectors

    if isinstance(getattr(stream, "raw", None), io.FileIO) and path.suffix == ".bin":
        return load_facebook_vectors(str(path))
    with scratch_folder() as scratch:  # gensim takes a name, and trusts its suffix
        stream.seek(0)
        with (copy := scratch / "model.bin").open("wb") as out:
            shutil.copyfileobj(stream, out)
        return load_facebook_vectors(str(copy))


def _load_pickle(path: Path) -> Any:
    from gensim.utils import SaveLoad

    # Its own class knows how to bring an older file up to date.
    model = type(SaveLoad.load(str(path))).load(str(path))
    return getattr(model, "wv", model)


def _read_with_gensim(path: Path, load: Callable[[], Any], limit: int | None) -> Embedding:
    try:
        return _from_gensim(path, load(), limit)
    except InputError:
        raise
    except Exception as error:  # gensim raises whatever the damage leads to
        problem = f"gensim cannot load this ({error!r}). Export the vectors in word2vec format."
        raise InputError(path, problem) from None


def _from_gensim(path: Path, keyed: Any, limit: int | None) -> Embedding:
    keys = [str(key) for key in keyed.index_to_key[:limit]]
    rows = RowCollector(path, keyed.vectors.shape[1])
    rows.add(keys, keyed.vectors[: len(keys)])
    return rows.finish()
