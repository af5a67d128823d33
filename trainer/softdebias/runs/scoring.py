"""Scoring a run's trained variants, and the post-hoc methods on their baseline."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

import msgspec
import numpy as np

from softdebias.config.options import lever_settings
from softdebias.evaluation.firmness import warn_of_a_weak_direction
from softdebias.evaluation.geometry import geometry_scores
from softdebias.evaluation.planted import planted_scores, prediction_left
from softdebias.evaluation.space import Space
from softdebias.geometry.subspace import Matrix, unit
from softdebias.notices import warn
from softdebias.posthoc import METHODS
from softdebias.posthoc.edit import fit_method
from softdebias.results import EDITED, Evaluation, Score, Scores, Variant, undefined
from softdebias.runs.plans import Plan, baseline_of
from softdebias.runs.scheduler import Scheduler
from softdebias.runs.setup import Setup
from softdebias.store.folder import RunFolder
from softdebias.training.riders import Planting

Scored = tuple[Variant, Space | None]


class Scoring:
    def __init__(self, setup: Setup, folder: RunFolder, trained: Scheduler) -> None:
        self._setup, self._folder, self._trained = setup, folder, trained

    def variants(self) -> Iterator[Scored]:
        """Each variant with its vectors, unless it diverged."""
        agenda = self._setup.agenda
        labelled_by = {a.seed: b for a, b in pairwise(agenda.baselines + agenda.baselines[:1])}
        for seed, group in groupby(agenda.scored, lambda plan: plan.seed):
            plans = list(group)
            is_compared = plans[0].is_baseline and plans[0] != agenda.product
            baseline = self._space(plans[0]) if is_compared else None
            labels = self._space(labelled_by[seed]) if labelled_by else None
            for plan in plans:
                variant, space = self._score_trained(plan, baseline, labels)
                if space and plan is plans[0]:
                    warn_of_a_weak_direction(plan.name, space)
                yield variant, space
            if baseline:
                yield from self._score_posthoc(plans[0], baseline, labels)

    def noise_floor(self) -> Iterator[Variant]:
        spaces = ((plan, self._space(plan)) for plan in self._setup.agenda.baselines)
        for (_, before), (plan, after) in pairwise(spaces):
            scores = geometry_scores(after, before, align=True)
            yield self._variant(plan, Evaluation(scores=scores))

    def _space(self, plan: Plan) -> Space:
        return Space(self._trained.vectors(plan), self._setup.words)

    def _variant(self, plan: Plan, evaluation: Evaluation, **fields: Any) -> Variant:
        fields |= msgspec.structs.asdict(evaluation) | {"lambda_": plan.config.lambda_}
        if evaluation.scores:
            path = self._trained.vectors_path(plan)
            fields["vectors"] = path.relative_to(self._folder.root).as_posix()
        return Variant(name=plan.name, method="soft", seed=plan.seed, **fields)

    def _score_trained(self, plan: Plan, baseline: Space | None, labels: Space | None) -> Scored:
        history, title = self._trained.history(plan), f"{plan.name}, seed {plan.seed}"
        space, evaluation = None, Evaluation(scores={})
        if history.failure:
            warn(f"{title}: {history.failure}")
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
            for lever in self._setup.levers(plan, history.levers).values():
                lever.review(title, space, evaluation.scores, own_labels=labels is None)
        return self._variant(
            plan,
            evaluation,
            k=plan.config.k,
            tokens_trained=history.tokens_trained,
            training_seconds=round(history.seconds, 2),
            options=lever_settings(plan.config),
        ), space

    def _planted(self, riders: Matrix | None) -> Scores:
        planted = self._setup.planted
        if isinstance(planted, Planting) and riders is not None:
            return planted_scores(riders, planted.classes, planted.note)
        return {"planted_bias": planted} if isinstance(planted, Score) else {}

    def _prediction_left(self, plan: Plan) -> Score:
        plans = plan, baseline_of(plan.config, plan.seed)
        odds, before = (self._trained.history(one).class_odds for one in plans)
        if odds is None or before is None:
            return undefined("an earlier release trained it, and kept no context vectors")
        score = prediction_left(np.array(odds), np.array(before))
        return msgspec.structs.replace(score, by_construction=plan.is_baseline)

    def _score_posthoc(self, plan: Plan, baseline: Space, labels: Space | None) -> Iterator[Scored]:
        words, seed = self._setup.words, plan.seed
        riders = unit(self._trained.riders(plan)) if self._setup.planting else None
        for name, method, k, names in self._posthoc_variants():
            edit = fit_method(method, baseline.units, words, k, names)
            space = Space(edit.apply(baseline.units, words), words)
            evaluation = self._setup.evaluator.evaluate(space, baseline, labels)
            planted = self._planted(None if riders is None else edit.apply(riders))
            untrained = {"held_out_loss": EDITED, "prediction_left": EDITED}
            evaluation.scores = planted | evaluation.scores | untrained
            fields = msgspec.structs.asdict(evaluation)
            yield Variant(name=name, method=method, seed=seed, k=k, **fields), space

    def _posthoc_variants(self) -> Iterator[tuple[str, str, int | None, bool]]:
        setup, config = self._setup, self._setup.config
        levers = (one for plan in setup.agenda.scored for one in setup.levers(plan, {}).values())
        # Where training got the first names, a post-hoc method gets them too.
        with_names = len(setup.words.names) and any(lever.uses_names for lever in levers)
        for name in setup.agenda.posthoc:
            if option := METHODS[name].sweep_ks:
                for k in sorted(set(getattr(config, option))):
                    if k <= min(setup.words.max_k, config.dim - 1):
                        yield f"{name}-{k}", name, k, False
                    else:
                        warn(f"{name}-{k} is left out: the pairs do not give that many components.")
            else:
                yield name, name, config.k, False
            if with_names and METHODS[name].takes_names:
                yield f"{name}-names", name, config.k, True
