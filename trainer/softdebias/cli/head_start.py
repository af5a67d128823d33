"""Tokenising a small corpus on a second core, while the first imports PyTorch and the rest.

The command then finds the tokens beside its cache.
"""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.config.options import options_of
from softdebias.errors import SoftdebiasError
from softdebias.io.forks import can_fork, forked
from softdebias.io.resources import available_cores
from softdebias.io.scratch import scratch_folder

# A larger corpus would keep the command from refusing a bad option quickly, and needs its bar.
MOST_BYTES = 150_000_000
_NEEDED_LATER = (
    "softdebias.experiment.run",
    "softdebias.skipgram.kernel.step",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "fontTools.subset",
)


@contextmanager
def tokenised_ahead(arguments: Namespace) -> Iterator[None]:
    """Tokenise the command's corpus if that is safe, and meanwhile load what a training needs.

    Tokens that the command has not asked for by the block's end are removed.
    """
    with ExitStack() as stack:
        with suppress(SoftdebiasError, OSError):  # the command reports these in their turn
            if can_fork() and (corpus := _corpus_to_read(arguments)):
                _read_while_importing(*corpus, stack)
        yield


def _read_while_importing(files: list[str], config: Config, stack: ExitStack) -> None:
    from softdebias.corpus.cache import build_ahead, cache_folder
    from softdebias.corpus.options import CorpusOptions
    from softdebias.corpus.raw_tokens import Numbering

    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    holding = stack.enter_context(scratch_folder(cache_folder()))
    wait = forked(lambda: build_ahead(files, config.part(CorpusOptions), holding))
    for name in _NEEDED_LATER:
        import_module(name)
    Numbering()  # numba's first call is slow
    wait()


def _corpus_to_read(arguments: Namespace) -> tuple[list[str], Config] | None:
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
    return inputs, config


def _text_bytes(path: Path) -> int:
    """Return about how much text a file holds. Any but a plain one may be compressed."""
    return path.stat().st_size * (1 if path.suffix in (".txt", ".csv", ".tsv", ".jsonl") else 10)
