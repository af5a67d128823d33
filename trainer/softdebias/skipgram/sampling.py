"""Word2vec's two samplers: which tokens to keep, and which words serve as negatives."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Probabilities = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Tuning:
    """The settings that word2vec fixes, and that gensim's programs or a model's updates change."""

    noise_power: float = 0.75
    shrinks_windows: bool = True
    final_rate_share: float = 0.004
    # If the corpus is only a part of the text, these stand in for its own counts and their noise.
    counts: NDArray[np.int64] | None = None
    noise: Probabilities | None = None
    locked: NDArray[np.bool_] | None = None  # by row: word vectors that must not change
    least_stride: int = 0  # in tokens

    def probabilities(
        self, own: NDArray[np.int64], subsample: float
    ) -> tuple[Probabilities, Probabilities]:
        """Return each word's chance of being kept, and of being a negative, given `own` counts."""
        counts = own if self.counts is None else self.counts
        noise = noise_distribution(counts, self.noise_power) if self.noise is None else self.noise
        return keep_probabilities(counts, subsample), noise


def keep_probabilities(counts: NDArray[np.int64], subsample: float) -> Probabilities:
    """Return each word's chance of surviving subsampling, by word2vec's formula."""
    if subsample == 0:
        return np.ones(len(counts))
    ratio = subsample * counts.sum() / np.maximum(counts, 1)
    keep: Probabilities = np.minimum(1.0, np.sqrt(ratio) + ratio)
    return keep


def noise_distribution(
    counts: NDArray[np.int64], power: float = Tuning.noise_power
) -> Probabilities:
    """Return each word's chance of being a negative, in proportion to its count to the `power`."""
    weights: Probabilities = np.maximum(counts, 1.0) ** power * (counts > 0)
    return weights / float(weights.sum())


def draw_negatives(cumulative: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """Draw `count` words from the cumulative noise distribution, by systematic sampling.

    The draws are evenly spaced quantiles from a random offset, in random order. Each has the exact
    distribution, and none needs a search.
    """
    device = cumulative.device
    offset = torch.rand(1, generator=generator, device=device, dtype=torch.float64)
    ends = (cumulative * count + offset).int().clamp_(max=count)
    ends[-1] = count
    words = torch.repeat_interleave(ends.diff(prepend=ends.new_zeros(1)), output_size=count)
    order = torch.randperm(count, generator=generator, device=device, dtype=torch.int32)
    return words.index_select(0, order)


def random_stream(device: torch.device, seed: int, *purpose: int) -> torch.Generator:
    """Return a generator keyed only by the seed and purpose, so that no draw disturbs another."""
    state = np.random.SeedSequence(seed, spawn_key=purpose).generate_state(1, np.uint64)
    return torch.Generator(device).manual_seed(int(state[0]))
