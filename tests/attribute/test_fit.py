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


def led_by(commonest, pairs):
    """A mixed text's vocabulary, in which the pairs of each language are frequent."""
    return [*commonest.split(), *SHORT, *pairs, *LONG]


@pytest.mark.parametrize(
    ("name", "commonest", "message"),
    [
        ("english-gender", "und die der mit the of and that", "are German.*--words german-gender"),
        ("german-gender", "the of and that und die der mit", "are English.*--words english-gender"),
        ("english-gender", "de la le the et les of and that", "are French.*--pairs"),
        ("german-gender", "de el que der die und los mit", "are Spanish.*--pairs"),
        ("religion", "Und die der mit the of and that", "are German.*--pairs"),
    ],
)
def test_a_text_mostly_in_another_language_is_refused(name, commonest, message):
    with pytest.raises(InputError, match=message):
        matched(name, led_by(commonest, ENGLISH + GERMAN + RELIGION))


@pytest.mark.parametrize(
    ("name", "commonest"),
    [
        ("english-gender", "the of and that und die der mit"),
        ("german-gender", "und die der mit the of and that"),
        ("english-gender", "de la en na и que di die the el et"),  # a multilingual model's tokens
    ],
)
def test_some_lines_in_another_language_do_no_harm(name, commonest):
    assert matched(name, led_by(commonest, ENGLISH + GERMAN)).has_pairs


def test_the_set_that_a_refusal_names_is_not_refused_in_turn():
    """As in a German manual that quotes an English story."""
    words = led_by("die der und mit", ENGLISH) + GERMAN
    with pytest.raises(InputError, match="--words german-gender"):
        matched("english-gender", words)
    assert matched("german-gender", words).has_pairs


def test_a_users_list_of_built_in_pairs_must_fit_too():
    own = replace(load_wordset(), definitional=(("she", "he"), ("woman", "man"), ("gal", "guy")))
    vocabulary = Vocabulary(SHORT + GERMAN + LONG + ENGLISH + ["gal", "guy"])
    with pytest.raises(InputError, match="german-gender"):
        require_words(own, vocabulary, "vectors.txt")


def test_pretrained_vectors_do_not_excuse_a_corpus_in_another_language(cli, vectors_file, tmp_path):
    common = "und die der mit " * 20 + " ".join(SHORT * 3)
    (tmp_path / "de.txt").write_text(f"{common} {' '.join(GERMAN + LONG[:400])}\n" * 6)
    flags = "--init", vectors_file, "--out", tmp_path / "out"
    assert "--words german-gender" in cli("train", tmp_path / "de.txt", *flags, code=2).err
