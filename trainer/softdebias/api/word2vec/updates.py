"""Training on a little text at a cost that does not grow with the vocabulary.

An update trains a copy of just the rows that its text and its negative samples reach. Work on the
whole table (the penalty, and estimating the direction for the final edit) is put off until enough
text has come. A long training does the same, since its levers act only between strides.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from msgspec import structs
from numpy.typing import NDArray

from softdebias.api.word2vec.tables import Tables
from softdebias.api.word2vec.watching import Watching
from softdebias.attribute.direction import bias_subspace
from softdebias.attribute.matching import MatchedWords, match_words
from softdebias.attribute.wordset import WordSet
from softdebias.corpus.numbered import NumberedText
from softdebias.corpus.tokens import BOUNDARY, Corpus, CorpusFacts
from softdebias.geometry import Matrix, project_out
from softdebias.methods.posthoc import neutralize
from softdebias.methods.posthoc.edit import Edit
from softdebias.methods.training.conditional import ClassNoise, class_marks, counted_classes
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.plan import Plan
from softdebias.methods.training.projection import SAMPLED_WORDS, Projection
from softdebias.skipgram.loop import Position, State, Trainer
from softdebias.skipgram.options import SkipGramOptions
from softdebias.skipgram.sampling import Tuning, noise_distribution
from softdebias.skipgram.step import Model
from softdebias.words.vocabulary import Rows, Vocabulary, fold

# The whole table is worked on once this many tokens have come for each word of the vocabulary.
TOKENS_PER_WORD = 2
_LEAST_STRIDE = 2_048  # tokens at one learning rate; a stride's own cost would outweigh fewer
_CPU = torch.device("cpu")


@dataclass
class Backlog:
    """What has been trained since the whole table was last worked on. It is saved with a model."""

    tokens: int = 0
    step_size: float = 0.0  # that is due to the penalty, as a mean over all debiased words
    first_new_row: int = 0  # rows from here on have come since


class Sampling:
    """The counts of all texts so far, as an update samples by them."""

    def __init__(self, totals: NDArray[np.int64], power: float) -> None:
        self.totals = totals
        self.power = power
        self.total = int(totals.sum())

    @cached_property
    def _noise_sums(self) -> Matrix:
        return np.cumsum(noise_distribution(self.totals, self.power))

    def negatives(self, count: int, seed: int) -> tuple[Rows, NDArray[np.int64]]:
        """Draw negatives by systematic sampling, and return their rows with each one's count."""
        quantiles = (np.arange(count) + np.random.default_rng(seed).random()) / count
        drawn = np.searchsorted(self._noise_sums, quantiles * self._noise_sums[-1], side="right")
        return np.unique(drawn, return_counts=True)


@dataclass(frozen=True)
class Updated:
    """The parts of a model that an update reads and changes."""

    keys: Sequence[object]
    tables: Tables
    sampling: Sampling
    backlog: Backlog
    class_counts: Matrix | None  # [row, class], of all texts so far


class Updates:
    """What a model's small updates keep between calls. All of it can be worked out again."""

    def __init__(self, wordset: WordSet, plan: Plan) -> None:
        self._wordset = wordset
        self._config = plan.config
        self._uses_direction = plan.uses_direction
        self._is_plain = plan.is_baseline
        self._words: MatchedWords | None = None  # as they were when the direction was estimated
        self._order = np.zeros(0, np.intp)  # the model's row of each of those
        self._debiased = np.zeros(0, bool)  # by row, as is the next
        self._marks = np.zeros(0, np.int32)
        self._edit: Edit | None = None
        self._core: tuple[MatchedWords, Rows] | None = None

    def take_over(self, words: MatchedWords, order: Rows, trained: Model) -> None:
        """Start from a training of the whole table, which had the model's rows in this order."""
        self._words = words
        self._order = order
        places = np.argsort(order)
        self._debiased = words.debiased[places]
        self._marks = class_marks(words)[places]
        if self._config.refit:
            self._edit = neutralize.fit(trained.inputs.numpy(), words, self._config.k)

    def train(
        self, model: Updated, text: NumberedText, plan: Plan, tuning: Tuning, watching: Watching
    ) -> int:
        """Train on `text`, and return the number of tokens trained."""
        config = plan.config
        sampling = model.sampling
        backlog = model.backlog
        new_rows = self._take_in(model)
        negatives, drawn = sampling.negatives(config.epochs * text.tokens_kept, config.seed)
        rows = np.unique(
            np.concatenate([text.tokens[text.tokens != BOUNDARY], negatives, new_rows])
        )
        corpus = text.corpus(rows, [""] * len(rows))
        noise = np.zeros(len(rows))
        noise[np.searchsorted(rows, negatives)] = drawn / drawn.sum()
        totals = np.maximum(sampling.totals[rows], corpus.counts)
        # Subsampling goes by a word's share of all texts, and not only of these rows.
        share = config.subsample * max(1, sampling.total / totals.sum())
        options = structs.replace(config.part(SkipGramOptions), subsample=share)
        locked = None if tuning.locked is None else tuning.locked[rows]
        tuning = replace(
            tuning, counts=totals, noise=noise, locked=locked, least_stride=_LEAST_STRIDE
        )
        trainer = Trainer(corpus, options, _CPU, tuning=tuning)
        levers, counts = self._conditioning(corpus, rows, model.class_counts, options, tuning)
        state = State(model.tables.read(rows), Position(config.seed))
        step_size = 0.0
        tokens = epochs_done = 0

        def write() -> None:
            trainer.require_finite(state)
            model.tables.write(rows, state.model, self._seen(model, rows, state.model))
            if self._uses_direction and not self._edit:
                self._keep_the_direction(model)

        for values in trainer.train(state, levers):
            position = state.position
            step_size += values["learning_rate"] * (position.tokens_trained - tokens)
            watching.on_stride(position.progress, position.tokens_trained - tokens, values["loss"])
            tokens = position.tokens_trained
            if watching.callbacks and epochs_done < int(position.progress * config.epochs + 1e-9):
                epochs_done += 1
                if position.progress < 1:
                    write()
                    watching.between_epochs()
        write()
        if model.class_counts is not None and counts is not None:
            model.class_counts[rows] = counts
        backlog.tokens += config.epochs * text.tokens_kept
        if self._uses_direction:  # as in any training, the penalty is a mean over its text's words
            in_the_text = int(np.count_nonzero(corpus.counts[self._debiased[rows]]))
            weight = np.count_nonzero(self._debiased) / max(1, in_the_text)
            backlog.step_size += step_size * float(weight)
        if backlog.tokens >= TOKENS_PER_WORD * len(model.keys):
            self._catch_up(model)
        return tokens

    def _take_in(self, model: Updated) -> Rows:
        """Match the word set against any words that are new here, and return the rows to debias."""
        keys = model.keys
        known = len(self._debiased)
        if self._is_plain or known == len(keys):
            return np.zeros(0, np.intp)
        new = match_words(self._wordset, Vocabulary(list(map(str, keys[known:]))))
        self._debiased = np.append(self._debiased, new.debiased)
        self._marks = np.append(self._marks, class_marks(new))
        if not known:
            self._words = new
            self._order = np.arange(len(keys))
        of_the_direction = {fold(word) for group in self._wordset.definitional for word in group}
        if self._uses_direction and not (
            known and of_the_direction.isdisjoint(new.vocabulary.folded)
        ):
            is_current = not model.backlog.tokens and model.backlog.first_new_row == len(keys)
            self._estimate(model, rewrites=bool(known) or not is_current)
        return np.arange(max(known, model.backlog.first_new_row), len(keys))

    def _conditioning(
        self,
        corpus: Corpus,
        rows: Rows,
        earlier: Matrix | None,
        options: SkipGramOptions,
        tuning: Tuning,
    ) -> tuple[list[ClassNoise], Matrix | None]:
        """Return the hook for conditional negatives, if any, and the rows' counts by class."""
        if not self._config.conditional:
            return [], None
        marks = torch.from_numpy(self._marks[rows])
        classes = len(corpus.facts.classes) or len(self._wordset.definitional[0])
        own, power = counted_classes(corpus, marks, classes)
        counts = own[:, 1:] if earlier is None else own[:, 1:] + earlier[rows]
        debiased = torch.from_numpy(self._debiased[rows])
        sampled = corpus, options.subsample, tuning
        return [ClassNoise.of(marks, debiased, torch.from_numpy(counts), power, *sampled)], counts

    def _seen(self, model: Updated, rows: Rows, trained: Model) -> Matrix:
        """Return the vectors that the program is to see for these trained rows."""
        vectors: Matrix = trained.inputs.numpy()
        if self._edit and self._words:
            debiased = self._debiased[rows]
            seen = np.empty_like(vectors)
            seen[debiased] = self._edit.apply(vectors[debiased], keep_lengths=True)
            of_exempt = replace(self._edit, debiased_rows=None)
            seen[~debiased] = of_exempt.apply(vectors[~debiased], keep_lengths=True)
            # The pairs' new vectors show only with the next estimate, or they would define a
            # direction that the other words have not lost.
            waiting = np.isin(rows, self._order[self._words.direction_groups])
            seen[waiting] = model.tables.vectors[rows[waiting]]
            return seen
        return vectors

    def _keep_the_direction(self, model: Updated) -> None:
        """Hold the pairs as the penalty does, and clear the new words, which it has not reached."""
        words, rows = self._core = self._core or self._matched_core()
        core = model.tables.read(rows)
        self._penalise(core, words, 0.0)
        vectors = model.tables.vectors
        vectors[rows[words.exempt]] = core.inputs.numpy()[words.exempt]
        first = model.backlog.first_new_row
        new = first + np.flatnonzero(self._debiased[first:])
        basis = bias_subspace(core.inputs.numpy(), words).top(words.direction_count)
        vectors[new] = project_out(vectors[new], basis)

    def _matched_core(self) -> tuple[MatchedWords, Rows]:
        """Return the few words that holding the pairs reads, and the model's rows of them."""
        assert self._words
        debiased = np.flatnonzero(self._words.debiased)
        sample = debiased[:: max(1, len(debiased) // SAMPLED_WORDS)]
        places = np.union1d(self._words.exempt, sample)
        known = self._words.vocabulary.words
        words = match_words(self._wordset, Vocabulary([known[place] for place in places.tolist()]))
        return words, self._order[places]

    def _penalise(self, table: Model, words: MatchedWords, step_size: float) -> None:
        data = TrainingData(_without_text(words.vocabulary), words, _CPU)
        penalty = Projection(self._config.part(Projection.Options), data)
        penalty.start(table, table)
        penalty.act(table, step_size)

    def _catch_up(self, model: Updated) -> None:
        """Apply the penalty that is due to the whole table, and estimate the direction again."""
        backlog = model.backlog
        if self._uses_direction:
            self._estimate(model, rewrites=True, step_size=backlog.step_size)
        backlog.tokens = 0
        backlog.step_size = 0.0
        backlog.first_new_row = len(model.keys)

    def _estimate(self, model: Updated, rewrites: bool, step_size: float = 0.0) -> None:
        """Fit the direction and the edit on the whole table. If it `rewrites`, apply them to it."""
        if not self._words or len(self._words.vocabulary) != len(model.keys):
            self._words = match_words(self._wordset, Vocabulary(list(map(str, model.keys))))
            self._order = np.arange(len(model.keys))
            self._core = None
        words = self._words
        tables = model.tables
        whole = tables.read(self._order)
        vectors = whole.inputs.numpy()
        if rewrites:
            self._penalise(whole, words, step_size)
        if self._config.refit:
            self._edit = neutralize.fit(vectors, words, self._config.k)
            rewrites = rewrites or bool(tables.changed_outside(slice(None)).any())
        if rewrites:
            seen = self._edit.apply(vectors, words, keep_lengths=True) if self._edit else vectors
            tables.write(self._order, whole, seen)


def _without_text(vocabulary: Vocabulary) -> Corpus:
    nothing = np.empty(0, np.int32)
    facts = CorpusFacts("", 0, 0, 0, len(vocabulary), {})
    return Corpus(vocabulary, np.zeros(len(vocabulary), np.int64), nothing, nothing, facts)
