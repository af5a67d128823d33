"""Scoring variants against their baselines, and post-hoc methods on those baselines.

`trained` gives the candidates of a run's folder, and `outside` those of the user's files.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

from msgspec.structs import asdict, replace

from softdebias.attribute.matching import MatchedWords
from softdebias.embedding.embedding import Embedding
from softdebias.errors import FunctionError, InputError
from softdebias.geometry import Matrix
from softdebias.methods.own import show_failure
from softdebias.methods.posthoc.applying import edited_by_chain
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.geometry import geometry_scores
from softdebias.metrics.planted.scores import planted_scores
from softdebias.metrics.planted.spellings import Planting
from softdebias.metrics.space import Space
from softdebias.notices import warn
from softdebias.results import EDITED, OUTSIDE, Score, Scores, Variant
from softdebias.threads import in_order
from softdebias.variant_names import Chain

Scored = tuple[Variant, Space | None]
Review = Callable[[Space, Scores], None]  # may add scores, and warn
_NEED_CONTEXT_VECTORS = ("held_out_loss", "prediction_left")
_TABLE_BYTES_AT_ONCE = 1 << 28  # of the variants that are scored side by side


@dataclass(frozen=True)
class Candidate:
    """A variant that waits to be scored.

    Its vectors are read only when its turn comes, so that memory does not limit their number.
    """

    record: Variant  # the scores are added to this
    read: Callable[[], Embedding] | None  # any planted rows come last; None if it failed
    space_of: Callable[[Embedding], Space]  # prepares that embedding, or an edit of it
    review: Review = lambda *_: None

    def embedding(self) -> Embedding:
        """Read the vectors. The candidate must not be one that failed."""
        assert self.read
        return self.read()

    def space(self) -> Space:
        """Read the vectors and prepare them for scoring."""
        return self.space_of(self.embedding())


@dataclass(frozen=True)
class Group:
    """The variants of one seed that share a baseline."""

    variants: list[Candidate]  # the baseline is the first, unless another group has scored it
    baseline: Candidate | None = None
    labels: Candidate | None = None  # another baseline, which says how words leant at first

    @property
    def has_its_own_baseline(self) -> bool:
        return self.baseline is self.variants[0]


@dataclass(frozen=True)
class Scoring:
    """All that a run has to score: its groups of variants, and the post-hoc methods to apply."""

    evaluator: Evaluator
    groups: Sequence[Group]
    chains: Sequence[Chain]  # of post-hoc methods, for each baseline
    repeated: Sequence[Sequence[Candidate]]  # each baseline in all of its seeds
    table_bytes: int  # of the largest candidate
    planting: Planting | Score | None = None  # a Score says why nothing was planted
    done: Sequence[Variant] = ()  # scored already, as they have no word vectors

    def __len__(self) -> int:
        edits = len(self.chains) * sum(group.has_its_own_baseline for group in self.groups)
        return edits + len(self.done) + sum(len(group.variants) for group in self.groups)

    def variants(self) -> Iterator[Scored]:
        """Yield each variant's scored record and its space, which is None if it has none.

        A group's post-hoc edits of the baseline come after its other variants.
        """
        for group in self.groups:
            baseline = group.baseline.space() if group.baseline else None
            labels = group.labels.space() if group.labels else None
            others = iter(group.variants)
            edits: Iterable[Candidate] = ()
            if baseline and group.has_its_own_baseline:
                # The baseline is scored alone, since the others need what it leaves in the caches.
                first = next(others)
                record = self._scored(first.record, first.embedding(), baseline, baseline, labels)
                first.review(baseline, record.scores)
                yield record, baseline
                edits = self._edits(first, record, baseline.whole.words)
            at_once = self._fit_in_memory(baseline) if baseline else 1
            score = partial(self._read_and_scored, baseline=baseline, labels=labels)
            for review, record, space in in_order(score, chain(others, edits), at_once):
                if space:
                    review(space, record.scores)
                yield record, space
        yield from ((record, None) for record in self.done)

    def noise_floor(self) -> Iterator[Variant]:
        """Yield how far each baseline's vectors differ between one seed and the next."""
        for seeds in self.repeated:
            for (_, before), (candidate, after) in pairwise((one, one.space()) for one in seeds):
                yield replace(candidate.record, scores=geometry_scores(after, before, align=True))

    def _fit_in_memory(self, baseline: Space) -> int:
        task = self.evaluator.tests.task
        text_bytes = 2 * len(task.texts) * baseline.units[0].nbytes if task else 0  # and twins
        return _TABLE_BYTES_AT_ONCE // (self.table_bytes + text_bytes)

    def _edits(self, of: Candidate, record: Variant, words: MatchedWords) -> Iterator[Candidate]:
        original = of.embedding()
        for steps in self.chains:
            unscored = Variant.of_an_edit(steps, record)
            try:
                embedding, unscored.k = edited_by_chain(original, steps, words, record.k)
            except FunctionError as error:
                show_failure(error)
                warn(str(error))
                yield Candidate(unscored, None, of.space_of)
                continue
            except InputError as error:
                warn(f"{unscored.name} is left out. {error}")
                continue
            unscored.scores = {key: EDITED for key in _NEED_CONTEXT_VECTORS if key in record.scores}
            # Bound now, since the next edit is made while this one is scored.
            yield Candidate(unscored, partial(lambda edited: edited, embedding), of.space_of)

    def _read_and_scored(
        self, candidate: Candidate, baseline: Space | None, labels: Space | None
    ) -> tuple[Review, Variant, Space | None]:
        if not candidate.read:
            return candidate.review, candidate.record, None
        embedding = candidate.read()
        space = candidate.space_of(embedding)
        return (
            candidate.review,
            self._scored(candidate.record, embedding, space, baseline, labels),
            space,
        )

    def _scored(
        self,
        record: Variant,
        embedding: Embedding,
        space: Space,
        baseline: Space | None,
        labels: Space | None,
    ) -> Variant:
        may_be_rotated = record.method == OUTSIDE and not record.is_untouched
        evaluation = self.evaluator.evaluate(space, baseline, labels, may_be_rotated)
        planted = self._planted(embedding.vectors[len(space.whole.units) :])
        evaluation.scores = planted | evaluation.scores | record.scores
        return replace(record, **asdict(evaluation))

    def _planted(self, spellings: Matrix) -> Scores:
        if isinstance(self.planting, Planting):
            return planted_scores(spellings, self.planting.classes, self.planting.note)
        return {"planted_bias": self.planting} if self.planting else {}
