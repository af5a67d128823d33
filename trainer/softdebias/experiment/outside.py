"""The user's vector files as candidates for scoring, on the words that they all have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from softdebias.attribute.matching import match_words, require_words
from softdebias.attribute.wordset import WordSet
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.encoding import Splitter
from softdebias.embedding.outside_encoder import OutsideEncoder
from softdebias.embedding.reading import VectorSource
from softdebias.errors import printable
from softdebias.experiment.scoring import Candidate, Group, Scoring
from softdebias.experiment.sources import described
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.firmness import require_direction
from softdebias.metrics.space import Space
from softdebias.metrics.whole_texts import encoder_scores
from softdebias.notices import warn
from softdebias.results import OUTSIDE, Source, Variant
from softdebias.variant_names import Chain
from softdebias.words.vocabulary import Vocabulary, shared_words

BASELINE = "baseline"

SourcesBySeed = Sequence[VectorSource]
SubjectsBySeed = Sequence[VectorSource | OutsideEncoder]


def scored_encoders(variants: Mapping[str, SubjectsBySeed], evaluator: Evaluator) -> list[Variant]:
    """Score those of the variants that are a program's own encoders."""
    return [
        Variant(
            name=name,
            method=OUTSIDE,
            seed=seed,
            baseline=BASELINE,
            source=printable(encoder.name),
            is_encoder=True,
            scores=encoder_scores(encoder, evaluator.tests, evaluator.task),
        )
        for name, seeds in variants.items()
        for seed, encoder in enumerate(seeds)
        if isinstance(encoder, OutsideEncoder)
    ]


class OutsideVectors:
    """The user's vector files, loaded once and matched on the words that they share.

    The vectors wait on disk in `scratch`, so memory does not limit the number of files. The first
    file gives the order of the words.
    """

    def __init__(self, sources: Sequence[VectorSource], wordset: WordSet, scratch: Path) -> None:
        self._paths: dict[str, Path] = {}
        self._vocabularies: dict[str, Vocabulary] = {}
        self._without_vectors: dict[str, Embedding] = {}
        self.sources: list[Source] = []
        for name, source in {source.name: source for source in sources}.items():
            embedding = source.load_for_scoring(wordset.all_words)
            self.sources.append(described(source, embedding))
            own = embedding.vocabulary
            same = (one for one in self._vocabularies.values() if one.words == own.words)
            self._vocabularies[name] = next(same, own)
            self._paths[name] = scratch / f"{len(self._paths)}.npy"
            np.save(self._paths[name], embedding.vectors)
            self._without_vectors[name] = replace(
                embedding, vocabulary=self._vocabularies[name], vectors=np.empty(0)
            )
        shared, rows = shared_words(*self._vocabularies.values())
        self._shared_rows = dict(zip(self._vocabularies, rows, strict=True))
        if len(shared) < (largest := max(map(len, self._vocabularies.values()))):
            warn(
                f"All are scored on the {len(shared):,} words that they share, of {largest:,}. "
                "Only a task uses each one's own."
            )
        self.words = require_words(wordset, shared, "the words that all files share")

    def scoring(
        self,
        evaluator: Evaluator,
        baselines: SourcesBySeed,
        named: Mapping[str, SourcesBySeed],
        labels: SourcesBySeed,
        chains: Sequence[Chain],
    ) -> Scoring:
        """Group the files by seed for scoring.

        The nth file of a variant goes with the nth baseline, or with the only one. Without
        `labels`, the next baseline in turn says how words leant before debiasing.
        """
        labelling = labels or [*baselines[1:], baselines[0]]
        groups = []
        for seed in range(max(map(len, [baselines, *named.values()]))):
            baseline = self._candidate(BASELINE, seed, baselines[seed % len(baselines)])
            variants = [
                self._candidate(name, seed, seeds[seed])
                for name, seeds in named.items()
                if seed < len(seeds)
            ]
            if seed < len(baselines):
                require_direction(baselines[seed].name, baseline.space())
                variants.insert(0, baseline)
            its_labels = self._candidate(BASELINE, seed, labelling[seed % len(labelling)])
            groups.append(Group(variants, baseline, its_labels))
        repeats = baselines if baselines[1:] else [*baselines, *labels[:1]]
        repeated = [self._candidate(BASELINE, seed, one) for seed, one in enumerate(repeats)]
        table_bytes = max(path.stat().st_size for path in self._paths.values())
        return Scoring(evaluator, groups, chains, [repeated], table_bytes)

    def splitter(self, source: VectorSource) -> Splitter:
        """Return what splits a text into the tokens of `source`."""
        return self._without_vectors[source.name].splitter

    def _candidate(self, name: str, seed: int, source: VectorSource) -> Candidate:
        record = Variant(
            name=name,
            method=OUTSIDE,
            seed=seed,
            baseline=BASELINE,
            source=printable(source.name),
            is_model=source.is_model,
            scores={},
        )
        read = partial(self._read, source.name)
        return Candidate(record, read, partial(self._space_of, source.name))

    def _read(self, name: str) -> Embedding:
        return replace(self._without_vectors[name], vectors=np.load(self._paths[name]))

    def _space_of(self, name: str, embedding: Embedding) -> Space:
        vocabulary = self._vocabularies[name]
        if vocabulary is self.words.vocabulary:
            return Space.of(embedding, self.words)
        whole = Space.of(embedding, match_words(self.words.wordset, vocabulary))
        return whole.part(self._shared_rows[name], self.words)
