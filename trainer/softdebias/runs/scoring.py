"""Scoring a run's trained variants, and the post-hoc methods on their baseline."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

import msgspec
import numpy as np

from softdebias.config.options import lever_settings
from softdebias.errors import printable
from softdebias.evaluation.firmness import warn_of_a_weak_direction
from softdebias.evaluation.geometry import geometry_scores
from softdebias.evaluation.planted import planted_scores, prediction_left
from softdebias.evaluation.space import Space
from softdebias.geometry.subspace import Matrix
from softdebias.notices import warn
from softdebias.results import (
    EDITED,
    HARD,
    OUTSIDE,
    UNTOUCHED,
    Evaluation,
    Score,
    Scores,
    Variant,
    undefined,
)
from softdebias.runs.plans import Plan
from softdebias.runs.posthoc_variants import posthoc_variants
from softdebias.runs.scheduler import Scheduler
from softdebias.runs.setup import Setup
from softdebias.store.folder import RunFolder
from softdebias.store.recording import Scored
from softdebias.training.riders import Planting
from softdebias.words.vocabulary import Vocabulary
from softdebias.wordsets.matching import match_words


class Scoring:
    def __init__(self, setup: Setup, folder: RunFolder, trained: Scheduler) -> None:
        self._setup, self._folder, self._trained = setup, folder, trained

    def variants(self) -> Iterator[Scored]:
        """Each variant with its vectors, unless it diverged."""
        agenda = self._setup.agenda
        labelled_by = {
            (plan.name, plan.seed): other
            for plans in self._baselines()
            for plan, other in pairwise(plans + plans[:1])
            if other is not plan
        }
        for key, group in groupby(agenda.scored, lambda plan: (plan.baseline().name, plan.seed)):
            plans, records = list(group), []
            if failure := self._trained.failure(plans[0]):
                warn(f"{plans[0].title}: {failure} Its variants have nothing to be compared with.")
                yield self._variant(plans[0], Evaluation(scores={})), None
                continue
            is_compared = plans[0].is_baseline and plans[0] != agenda.product
            baseline = self._space(plans[0]) if is_compared else None
            labels = self._space(labelled_by[key]) if key in labelled_by else None
            for plan in plans:
                variant, space = self._score_trained(plan, baseline, labels)
                if space and plan is plans[0]:
                    warn_of_a_weak_direction(plan.name, space, variant.value("direction_firmness"))
                records.append(variant)
                yield variant, space
            if baseline and agenda.posthoc and self._setup.start:
                yield self._score_untouched(records[0], baseline, labels)
            if baseline and agenda.posthoc:
                yield from self._score_posthoc(plans[0], records[0], baseline, labels)

    def warn_of_faults(self) -> None:
        """The warnings of `variants`, for vectors that get no report and so no costly scores."""
        plans = self._setup.agenda.scored
        for plan in plans:
            space = self._space(plan)
            scores = self._setup.evaluator.quick_scores(space, space.basis)
            self._review(plan, space, scores, own_labels=True)
            if plan is plans[0]:
                warn_of_a_weak_direction(plan.name, space, self._trained.history(plan).firmness)

    def noise_floor(self) -> Iterator[Variant]:
        for plans in self._baselines():
            for (_, before), (plan, after) in pairwise((p, self._space(p)) for p in plans):
                scores = geometry_scores(after, before, align=True)
                yield self._variant(plan, Evaluation(scores=scores))

    def _baselines(self) -> list[list[Plan]]:
        """Each in all of its seeds."""
        plans = [plan for plan in self._setup.agenda.baselines if not self._trained.failure(plan)]
        return [list(group) for _, group in groupby(plans, lambda plan: plan.name)]

    def _space(self, plan: Plan) -> Space:
        return Space(self._trained.vectors(plan), self._setup.words)

    def _variant(self, plan: Plan, evaluation: Evaluation, **fields: Any) -> Variant:
        fields |= msgspec.structs.asdict(evaluation) | {"lambda_": plan.config.lambda_}
        fields |= {"baseline": plan.baseline().name, "settings": plan.settings}
        if evaluation.scores:
            path = self._trained.vectors_path(plan)
            fields["vectors"] = path.relative_to(self._folder.root).as_posix()
        return Variant(name=plan.name, method="soft", seed=plan.seed, **fields)

    def _score_trained(self, plan: Plan, baseline: Space | None, labels: Space | None) -> Scored:
        history = self._trained.history(plan)
        space, evaluation = None, Evaluation(scores={})
        if history.failure:
            warn(f"{plan.title}: {history.failure}")
        else:
            space = baseline if baseline and plan.is_baseline else self._space(plan)
            evaluation = self._setup.evaluator.evaluate(space, baseline, labels)
            loss = history.points[-1].values.get("held_out_loss")
            none_held_out = undefined("no text was held out")
            evaluation.scores["held_out_loss"] = none_held_out if loss is None else Score(loss)
            riders = self._trained.riders(plan) if self._setup.planting else None
            evaluation.scores = self._planted(riders) | evaluation.scores
            if baseline:
                evaluation.scores["prediction_left"] = self._prediction_left(plan)
            if history.firmness is not None:
                evaluation.scores["direction_firmness"] = Score(history.firmness, "before the edit")
            self._review(plan, space, evaluation.scores, own_labels=labels is None)
        return self._variant(
            plan,
            evaluation,
            k=plan.config.k,
            tokens_trained=history.tokens_trained,
            training_seconds=round(history.seconds, 2),
            options=lever_settings(plan.config),
        ), space

    def _review(self, plan: Plan, space: Space, scores: Scores, own_labels: bool) -> None:
        for lever in self._setup.levers(plan, self._trained.history(plan).levers).values():
            lever.review(plan.title, space, scores, own_labels)

    def _planted(self, riders: Matrix | None) -> Scores:
        planted = self._setup.planted
        if isinstance(planted, Planting) and riders is not None:
            return planted_scores(riders, planted.classes, planted.note)
        return {"planted_bias": planted} if isinstance(planted, Score) else {}

    def _prediction_left(self, plan: Plan) -> Score:
        plans = plan, plan.baseline()
        odds, before = (self._trained.history(one).class_odds for one in plans)
        if odds is None or before is None:
            return undefined("an earlier release trained it, and kept no context vectors")
        score = prediction_left(np.array(odds), np.array(before))
        return msgspec.structs.replace(score, by_construction=plan.is_baseline)

    def _score_untouched(self, record: Variant, baseline: Space, labels: Space | None) -> Scored:
        """The vectors of --init, on the words that they have."""
        setup, start = self._setup, self._setup.start
        assert start
        vocabulary = Vocabulary([setup.words.vocabulary.words[row] for row in start.rows.tolist()])
        words = match_words(setup.words.wordset, vocabulary)
        space, evaluation = (
            None,
            Evaluation(scores={"direct_bias": undefined("they lack the pairs")}),
        )
        if len(words.definitional) > 1:
            space = Space(start.vectors, words)
            before = baseline.part(start.rows, words)
            labels = labels and Space(labels.units[start.rows], words)
            evaluation = setup.evaluator.on(words).evaluate(space, before, labels)
        return Variant(
            name=UNTOUCHED + record.suffix,
            method=OUTSIDE,
            seed=record.seed,
            baseline=record.name,
            source=printable(setup.config.init),
            **msgspec.structs.asdict(evaluation),
        ), space

    def _score_posthoc(
        self, plan: Plan, record: Variant, baseline: Space, labels: Space | None
    ) -> Iterator[Scored]:
        setup, chains = self._setup, list(self._setup.agenda.posthoc)
        levers = (one for plan in setup.agenda.scored for one in setup.levers(plan, {}).values())
        # Where training got the first names, hard debiasing gets them too.
        if len(setup.words.names) and any(lever.uses_names for lever in levers):
            chains.insert(chains.index(HARD) + 1, f"{HARD}-names")
        riders = self._trained.riders(plan) if setup.planting else None
        given = record, self._trained.vectors(plan), baseline, labels, setup.evaluator, riders
        for variant, space, edited in posthoc_variants(list(dict.fromkeys(chains)), *given):
            untrained = {"held_out_loss": EDITED, "prediction_left": EDITED}
            variant.scores = self._planted(edited) | variant.scores | untrained
            yield variant, space
