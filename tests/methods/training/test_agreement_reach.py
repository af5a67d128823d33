"""Which words count as evidence of the pairs' direction."""

import numpy as np
import pytest

from small_text import load
from softdebias import InputError
from softdebias.attribute.matching import match_words
from softdebias.attribute.wordset import WordSet
from softdebias.methods.training.agreement import agreement, require_agreement
from synthetic import PAIRS, words_of


def is_accepted(path, offset, separator=" "):
    """A telling word stands `offset` places from each member, and all else is the same filler."""
    lines = []
    for number in range(60):
        for pair in PAIRS[:3]:
            for side, member in enumerate(pair):
                ends = [" ".join([member, *["and"] * (abs(offset) - 1)]), f"c{side}w{number}"]
                if offset < 0:
                    ends = [" ".join(end.split()[::-1]) for end in ends[::-1]]
                lines += [separator.join(ends), "and " * 6]
    path.write_text("\n".join(lines))
    corpus = load(path)
    try:
        require_agreement(corpus, words_of(corpus), "text", "")
    except InputError:
        return False
    return True


@pytest.mark.parametrize("offset", [-6, -5, -1, 1, 5, 6])
def test_a_context_is_within_five_words_on_either_side(tmp_path, offset):
    assert is_accepted(tmp_path / "text", offset) == (abs(offset) <= 5)


@pytest.mark.parametrize("offset", [-1, 1])
def test_a_word_on_another_line_is_no_context(tmp_path, offset):
    assert not is_accepted(tmp_path / "text", offset, "\n")


@pytest.mark.parametrize("contexts", [16, 100])
def test_agreement_is_a_sign_test_where_all_contexts_tell_as_much(contexts):
    group = np.tile([[3.0, 1.0], [1.0, 3.0]], contexts // 2)
    assert agreement(np.array([group] * 2)) == pytest.approx(contexts**0.5)
    assert agreement(np.array([group] * 3)) == pytest.approx((3 * contexts) ** 0.5)
    # A pair in the other order still counts, less two errors for having picked the best two.
    assert agreement(np.array([group, group[::-1]])) == pytest.approx(contexts**0.5 - 2)


def test_a_single_pair_must_agree_with_itself_in_both_halves(tmp_path):
    def check(lines):
        (tmp_path / "text").write_text("\n".join(lines))
        corpus = load(tmp_path / "text")
        words = match_words(WordSet(name="one", definitional=(("he", "she"),)), corpus.vocabulary)
        require_agreement(corpus, words, "text", "")

    check([f"{word} {word}{n % 41} and" for n in range(900) for word in ("he", "she")])
    with pytest.raises(InputError, match="give no direction"):
        check([f"{word} {word}{n} and" for n in range(900) for word in ("he", "she")])
