import numpy as np
import pytest

from softdebias.geometry import fit_subspace, overlap, rotation_between, unit
from synthetic import planted_embedding, words_of

EMBEDDING = planted_embedding()
VECTORS, WORDS = EMBEDDING.vectors, words_of(EMBEDDING)


def test_the_direction_is_the_planted_one_and_points_to_the_first_words():
    groups = VECTORS[WORDS.definitional]
    assert fit_subspace(groups).components[0, 0] > 0.98
    assert fit_subspace(groups[:, ::-1]).components[0, 0] < -0.98
    differences = unit(groups[:, 0]) - unit(groups[:, 1])
    centred_first = np.linalg.svd(differences - differences.mean(axis=0))[2][0]
    assert abs(centred_first[0]) < 0.9


@pytest.mark.parametrize("k", [1, 3])
def test_the_least_rotation_moves_one_subspace_onto_another_and_nothing_else(k):
    random = np.random.default_rng(0)
    source, target = (np.linalg.qr(random.normal(size=(10, k)))[0].T for _ in range(2))
    rotation = rotation_between(source, target)
    assert overlap(source, target) < 0.9
    assert overlap(source @ rotation, target) == pytest.approx(1)
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(10), atol=1e-12)
    bystanders = np.linalg.svd(np.vstack([source, target]))[2][2 * k :]
    np.testing.assert_allclose(bystanders @ rotation, bystanders, atol=1e-12)
