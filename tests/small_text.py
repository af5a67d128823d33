"""A small text, and corpora loaded with their warnings."""

from types import SimpleNamespace

from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.notices import collected_warnings

LINES = ['The café, she said: "is open".', "He met his fiancée; it rained today", "Fin"]
TEXT = "\n".join(LINES) + "\n"
CLEAN = "the café she said is open | he met his fiancée it rained today | fin"


def load(*inputs, **options):
    config = Config(**{"min_count": 1, "holdout": 0} | options)
    with collected_warnings() as warnings:
        corpus = load_corpus(list(map(str, inputs)), config)
    return SimpleNamespace(**vars(corpus), warnings=warnings)


def shown(corpus):
    words = [*corpus.vocabulary.words, "|"]
    return " ".join(words[row] for row in corpus.tokens).removesuffix(" |")
