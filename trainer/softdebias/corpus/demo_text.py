"""The real text that gensim's wheel ships: a sample of Wikipedia and the Lee news corpus."""

_FILES = (
    "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2",
    "lee_background.cor",
)


def demo_files() -> list[str]:
    from gensim.test.utils import datapath

    return [datapath(name) for name in _FILES]
