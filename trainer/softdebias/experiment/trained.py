"""A run's trainings as candidates for scoring, with the scores that only a training has."""

from functools import cached_property, partial
from itertools import groupby, pairwise

import numpy as np
from msgspec.structs import replace

from softdebias.attribute.matching import match_words
from softdebias.config.options import lever_settings
from softdebias.embedding.embedding import Embedding, words_of
from softdebias.errors import printable
from softdebias.experiment.scheduler import Scheduler
from softdebias.experiment.scoring import Candidate, Group, Review, Scoring
from softdebias.experiment.setup import Setup
from softdebias.methods.training.fit import levers_of
from softdebias.methods.training.plan import Plan
from softdebias.metrics.firmness import warn_of_a_weak_direction
from softdebias.metrics.planted.scores import prediction_left
from softdebias.metrics.space import Space
from softdebias.notices import warn
from softdebias.results import HARD, OUTSIDE, SOFT, UNTOUCHED, Score, Scores, Variant, undefined
from softdebias.store.folder import RunFolder
from softdebias.variant_names import Chain
from softdebias.words.vocabulary import Vocabulary


class TrainedVariants:
    """The finished trainings of a run, read from its folder for scoring."""

    def __init__(self, setup: Setup, folder: RunFolder, scheduler: Scheduler) -> None:
        self._setup = setup
        self._data = setup.data
        self._folder = folder
        self._scheduler = scheduler

    def scoring(self) -> Scoring:
        """Group the trainings by baseline and seed for scoring."""
        setup = self._setup
        finished = [one for one in setup.experiment.baselines if not self._scheduler.failure(one)]
        repeated = [list(seeds) for _, seeds in groupby(finished, lambda plan: plan.name)]
        next_seed = {
            (plan.name, plan.seed): other
            for seeds in repeated
            for plan, other in pairwise(seeds + seeds[:1])
            if other is not plan
        }
        by_baseline = groupby(setup.experiment.scored, lambda one: (one.baseline().name, one.seed))
        return Scoring(
            setup.evaluator,
            [self._group(list(plans), next_seed.get(key)) for key, plans in by_baseline],
            self._chains(),
            [[self._candidate(plan) for plan in seeds] for seeds in repeated],
            setup.table_bytes,
            self._data.planting or setup.unplanted,
        )

    @cached_property
    def product(self) -> Embedding:
        """The one embedding that `train` was asked for. It is read once, for scores and cards."""
        assert self._setup.experiment.product
        return self._setup.embedding_of(self._scheduler.vectors(self._setup.experiment.product))

    def _group(self, plans: list[Plan], labels: Plan | None) -> Group:
        first = plans[0]
        if failure := self._scheduler.failure(first):
            text = f"{first.title}: {failure} Its variants have nothing to be compared with."
            warn(text, topic=("diverged", first.name))
            return Group([self._candidate(first)])
        is_compared = first.is_baseline and first != self._setup.experiment.product
        variants = []
        for plan in plans:
            if failure := self._scheduler.failure(plan):
                warn(f"{plan.title}: {failure}", topic=("diverged", plan.name))
            review = partial(self._review, plan, plan is first, is_compared, labels is None)
            variants.append(self._candidate(plan, review))
        if not is_compared:
            return Group(variants)
        if self._data.start and self._setup.experiment.posthoc:
            variants.append(self.untouched(variants[0].record))
        return Group(variants, variants[0], self._candidate(labels) if labels else None)

    def _candidate(self, plan: Plan, review: Review = lambda *_: None) -> Candidate:
        history = self._scheduler.history(plan)
        record = Variant(
            name=plan.name,
            method=SOFT,
            seed=plan.seed,
            lambda_=plan.config.lambda_,
            k=plan.config.k,
            penalty=plan.config.penalty,
            options=lever_settings(plan.config),
            settings=plan.settings,
            baseline=plan.baseline().name,
            tokens_trained=history.tokens_trained,
            is_model=self._setup.subwords is not None,
            training_seconds=round(history.seconds, 2),
            scores={},
        )
        if history.failure:
            return Candidate(record, None, self._space_of)
        path = self._scheduler.vectors_path(plan)
        if self._setup.subwords:
            path = self._scheduler.model_path(plan)
        record.vectors = path.relative_to(self._folder.root).as_posix()
        return Candidate(record, partial(self._read, plan), self._space_of, review)

    def _read(self, plan: Plan) -> Embedding:
        if plan == self._setup.experiment.product:
            return self.product
        return self._setup.embedding_of(self._scheduler.vectors(plan))

    def _space_of(self, embedding: Embedding) -> Space:
        return Space.of(embedding, self._setup.scored_words)

    def _review(
        self,
        plan: Plan,
        is_first: bool,
        is_compared: bool,
        own_labels: bool,
        space: Space,
        scores: Scores,
    ) -> None:
        history = self._scheduler.history(plan)
        loss = history.points[-1].values.get("held_out_loss")
        scores["held_out_loss"] = undefined("no text was held out") if loss is None else Score(loss)
        if is_compared:
            scores["prediction_left"] = self._prediction_left(plan)
        scores |= {f"last_step/{key}": score for key, score in history.last_step.items()}
        if history.firmness is not None:
            scores["direction_firmness"] = Score(history.firmness, "before the edit")
        if is_first:
            warn_of_a_weak_direction(plan.name, space, scores["direction_firmness"].value)
        for lever in levers_of(self._data, plan, history).values():
            lever.review(plan.name, space, scores, own_labels)

    def _prediction_left(self, plan: Plan) -> Score:
        odds = self._scheduler.history(plan).class_odds
        before = self._scheduler.history(plan.baseline()).class_odds
        if odds is None or before is None:
            return undefined("its context vectors were not kept")
        score = prediction_left(np.array(odds), np.array(before))
        return replace(score, by_construction=plan.is_baseline)

    def untouched(self, baseline: Variant) -> Candidate:
        """Return the vectors of --init as a candidate, untrained and on their own words."""
        start = self._data.start
        assert start
        wordset = self._data.words.wordset
        if subwords := self._setup.subwords:
            embedding = words_of(subwords.original).for_scoring(
                wordset.all_words, subwords.original.name
            )
        else:
            known = self._data.words.vocabulary.words
            vocabulary = Vocabulary([known[row] for row in start.rows.tolist()])
            embedding = Embedding(vocabulary, start.vectors, trained_by=self._setup.tokenizer)
        words = match_words(wordset, embedding.vocabulary)
        record = Variant(
            name=UNTOUCHED + baseline.suffix,
            method=OUTSIDE,
            seed=baseline.seed,
            baseline=baseline.name,
            settings=baseline.settings,
            source=printable(self._setup.config.init),
            is_untouched=True,
            scores={},
        )
        space_of = partial(Space.of, words=words)
        if len(words.definitional) < 2:
            record.scores = {"direct_bias": undefined("they lack the pairs")}
            return Candidate(record, None, space_of)
        return Candidate(record, lambda: embedding, space_of)

    def _chains(self) -> list[Chain]:
        """Return the post-hoc chains to apply to each baseline.

        If a training used the first names, hard debiasing is also run with them.
        """
        experiment = self._setup.experiment
        levers = (one for plan in experiment.scored for one in levers_of(self._data, plan).values())
        with_names = len(self._data.words.names) and any(lever.uses_names for lever in levers)
        chains = []
        for chain in experiment.posthoc:
            chains.append(chain)
            step, *more = chain
            if with_names and step.method == HARD and not (step.names or more):
                chains.append((replace(step, names=True),))
        return list(dict.fromkeys(chains))
