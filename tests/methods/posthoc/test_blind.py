"""Blinding merges only words that mean the same apart from the attribute."""

import json
import logging
import shlex

import numpy as np
from msgspec.structs import replace

from softdebias.attribute.matching import match_words
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.writing import write_vectors
from synthetic import BUILT_IN, edited, planted_embedding, words_of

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


def test_without_markers_the_definitional_groups_stand_in_for_them():
    vectors = with_another_meaning("queen")
    for markers in (BUILT_IN.markers, ()):
        words = match_words(replace(BUILT_IN, markers=markers), EMBEDDING.vocabulary)
        blind = edited("blind", vectors, words)
        assert np.array_equal(blind[ROWS["king"]], blind[ROWS["queen"]]) == (not markers)


def test_the_card_is_not_misled_by_what_unmerged_pairs_still_share(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors = EMBEDDING.vectors.copy()
    random = np.random.default_rng(0)
    vectors[WORDS.definitional[1:, 1], 1:] = random.normal(size=(14, 39)) + 2 * np.eye(39)[0]
    write_vectors(tmp_path / "in.bin", Embedding(EMBEDDING.vocabulary, vectors))
    cli("debias", "in.bin", "--method", "blind", "--out", "out.bin")
    card = json.loads((tmp_path / "out.bin.card.json").read_text())
    assert card["after"]["direct_bias"]["by_construction"]
    assert "--baseline in.bin" in card["check"]
    cli(*shlex.split(card["check"])[1:])
