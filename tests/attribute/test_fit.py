"""A word set whose pairs are only foreign words of the vocabulary is refused."""

import random

import pytest
from msgspec.structs import replace

from softdebias import InputError
from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import require_words
from softdebias.words.vocabulary import Vocabulary

SHORT = [f"w{n}" for n in range(100)]
LONG = [f"longer{n}" for n in range(20_000)]
ENGLISH, GERMAN, RELIGION = (
    [word for group in load_wordset(name).definitional for word in group]
    for name in ("english-gender", "german-gender", "religion")
)


def matched(name, words):
    return require_words(load_wordset(name), Vocabulary(words), "vectors.txt")


@pytest.mark.parametrize(
    ("name", "words", "mend"),
    [
        ("english-gender", SHORT + GERMAN + LONG[:2000] + ENGLISH + LONG[2000:], "german-gender"),
        ("german-gender", SHORT + ENGLISH + LONG[:2000] + GERMAN + LONG[2000:], "english-gender"),
        ("english-gender", SHORT + GERMAN + LONG, "Pass --words german-gender"),
        ("english-gender", SHORT + LONG[:6000] + ENGLISH + LONG[6000:], "rank 6,102.*--pairs"),
        ("english-gender", SHORT + LONG[:500] + ENGLISH, "--pairs"),
        ("religion", SHORT + LONG + RELIGION + ENGLISH, "--pairs"),
    ],
)
def test_pairs_among_the_rare_words_are_refused(name, words, mend):
    with pytest.raises(InputError, match=mend):
        matched(name, words)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("english-gender", SHORT + ENGLISH + LONG + GERMAN),
        ("german-gender", SHORT + GERMAN + LONG + ENGLISH),
        ("religion", SHORT + ENGLISH + LONG + RELIGION),
        ("english-gender", ["the", *SHORT, *LONG, *ENGLISH]),
        ("english-gender", sorted(SHORT + LONG + ENGLISH)),
        ("english-gender", random.Random(0).sample(SHORT + LONG, 20_000) + ENGLISH),
    ],
)
def test_frequent_pairs_and_rows_in_no_order_of_frequency_pass(name, words):
    assert len(matched(name, words).definitional) >= 3


def test_a_users_list_of_built_in_pairs_must_fit_too():
    own = replace(load_wordset(), definitional=(("she", "he"), ("woman", "man"), ("gal", "guy")))
    vocabulary = Vocabulary(SHORT + GERMAN + LONG + ENGLISH + ["gal", "guy"])
    with pytest.raises(InputError, match="german-gender"):
        require_words(own, vocabulary, "vectors.txt")
