import numpy as np
import pytest
import torch
from concept_erasure import LeaceEraser
from gensim.models import KeyedVectors
from sklearn.linear_model import LogisticRegression

from softdebias.attribute.matching import match_words
from softdebias.attribute.wordset import WordSet
from softdebias.geometry import fit_subspace, project_out, unit
from softdebias.methods.posthoc.double_hard import distorting_component
from softdebias.methods.posthoc.inlp import classifier_directions
from softdebias.methods.posthoc.leace import fit_eraser
from softdebias.methods.posthoc.table import METHODS, fit_method
from softdebias.words.vocabulary import Vocabulary
from synthetic import edited, planted_embedding, words_of

EMBEDDING = planted_embedding()
VECTORS, WORDS = EMBEDDING.vectors, words_of(EMBEDDING)


@pytest.mark.parametrize(("k", "names"), [(1, False), (3, False), (1, True)])
def test_hard_debiasing_leaves_unit_vectors_equidistant_from_each_pair(k, names):
    def largest_gap(vectors):
        first, second = unit(vectors)[WORDS.disjoint_groups().T]
        neutral = unit(vectors)[WORDS.debiased, None]
        return np.abs(
            np.linalg.norm(neutral - first, axis=2) - np.linalg.norm(neutral - second, axis=2)
        ).max()

    debiased = edited("hard", VECTORS, WORDS, k, names)
    np.testing.assert_allclose(np.linalg.norm(debiased, axis=1), 1, atol=1e-6)
    assert largest_gap(VECTORS) > 0.3
    assert largest_gap(debiased) < 1e-5
    np.testing.assert_array_equal(debiased[WORDS.control], unit(VECTORS)[WORDS.control])


def test_hard_debiasing_by_hand():
    wordset = WordSet(name="", definitional=(("he", "she"),), equalize=(("king", "queen"),))
    words = match_words(wordset, Vocabulary(["he", "she", "king", "queen", "nurse"]))
    vectors = np.array([[0.6, 0.8, 0], [-0.6, 0.8, 0], [0.6, 0, 0.8], [0, 0.6, 0.8], [-3, 0, 4]])
    side = np.sqrt(1 - 0.3**2 - 0.8**2)
    expected = [*vectors[:2], [side, 0.3, 0.8], [-side, 0.3, 0.8], [0, 0, 1]]
    np.testing.assert_allclose(edited("hard", vectors, words, 1), expected, atol=1e-12)


def test_the_names_direction_goes_only_when_asked_and_spares_the_mean_word():
    # Axis 1 is the mean word, which the rarer female names are closer to. Axis 2 is their gender.
    vectors = VECTORS + 4 * np.eye(20, dtype=np.float32)[1]
    vectors[WORDS.names[:, 1], 1] += 12
    vectors[WORDS.names, 2] = 6, -6
    means = unit(vectors)[WORDS.names].mean(axis=0)
    assert abs(unit(means[0] - means[1])[1]) > 0.3
    plain, with_names = (edited("hard", vectors, WORDS, 1, names) for names in (False, True))
    gaps = [np.subtract(*one[WORDS.names].mean(axis=0))[2] for one in (plain, with_names)]
    assert gaps[1] < gaps[0] / 10
    assert with_names[WORDS.debiased, 1].mean() >= plain[WORDS.debiased, 1].mean()


def test_pca_removal_takes_the_components_out_of_every_word():
    components = fit_subspace(VECTORS[WORDS.definitional]).components
    before, after = (
        unit(VECTORS) @ components.T,
        edited("pca", VECTORS, WORDS, 2) @ components.T,
    )
    assert np.abs(before[:, :2]).max() > 0.5
    np.testing.assert_allclose(after[:, :2], 0, atol=1e-6)
    np.testing.assert_allclose(after[:, 2:], before[:, 2:], atol=1e-6)


def test_leace_matches_its_authors_package():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(400, 8)) @ random.normal(size=(8, 8)) + 2
    concept = vectors[:, :2] + random.normal(size=(400, 2))
    plain = {"shrinkage": False, "constrain_cov_trace": False, "svd_tol": 1e-9}
    eraser = LeaceEraser.fit(torch.tensor(vectors), torch.tensor(concept), **plain)
    expected = eraser(torch.tensor(vectors)).numpy()
    assert np.abs(expected - vectors).max() > 1
    np.testing.assert_allclose(fit_eraser(vectors, concept)(vectors), expected, atol=1e-8)


def test_inlp_by_hand():
    # Mirror symmetry leaves the classifier only axis 0.
    vectors = np.array([[1.0, 2, 0], [1, -2, 0], [-1, 2, 0], [-1, -2, 0]])
    found = classifier_directions(vectors, np.array([0, 0, 1, 1]), 3)
    np.testing.assert_allclose(np.abs(found), [[1, 0, 0]], atol=1e-6)


def test_inlp_needs_several_rounds_where_the_classes_differ_along_unequal_axes():
    random = np.random.default_rng(0)
    classes = np.arange(2000) % 2
    vectors = random.normal(size=(2000, 6)) * [0.1, 1, 1, 1, 1, 1] + np.outer(
        classes, [1, 3, 0, 0, 0, 0]
    )

    def accuracy(rounds):
        left = project_out(vectors, classifier_directions(vectors, classes, rounds))
        return LogisticRegression().fit(left, classes).score(left, classes)

    assert accuracy(1) > 0.8
    assert accuracy(3) < 0.55


def test_double_hard_finds_the_component_that_hides_bias_from_a_projection():
    # Axis 1 echoes the neutral words' bias, where the pairs do not show it. Axis 2 is only large.
    vectors = VECTORS.copy()
    vectors[:, 1] = np.where(WORDS.debiased, 3 * vectors[:, 0], 0)
    vectors[WORDS.debiased, 2] *= 4
    component = distorting_component(vectors, vectors - vectors.mean(axis=0), WORDS, 1)
    assert abs(component[1]) > 0.9

    def echo(debiased):
        return abs(np.corrcoef(debiased[WORDS.debiased, 1], VECTORS[WORDS.debiased, 0])[0, 1])

    assert echo(edited("hard", vectors, WORDS, 1)) > 0.9
    assert np.abs(edited("double-hard", vectors, WORDS, 1)[WORDS.debiased, 1]).mean() < 0.03


@pytest.mark.parametrize("method", METHODS)
def test_each_method_writes_less_biased_vectors_that_gensim_opens(
    cli, vectors_file, tmp_path, method
):
    cli("debias", vectors_file, "--method", method, "--out", tmp_path / "out.bin")
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "out.bin", binary=True)
    assert loaded.index_to_key == EMBEDDING.vocabulary.words
    before, after = (np.abs(unit(v)[WORDS.neutral, 0]).mean() for v in (VECTORS, loaded.vectors))
    assert after < before / 3


@pytest.mark.parametrize("method", METHODS)
def test_an_edit_gives_unseen_rows_what_it_gave_the_debiased_words(method):
    given = VECTORS.copy()
    edit = fit_method(method, given, WORDS)
    whole, rows = edit.apply(given, WORDS), WORDS.neutral[:5]
    assert np.array_equal(given, VECTORS)
    given[:] = 0  # the edit is frozen
    np.testing.assert_allclose(edit.apply(VECTORS[rows]), whole[rows], atol=1e-6)
    assert np.abs(whole[rows] - unit(VECTORS[rows])).max() > 0.05
