"""`demo`: a sweep on the text in gensim's wheel."""

from pathlib import Path

from softdebias.commands import sweep
from softdebias.corpus.samples import DEMO_OPTIONS, demo_files
from softdebias.experiment.run import Request


def request(out: Path) -> Request:
    """Return the request for the demo's sweep, which writes to `out`."""
    return Request("sweep", sweep.experiment, demo_files(), out, None, DEMO_OPTIONS, progress=True)
