"""The weights of conditional negatives, where a class is rare."""

import pytest
import torch

from softdebias.methods.training.conditional import noise_ratios

# Class 0 has a hundredth of the text. Of the three words, it has all, 4% and nearly 1%.
COUNTS = torch.tensor([[1e6, 0], [4e4, 96e4], [8.96e6, 989.04e6]], dtype=torch.float64)
NOISE = torch.tensor([0.1, 0.2, 0.7], dtype=torch.float64)


@pytest.mark.parametrize("power", [1.0, 1.5])
def test_no_word_weighs_over_ten_times_its_usual_share(power):
    ratios = noise_ratios(COUNTS, torch.ones_like(NOISE), NOISE, power)
    expected = torch.tensor([10, 4**power, (8.96 / 9.98) ** power], dtype=torch.float64)
    assert ratios[:, 0].tolist() == pytest.approx(
        (expected / (NOISE @ expected)).tolist(), rel=1e-4
    )
    assert (NOISE @ ratios).tolist() == pytest.approx([1, 1])


def test_a_class_is_as_large_as_what_subsampling_keeps_of_it():
    counts = torch.tensor([[9e6, 0], [1e6, 1e6], [0, 1e6]], dtype=torch.float64)
    keep = torch.tensor([1 / 9, 1, 1], dtype=torch.float64)
    ratios = noise_ratios(counts, keep, NOISE, 1.0)
    # Both classes keep two million tokens, so the word that they share is as likely in each.
    assert (ratios / ratios[1]).flatten().tolist() == pytest.approx([2, 0, 1, 1, 0, 2], abs=1e-4)
