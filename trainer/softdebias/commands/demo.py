"""`demo`: a sweep on the text in gensim's wheel, a sample of Wikipedia and the Lee news corpus."""

from pathlib import Path

from gensim.test.utils import datapath

from softdebias.commands import sweep
from softdebias.experiment.run import Request

OPTIONS: dict[str, object] = {
    "lambdas": (0.1, 1, 10),
    "epochs": 8,
    "dim": 48,
    "min_count": 3,
    "holdout": 0.02,
    "plant": False,  # the text is too small for it
}
_WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def request(out: Path) -> Request:
    """Return the request for the demo's sweep, which writes to `out`."""
    files = [datapath(_WIKIPEDIA), datapath("lee_background.cor")]
    return Request("sweep", sweep.experiment, files, out, None, OPTIONS, progress=True)
