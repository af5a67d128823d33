"""Scoring variants against their baselines, and post-hoc methods on those baselines.

`trained` gives the candidates of a run's folder, and `outside` those of the user's files.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import asdict, replace

from softdebias.embedding.embedding import Embedding
from softdebias.errors import FunctionError, InputError
from softdebias.geometry import Matrix
from softdebias.methods.own import show_failure
from softdebias.methods.posthoc.applying import edited_by_chain
from softdebias.methods.posthoc.chains import steps_of
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.geometry import geometry_scores
from softdebias.metrics.planted.scores import planted_scores
from softdebias.metrics.planted.spellings import Planting
from softdebias.metrics.space import Space
from softdebias.notices import warn
from softdebias.results import EDITED, OUTSIDE, UNTOUCHED, Score, Scores, Variant

Scored = tuple[Variant, Space | None]
Review = Callable[[Space, Scores], None]  # may add scores, and warn
_NEED_CONTEXT_VECTORS = ("held_out_loss", "prediction_left")


@dataclass(frozen=True)
class Candidate:
    """Vectors that are read only when their turn comes, so that any number fit in memory."""

    record: Variant  # to which the scores are added
    read: Callable[[], Embedding] | None  # with any planted rows last; none if it diverged
    space_of: Callable[[Embedding], Space]  # for that embedding, or an edit of it
    review: Review = lambda *_: None

    def embedding(self) -> Embedding:
        assert self.read
        return self.read()

    def space(self) -> Space:
        return self.space_of(self.embedding())


@dataclass(frozen=True)
class Group:
    """The variants of one seed that share a baseline."""

    variants: list[Candidate]  # the baseline is the first, unless another group has scored it
    baseline: Candidate | None = None
    labels: Candidate | None = None  # another baseline, to say how words leant

    @property
    def has_its_own_baseline(self) -> bool:
        return self.baseline is self.variants[0]


@dataclass(frozen=True)
class Scoring:
    evaluator: Evaluator
    groups: Sequence[Group]
    chains: Sequence[str]  # of post-hoc methods, for each baseline
    repeated: Sequence[Sequence[Candidate]]  # each baseline in all of its seeds
    planting: Planting | Score | None = None  # a score says why there is none

    def __len__(self) -> int:
        edits = len(self.chains) * sum(group.has_its_own_baseline for group in self.groups)
        return edits + sum(len(group.variants) for group in self.groups)

    def variants(self) -> Iterator[Scored]:
        for group in self.groups:
            baseline = group.baseline.space() if group.baseline else None
            labels = group.labels.space() if group.labels else None
            records = []
            for candidate in group.variants:
                if not candidate.read:
                    yield candidate.record, None
                    continue
                embedding = candidate.read()
                is_baseline = candidate is group.baseline
                space = baseline if baseline and is_baseline else candidate.space_of(embedding)
                records.append(self._scored(candidate.record, embedding, space, baseline, labels))
                del embedding
                candidate.review(space, records[-1].scores)
                yield records[-1], space
            if baseline and group.has_its_own_baseline:
                yield from self._edits(group.variants[0], records[0], baseline, labels)

    def noise_floor(self) -> Iterator[Variant]:
        for seeds in self.repeated:
            for (_, before), (candidate, after) in pairwise((one, one.space()) for one in seeds):
                yield replace(candidate.record, scores=geometry_scores(after, before, align=True))

    def _edits(
        self, candidate: Candidate, record: Variant, baseline: Space, labels: Space | None
    ) -> Iterator[Scored]:
        words = baseline.whole.words
        original = candidate.embedding()
        for chain in self.chains:
            unscored = Variant(
                name=chain + record.suffix,
                method="+".join(step.method for step in steps_of(chain)),
                seed=record.seed,
                baseline=record.name,
                settings=record.settings,
                scores={},
            )
            try:
                embedding, unscored.k = edited_by_chain(original, chain, words, record.k)
            except FunctionError as error:
                show_failure(error)
                warn(str(error))
                yield unscored, None
                continue
            except InputError as error:
                warn(f"{unscored.name} is left out. {error}")
                continue
            unscored.scores = {key: EDITED for key in _NEED_CONTEXT_VECTORS if key in record.scores}
            space = candidate.space_of(embedding)
            yield self._scored(unscored, embedding, space, baseline, labels), space

    def _scored(
        self,
        record: Variant,
        embedding: Embedding,
        space: Space,
        baseline: Space | None,
        labels: Space | None,
    ) -> Variant:
        may_be_rotated = record.method == OUTSIDE and record.name != UNTOUCHED + record.suffix
        evaluation = self.evaluator.evaluate(space, baseline, labels, may_be_rotated)
        planted = self._planted(embedding.vectors[len(space.whole.units) :])
        evaluation.scores = planted | evaluation.scores | record.scores
        return replace(record, **asdict(evaluation))

    def _planted(self, spellings: Matrix) -> Scores:
        if isinstance(self.planting, Planting):
            return planted_scores(spellings, self.planting.classes, self.planting.note)
        return {"planted_bias": self.planting} if self.planting else {}
