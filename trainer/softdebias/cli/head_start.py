"""Tokenising a small corpus on a second core, while the first imports PyTorch and the rest.

The tokens go into the cache, where the command then finds them.
"""

from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from softdebias.config.loading import load_config
from softdebias.config.options import options_of
from softdebias.errors import SoftdebiasError
from softdebias.io.forks import can_fork, forked
from softdebias.io.resources import available_cores

# A larger corpus would keep the command from refusing a bad option quickly, and needs its bar.
MOST_BYTES = 150_000_000
_NEEDED_LATER = (
    "softdebias.experiment.run",
    "softdebias.skipgram.kernel.step",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "fontTools.subset",
)


def import_while_tokenising(arguments: Namespace) -> None:
    """Tokenise the command's corpus if that is safe, and meanwhile load what a training needs."""
    work = None
    with suppress(SoftdebiasError, OSError):  # the command reports these in their turn
        work = _tokenising(arguments) if can_fork() else None
    if not work:
        return
    wait = forked(work)
    for name in _NEEDED_LATER:
        import_module(name)
    import_module("softdebias.corpus.raw_tokens").Numbering()  # numba's first call is slow
    wait()


def _tokenising(arguments: Namespace) -> Callable[[], None] | None:
    if arguments.command == "demo":
        from softdebias.corpus.samples import DEMO_OPTIONS, demo_files

        inputs = demo_files()
        config = load_config(flags=DEMO_OPTIONS)
    elif not arguments.resume:
        inputs = arguments.corpus
        flags = {k: v for k, v in vars(arguments).items() if k in options_of(arguments.command)}
        config = load_config(arguments.config, flags, command=arguments.command)
    else:
        return None
    paths = list(map(Path, inputs))
    # Pretrained vectors and phrases change how the text is read, and a pipe can be read only once.
    if config.init or config.phrases or not all(map(Path.is_file, paths)):
        return None
    if (config.threads or available_cores()) < 2 or sum(map(_text_bytes, paths)) > MOST_BYTES:
        return None

    def work() -> None:
        from softdebias.corpus.cache import load_corpus
        from softdebias.corpus.options import CorpusOptions

        load_corpus(inputs, config.part(CorpusOptions), is_accepted=True)

    return work


def _text_bytes(path: Path) -> int:
    """Return about how much text a file holds. Any but a plain one may be compressed."""
    return path.stat().st_size * (1 if path.suffix in (".txt", ".csv", ".tsv", ".jsonl") else 10)
