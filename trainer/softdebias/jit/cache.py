"""numba's compiler, with a cache on disk whose absence, age or damage only costs time."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import llvmlite
import numba
from numba.core import caching, serialize

from softdebias.jit.source_code import source_digest
from softdebias.notices import tell


class _LabelledEntries:
    """A wrapper of numba's cache files that labels each entry with its source and target.

    numba's index watches only the function's own file, though callees and constants from other
    files are compiled in. And the index is written first: if the entry's write then fails, the
    index vouches for whichever older entry has that file name.
    """

    def __init__(self, files: Any, module: str) -> None:
        self._files = files
        # Read at import, since the files may have changed by the time of the first call.
        self._origin = (source_digest(module), numba.__version__, llvmlite.__version__)

    def save(self, key: Any, code: Any) -> None:
        """Store code with a label and a checksum. `key` has the signature, CPU and CPU features."""
        content = serialize.dumps(((self._origin, key), code))
        self._files.save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        """Return the stored code, or None if it is missing, damaged or labelled otherwise."""
        if (entry := self._files.load(key)) is None:
            return None
        checksum, content = entry
        if zlib.crc32(content) != checksum:
            return None
        label, code = pickle.loads(content)
        return code if label == (self._origin, key) else None

    def flush(self) -> None:
        """Empty numba's index, so that all entries are forgotten."""
        self._files.flush()


@cache
def _say_that_it_compiles() -> None:
    tell("Compiling, once for this installation. Before a training, that takes about 15 seconds.")


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A numba function cache for which any failure to read or write only means compiling again."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _LabelledEntries(self._cache_file, function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the cached code, or tell the user of the compilation and return None."""
        try:
            if code := super().load_overload(signature, context):
                return code
        except Exception:  # unpickling raises whatever the damage leads to
            with suppress(OSError):
                self.flush()
        _say_that_it_compiles()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Store the compiled code if that is possible."""
        with suppress(Exception):
            super().save_overload(signature, result)


def jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Return a decorator like `numba.njit` that releases the GIL and uses this cache.

    The function must be in a package, since its module's imports show what is compiled into it.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(nogil=True, **options)(function)
        with suppress(RuntimeError, OSError):  # no folder is writable, or there is no source
            dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate
