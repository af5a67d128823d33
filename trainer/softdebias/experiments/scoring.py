"""Scoring a run's trained variants, and the post-hoc methods on their twin."""

from collections.abc import Iterator
from itertools import pairwise

import msgspec
import numpy as np

from softdebias.evaluation.space import Space
from softdebias.experiments.folder import RunFolder
from softdebias.experiments.history import History
from softdebias.experiments.inputs import direction_warnings, names_warnings
from softdebias.experiments.plans import Plan, baseline_seeds, twin_of
from softdebias.experiments.scheduler import Scheduler
from softdebias.experiments.setup import Setup
from softdebias.geometry.subspace import Matrix, overlap
from softdebias.posthoc.hard import hard_debias
from softdebias.posthoc.pca import remove_components
from softdebias.results import BASELINE, HARD, Evaluation, Results, Score, Variant, undefined

# Below this cosine, the final direction counts as having left the penalised one.
SAME_DIRECTION = 0.9999


class Scoring:
    def __init__(
        self, setup: Setup, folder: RunFolder, trained: Scheduler, results: Results
    ) -> None:
        self._setup = setup
        self._folder = folder
        self._trained = trained
        self._results = results
        self._is_sweep = results.command == "sweep"

    def score_seed(self, plans: list[Plan]) -> Iterator[tuple[Variant, Space | None]]:
        """Adds one seed's variants to the results, and yields each with its vectors."""
        twin = self._space(plans[0]) if plans[0].is_plain else None
        labels = self._space(self._label_plan(plans[0])) if self._is_sweep else None
        for plan in plans:
            history = self._trained.history(plan)
            space = None if history.failure else twin if plan.is_plain else self._space(plan)
            evaluation = Evaluation(scores={})
            if space is None:
                self._warn(f"{plan.name}, seed {plan.seed}: {history.failure}")
            else:
                baseline = twin if len(plans) > 1 or self._is_sweep else None
                evaluation = self._setup.evaluator.evaluate(space, baseline, labels)
                self._add_training_scores(plan, history, space, evaluation)
                if plan is plans[0]:
                    self._warn(*direction_warnings(plan.name, space))
            path = self._trained.vectors_path(plan).relative_to(self._folder.root).as_posix()
            yield (
                self._add(
                    evaluation,
                    name=plan.name,
                    method="soft",
                    seed=plan.seed,
                    lambda_=plan.config.lambda_,
                    k=self._setup.k,
                    vectors=path if space else None,
                    tokens_trained=history.tokens_trained,
                    training_seconds=round(history.seconds, 2),
                    options=plan.config.levers,
                ),
                space,
            )
        if twin and self._is_sweep:
            for name, method, k, vectors in self._posthoc(twin, plans):
                space = Space(vectors, self._setup.words)
                evaluation = self._setup.evaluator.evaluate(space, twin, labels)
                evaluation.scores["held_out_loss"] = undefined(_EDITED)
                yield (
                    self._add(evaluation, name=name, method=method, seed=plans[0].seed, k=k),
                    space,
                )

    def score_noise_floor(self) -> None:
        config = self._setup.config
        spaces = ((seed, self._space(twin_of(config, seed))) for seed in baseline_seeds(config))
        for (_, before), (seed, after) in pairwise(spaces):
            scores = self._setup.evaluator.compare(after, before, align=True)[0]
            path = self._trained.vectors_path(twin_of(config, seed)).relative_to(self._folder.root)
            self._results.noise_floor.append(
                Variant(
                    name=BASELINE,
                    method="soft",
                    seed=seed,
                    lambda_=0.0,
                    vectors=path.as_posix(),
                    scores=scores,
                )
            )

    def _space(self, plan: Plan) -> Space:
        return Space(self._trained.vectors(plan), self._setup.words)

    def _label_plan(self, plan: Plan) -> Plan:
        seeds = baseline_seeds(self._setup.config)
        return twin_of(plan.config, seeds[(seeds.index(plan.seed) + 1) % len(seeds)])

    def _posthoc(self, twin: Space, plans: list[Plan]) -> Iterator[tuple[str, str, int, Matrix]]:
        setup, words = self._setup, self._setup.words
        for k in sorted(set(setup.config.pca_ks)):
            if k <= min(words.max_k, setup.config.dim - 1):
                yield f"pca-{k}", "pca", k, remove_components(twin.units, words, k)
            else:
                self._warn(f"pca-{k} is left out: the pairs do not give that many components.")
        yield HARD, HARD, setup.k, hard_debias(twin.units, words, setup.k)
        # Where training got the first names, a post-hoc method gets them too.
        if len(words.names) and any(plan.config.refit or plan.config.swap_names for plan in plans):
            yield "hard-names", HARD, setup.k, hard_debias(twin.units, words, setup.k, names=True)

    def _add_training_scores(
        self, plan: Plan, history: History, space: Space, evaluation: Evaluation
    ) -> None:
        loss, scores = history.last("held_out_loss"), evaluation.scores
        scores["held_out_loss"] = undefined("no text was held out") if loss is None else Score(loss)
        if plan.config.refit:
            self._warn(*names_warnings(self._setup.words))
            scores["held_out_loss"] = undefined(_EDITED)
        if plan.config.decorrelation and not self._is_sweep:
            circular = undefined("decorrelation erases the twin's own labels, so it needs a sweep")
            scores |= {key: circular for key in scores if key.startswith("residual/")}
        if history.basis is None:
            return
        penalised = np.array(history.basis, dtype=np.float32)
        cosine = overlap(space.basis, penalised)
        scores["penalised/cosine_with_own"] = Score(cosine)
        scores["penalised/direct_bias"] = self._setup.evaluator.direct_bias(space, penalised)
        if cosine < SAME_DIRECTION:
            apparent, true = map(evaluation.value, ("penalised/direct_bias", "direct_bias"))
            warning = (
                f"{plan.name}, seed {plan.seed}: the final direction has left the penalised one "
                f"(cosine {cosine:.4f})."
            )
            if true is not None:
                warning += (
                    f" Direct bias is {apparent:.3f} against the penalised direction, but "
                    f"{true:.3f} against the vectors' own, which is the figure that counts."
                )
            self._warn(warning)

    def _add(self, evaluation: Evaluation, **fields: object) -> Variant:
        variant = Variant(**msgspec.structs.asdict(evaluation), **fields)  # type: ignore[arg-type]
        self._results.variants.append(variant)
        return variant

    def _warn(self, *warnings: str) -> None:
        self._results.warnings += [text for text in warnings if text not in self._results.warnings]


_EDITED = "vectors edited after training have no matching context vectors"
