"""Everything that a training run needs, loaded and checked before anything is written."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch

from softdebias.config import Config
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.tokens import Corpus
from softdebias.errors import InputError
from softdebias.evaluation.evaluator import Evaluator
from softdebias.experiments.inputs import (
    VectorSource,
    load_sembias,
    load_words,
    require_k,
    require_words,
)
from softdebias.files.reading import file_sha256, require_file
from softdebias.geometry.subspace import fit_subspace, unit
from softdebias.training.device import available_cores, choose_device, free_memory
from softdebias.training.reference import Reference
from softdebias.wordsets.matching import MatchedWords

REFERENCE_WORDS = 100_000
REFERENCE_SHARED_WORDS = 20_000
# Tables of vocabulary x dimension in memory at once: for one training, and for scoring.
TABLES_A_TRAINING = 4
TABLES_AT_PEAK = 6


@dataclass(frozen=True)
class Setup:
    config: Config  # with the device and k resolved
    corpus: Corpus
    words: MatchedWords
    evaluator: Evaluator
    device: torch.device
    reference: Reference | None
    fingerprints: dict[str, str]

    @property
    def k(self) -> int:
        return self.config.k or self.words.rank

    @property
    def threads(self) -> int:
        return self.config.threads or available_cores()

    @property
    def table_bytes(self) -> int:
        return 4 * len(self.corpus.vocabulary) * self.config.dim

    @property
    def tokens_to_see(self) -> int:
        """The length of a run, and the end of TensorBoard's step axis."""
        return self.config.epochs * int(self.corpus.counts.sum())


def prepare(inputs: Sequence[str], config: Config, progress: bool) -> Setup:
    device = choose_device(config.device)
    wordset, sembias = load_words(config.words), load_sembias(config.sembias)
    if config.reference:
        require_file(Path(config.reference))
    corpus = load_corpus(inputs, config, progress)
    mend = "Use more text, lower --min-count"
    words = require_words(wordset, corpus.vocabulary, ", ".join(inputs), mend, corpus.warnings)
    k = require_k(config.k, words, config.dim)
    fingerprints = {
        "corpus": corpus.facts.sha256,
        "word set": hashlib.sha256(msgspec.json.encode(wordset)).hexdigest(),
    }
    reference = None
    if config.reference:
        reference = _load_reference(Path(config.reference), words, k, config.dim)
        fingerprints["reference"] = file_sha256(Path(config.reference))
    config = msgspec.structs.replace(
        config, k=k, device=device.type if config.device == "auto" else config.device
    )
    setup = Setup(config, corpus, words, Evaluator(words, sembias), device, reference, fingerprints)
    _require_memory(setup)
    return setup


def _load_reference(path: Path, words: MatchedWords, k: int, dim: int) -> Reference:
    embedding = VectorSource(str(path), REFERENCE_WORDS).load().without_zero_rows()
    its_words = require_words(words.wordset, embedding.vocabulary, str(path), "Use other vectors")
    require_k(k, its_words, embedding.vectors.shape[1])
    here, there = (
        rows[:REFERENCE_SHARED_WORDS] for rows in words.vocabulary.shared_rows(embedding.vocabulary)
    )
    if len(here) <= dim:
        raise InputError(
            path,
            f"only {len(here)} words are also in the corpus, too few to find the direction in "
            f"{dim} dimensions. Use vectors in the corpus's language.",
        )
    basis = fit_subspace(embedding.vectors[its_words.definitional]).top(k)
    return Reference(here, unit(embedding.vectors[there]) @ basis.T)


def _require_memory(setup: Setup) -> None:
    for device, tables in (
        (torch.device("cpu"), TABLES_AT_PEAK),
        (setup.device, TABLES_A_TRAINING),
    ):
        needed, free = tables * setup.table_bytes, free_memory(device)
        if needed > free:
            raise InputError(
                f"--dim {setup.config.dim}",
                f"{len(setup.corpus.vocabulary):,} words need {needed / 1e9:.1f} GB of "
                f"{device.type} memory, and {free / 1e9:.1f} GB are free. Lower --dim, or raise "
                "--min-count.",
            )
