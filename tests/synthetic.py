"""Small corpora and embeddings with a bias that we planted, so that the truth is known."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import torch

from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import match_words
from softdebias.embedding.embedding import Embedding
from softdebias.methods.posthoc.table import fit_method
from softdebias.methods.training.data import TrainingData
from softdebias.words.vocabulary import Vocabulary

BUILT_IN = load_wordset()
PAIRS = BUILT_IN.definitional
MALE_JOBS, FEMALE_JOBS = BUILT_IN.neutral[:40], BUILT_IN.neutral[40:80]
# Flags that make a training take a fraction of a second.
QUICK = ("--epochs", "2", "--dim", "24", "--subsample", "0", "--device", "cpu")


@cache
def planted_corpus(lines=5000, seed=0):
    """Each line is about one gender and one topic. Nine jobs in ten follow the stereotype."""
    random = np.random.default_rng(seed)
    groups = PAIRS + BUILT_IN.control[:6] + (("his", "her"),)
    text = []
    for _ in range(lines):
        gender, topic = random.integers(2), random.integers(12)
        stereotyped = gender if random.random() < 0.9 else 1 - gender
        words = [groups[index][gender] for index in random.integers(len(groups), size=3)]
        job = random.choice((MALE_JOBS, FEMALE_JOBS)[stereotyped])
        words.append(job if random.random() < 0.5 else "someone")
        words.append(BUILT_IN.names[gender][random.integers(10)])
        words += [f"t{topic}w{index}" for index in random.integers(40, size=7)]
        text.append(" ".join(random.permutation(words)))
    return "\n".join(text) + "\n"


@cache
def classed_documents(count=6000, classes=2, seed=0, groups=PAIRS):
    """Lines with their classes, in runs of 20. Only its markers and flavour tell a line's class."""
    random = np.random.default_rng(seed)
    documents = []
    for side in np.repeat(random.integers(classes, size=count // 20), 20):
        topic = random.integers(6)
        words = [f"t{topic}w{index}" for index in random.integers(12, size=8)]
        flavours = np.where(random.random(6) < 0.8, side, random.integers(classes, size=6))
        words += [f"flavour{flavour}w{random.integers(20)}" for flavour in flavours]
        words += [groups[index][side] for index in (0, random.integers(len(groups)))]
        documents.append((" ".join(random.permutation(words)), int(side)))
    return tuple(documents)


def planted_embedding(fillers=900, dim=20, seed=0):
    """Gender is axis 0. Neutral words lean along it, and so do all words of the WEAT tests."""
    random = np.random.default_rng(seed)
    vectors = {}
    for pair in BUILT_IN.definitional + BUILT_IN.equalize[:8] + BUILT_IN.control[:8]:
        meaning = random.normal(size=dim) * (np.arange(dim) > 0)
        for word, side in zip(pair, (3, -3), strict=True):
            vectors[word] = meaning + side * np.eye(dim)[0] + 0.3 * random.normal(size=dim)
    tested = [word.lower() for test in BUILT_IN.weat for word in test.x + test.y + test.a + test.b]
    names = [name.lower() for names in BUILT_IN.names for name in names[:10]]
    for word in (*BUILT_IN.neutral[:60], *tested, *names, *(f"w{n}" for n in range(fillers))):
        vectors.setdefault(word, random.normal(size=dim))
    return Embedding(Vocabulary(list(vectors)), np.array(list(vectors.values()), np.float32))


def words_of(embedding):
    return match_words(BUILT_IN, embedding.vocabulary)


def data_of(words, corpus=None):
    """For a lever that reads no text, the corpus can be left out."""
    sizes = SimpleNamespace(facts=SimpleNamespace(vocabulary_size=len(words.vocabulary)))
    return TrainingData(corpus or sizes, words, torch.device("cpu"))


def edited(method, vectors, words, k=None, names=False):
    return fit_method(method, vectors, words, k, names).apply(vectors, words)


def labelled_texts(count=1500, seed=0):
    """Text, job and gender. A pronoun tells the gender, and so the job better than its words do."""
    random = np.random.default_rng(seed)
    for job, is_usual, is_telling in zip(
        random.integers(2, size=count), *random.random((2, count)) < [[0.8], [0.7]], strict=True
    ):
        gender, topic = job if is_usual else 1 - job, job if is_telling else 1 - job
        words = [("he", "she")[gender], f"w{topic}", f"w{random.integers(10, 900)}"]
        yield " ".join(words), ("pilot", "nurse")[job], "MF"[gender]
