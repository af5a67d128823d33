"""The baseline's leanings, which decorrelation keeps out of the vectors."""

import numpy as np
import pytest
import torch

from softdebias.attribute.direction import bias_subspace
from softdebias.geometry import unit
from softdebias.methods.training.decorrelation import Decorrelation
from softdebias.skipgram.step import Model
from synthetic import planted_embedding, words_of

EMBEDDING = planted_embedding(fillers=400)
WORDS = words_of(EMBEDDING)
INPUTS = EMBEDDING.vectors.astype(np.float64)
FREQUENT = np.arange(len(INPUTS)) < len(INPUTS) / 4
BANDS = WORDS.debiased & FREQUENT, WORDS.debiased & ~FREQUENT


def studied(outputs, extra=INPUTS[:0]):
    model = Model(torch.from_numpy(np.vstack([INPUTS, extra])), torch.from_numpy(outputs))
    return Decorrelation.study_baseline(model, WORDS)


def test_they_span_both_tables_readings_centred_among_frequent_and_among_rare_words():
    contexts = planted_embedding(fillers=400, seed=1).vectors.astype(np.float64)
    contexts[WORDS.debiased, 0] /= 3  # a fainter reading counts as much
    contexts -= contexts.mean(axis=0)
    readings = [unit(one) @ bias_subspace(one, WORDS).top(1)[0] for one in (INPUTS, contexts)]
    leanings = sum(reading / reading.std() for reading in readings)
    expected = unit(np.array([(leanings - leanings[band].mean()) * band for band in BANDS]))
    found = studied(contexts + 5)  # context vectors share a large offset
    np.testing.assert_allclose(found @ found.T, expected.T @ expected, atol=1e-9)


def test_a_planted_spelling_gets_about_what_a_frequent_word_with_its_vector_has():
    found = studied(INPUTS, extra=3 * INPUTS[BANDS[0]])
    of_words, of_spellings = found[: len(INPUTS)][BANDS[0]], found[len(INPUTS) :]
    assert of_spellings == pytest.approx(of_words, abs=0.05 * np.abs(of_words).max())
