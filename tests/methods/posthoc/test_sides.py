"""Equalizing never turns a faint, wrong difference into a large one."""

import numpy as np
import pytest
from msgspec.structs import replace

from softdebias.attribute.loading import load_wordset
from softdebias.attribute.matching import match_words
from softdebias.geometry import unit
from softdebias.metrics.direct import reversed_pairs
from softdebias.metrics.space import Space
from softdebias.notices import collected_warnings
from softdebias.words.vocabulary import Vocabulary
from synthetic import BUILT_IN, PAIRS, edited, planted_embedding, words_of

EMBEDDING = planted_embedding()
ROWS = EMBEDDING.vocabulary.rows


def with_gap(first, second, gap):
    """The planted vectors, with these two words apart on the gender axis alone."""
    vectors = EMBEDDING.vectors.copy()
    vectors[ROWS[second]] = vectors[ROWS[first]]
    vectors[[ROWS[first], ROWS[second]], 0] = gap / 2, -gap / 2
    return vectors


def lean(vectors, word):
    return unit(vectors)[ROWS[word], 0]


@pytest.mark.parametrize(
    ("chain", "k"), [("hard", 1), ("hard", 3), ("double-hard", 1), ("leace+hard", 1)]
)
def test_a_built_in_pair_that_the_vectors_reverse_ends_on_its_sides(chain, k):
    vectors, words = with_gap("husband", "wife", -0.3), words_of(EMBEDDING)
    before = reversed_pairs(Space(vectors, words))
    assert (before.value, before.note) == (1, "husband/wife")
    for method in chain.split("+"):
        vectors = edited(method, vectors, words, k)
    leans = unit(vectors[[ROWS["husband"], ROWS["wife"]]]) @ Space(vectors, words).basis[0]
    assert leans[0] > 0.01 > -0.01 > leans[1]
    after = reversed_pairs(Space(vectors, words))
    assert (after.value, after.by_construction) == (0, k == 1)


def test_a_users_list_with_the_women_first_keeps_wife_among_them():
    turned = tuple(pair[::-1] for pair in PAIRS)
    words = match_words(replace(BUILT_IN, definitional=turned, equalize=()), EMBEDDING.vocabulary)
    with collected_warnings() as warnings:
        vectors = edited("hard", with_gap("husband", "wife", -0.3), words)
    assert lean(vectors, "wife") < 0 < lean(vectors, "husband")
    assert not warnings


@pytest.mark.parametrize("gap", [-0.6, 0.6])
def test_a_users_own_pair_is_stretched_only_if_it_agrees_with_its_order(gap):
    vectors = with_gap("w1", "w2", gap)
    vectors[ROWS["w2"], 1:] += 1
    words = match_words(replace(BUILT_IN, equalize=(("w1", "w2"),)), EMBEDDING.vocabulary)
    direction = Space(vectors, words).basis[0]
    with collected_warnings() as warnings:
        after = edited("hard", vectors, words)
    old, new = ((unit(v)[ROWS["w1"]] - unit(v)[ROWS["w2"]]) @ direction for v in (vectors, after))
    assert any("w1/w2" in warning for warning in warnings) == (gap < 0)
    assert new / old == pytest.approx(1, abs=1e-4) if gap < 0 else new / old > 2
    similarities = after[[ROWS["w1"], ROWS["w2"]]] @ after[ROWS["w3"]]
    assert similarities[0] == pytest.approx(similarities[1], abs=1e-6)


@pytest.mark.parametrize("gap", [-0.3, 0.3])
def test_a_known_pair_that_is_listed_backwards_is_named_and_keeps_its_true_sides(gap):
    pairs = tuple(pair[::-1] if "wife" in pair else pair for pair in PAIRS)
    words = match_words(replace(BUILT_IN, definitional=pairs), EMBEDDING.vocabulary)
    vectors = with_gap("husband", "wife", gap)
    with collected_warnings() as warnings:
        after = edited("hard", vectors, words)
    assert "wife/husband" in warnings[0]
    assert 0 < lean(after, "husband") - lean(after, "wife") < 2.1 * abs(lean(vectors, "wife"))


def test_three_classes_each_end_on_their_own_side():
    religion, random = load_wordset("religion"), np.random.default_rng(0)
    corners = 2 * (np.eye(3) - 1 / 3)
    rows = [
        np.hstack([corners, np.tile(random.normal(size=9), (3, 1))])
        + random.normal(size=(3, 12)) / 9
        for _ in religion.definitional
    ]
    rows[-1] = rows[-1][[1, 0, 2]]
    vocabulary = Vocabulary([word for group in religion.definitional for word in group])
    vectors, words = np.vstack(rows), match_words(religion, vocabulary)
    assert reversed_pairs(Space(vectors, words)).note == "rabbi/priest/imam"
    sides = edited("hard", vectors, words)[:, :3].argmax(axis=1)
    assert sides.tolist() == [0, 1, 2] * len(rows)
