from msgspec.structs import replace

from softdebias.attribute.loading import load_wordset
from softdebias.commands.widen import likely_specific_words
from synthetic import BUILT_IN, planted_embedding, words_of

EMBEDDING = planted_embedding()
VECTORS, WORDS = EMBEDDING.vectors, words_of(EMBEDDING)


def test_widening_finds_specific_words_that_the_list_lacks_and_never_a_scored_one():
    vectors = VECTORS.copy()
    hidden = ["w1", "w2", "accountant"]
    vectors[~WORDS.debiased, 5] += 8
    vectors[[EMBEDDING.vocabulary.rows[word] for word in hidden], 5] += 12
    assert set(list(likely_specific_words(vectors, WORDS, 10))[:2]) == {"w1", "w2"}
    assert "accountant" not in likely_specific_words(vectors, WORDS, 1000)


def test_a_widened_file_is_the_same_word_set_with_more_exempt_words(cli, vectors_file, tmp_path):
    cli("widen", vectors_file, "--out", tmp_path / "wider.toml", "--count", 5)
    wider = load_wordset(tmp_path / "wider.toml")
    assert replace(wider, exempt=wider.exempt[5:]) == BUILT_IN
