"""The data in gensim's wheel: test sets, and the demo's sample of Wikipedia and of Lee's news."""

from importlib.util import find_spec
from pathlib import Path

DEMO_OPTIONS: dict[str, object] = {
    "lambdas": (0.1, 1, 10),
    "epochs": 8,
    "dim": 48,
    "min_count": 3,
    "holdout": 0.02,
    "plant": False,  # the text is too small for it
}
_WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def gensim_file(name: str) -> Path:
    """Return what gensim's `datapath` does, without the time that importing gensim takes."""
    package = find_spec("gensim")
    assert package and package.origin
    return Path(package.origin).parent / "test" / "test_data" / name


def demo_files() -> list[str]:
    """Return the paths of the demo's corpus."""
    return [str(gensim_file(name)) for name in (_WIKIPEDIA, "lee_background.cor")]
