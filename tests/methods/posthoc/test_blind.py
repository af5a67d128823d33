"""Blinding merges only words that mean the same apart from the attribute."""

import logging

import numpy as np

from synthetic import edited, planted_embedding, words_of

EMBEDDING = planted_embedding(dim=40)
ROWS = EMBEDDING.vocabulary.rows
WORDS = words_of(EMBEDDING)


def with_another_meaning(word):
    vectors = EMBEDDING.vectors.copy()
    vectors[ROWS[word], 1:] = vectors[ROWS["w0"], 1:]
    return vectors


def cosine(vectors, first, second):
    return vectors[ROWS[first]] @ vectors[ROWS[second]]


def test_a_word_with_another_sense_keeps_it_and_is_named(caplog):
    caplog.set_level(logging.INFO, "softdebias")
    blind = edited("blind", with_another_meaning("duke"), WORDS)
    assert cosine(blind, "duke", "w0") > 0.95
    assert cosine(blind, "duke", "duchess") < 0.5
    assert "duke/duchess" in caplog.text
    assert np.array_equal(blind[ROWS["baron"]], blind[ROWS["baroness"]])
    assert "baron" not in caplog.text


def test_the_same_pair_is_merged_where_it_has_one_sense():
    blind = edited("blind", EMBEDDING.vectors, WORDS)
    assert np.array_equal(blind[ROWS["duke"]], blind[ROWS["duchess"]])


def test_pronouns_are_merged_however_far_apart_they_are():
    blind = edited("blind", with_another_meaning("she"), WORDS)
    assert np.array_equal(blind[ROWS["he"]], blind[ROWS["she"]])
