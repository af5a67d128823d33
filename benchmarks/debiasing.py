"""Every debiasing method on one corpus and one word set, with 95% intervals over seeds."""

import tempfile
from collections import defaultdict
from itertools import chain
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from harness import corpus_parser, print_table
from softdebias.config import THOROUGH, Config
from softdebias.evaluation.planted import planted_scores
from softdebias.evaluation.space import Space
from softdebias.posthoc.edit import fit_method
from softdebias.reporting.summary import estimate
from softdebias.runs.plans import Agenda, Plan, baseline_of
from softdebias.runs.scheduler import Scheduler
from softdebias.runs.setup import prepare
from softdebias.runs.workers import Threads
from softdebias.store.folder import RunFolder
from softdebias.training.device import training_threads

TRAINED = {
    "penalty": {},
    "swap with names": {"lambda_": 0, "swap": 0.5, "swap_names": True},
    "penalty, decorrelation, refit": THOROUGH[1],
    "conditional alone": {"lambda_": 0, "conditional": True},
    "conditional, penalty": {"conditional": True},
    "thorough": THOROUGH[2],
}
POSTHOC = {
    "baseline": [],
    "hard": [("hard", False)],
    "PCA, k = 1": [("pca", False)],
    "LEACE": [("leace", False)],
    "INLP": [("inlp", False)],
    "Double-Hard": [("double-hard", False)],
    "hard with names (refit alone)": [("hard", True)],
    "LEACE, then hard with names": [("leace", False), ("hard", True)],
    "INLP, then hard with names": [("inlp", False), ("hard", True)],
    "Double-Hard with names": [("double-hard", True)],
}
COLUMNS = {
    "Planted": "planted_bias",
    "Direct": "direct_bias",
    "Terms gap": "weat_mean/terms/gap",
    "Names gap": "weat_mean/names/gap",
    "Clustering": "residual/clustering",
    "Linear probe": "residual/linear_probe",
    "RBF probe": "residual/rbf_probe",
    "Control pairs": "control_pairs",
    "Stability": "neighbour_stability",
    "WordSim": "wordsim353",
    "SimLex": "simlex999",
    "Analogies": "analogies",
}


def shown(scores):
    value = estimate([score.value for score in scores if score.value is not None])
    if all(score.by_construction for score in scores):
        return f"{round(value.mean)}*"
    return f"{value.mean:.3f} ±{value.margin or 0:.3f}" if value else "undefined"


def main():
    parser = corpus_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--out", type=Path, help="keep the trainings here")
    parser.add_argument("--trained", nargs="+", choices=TRAINED, default=list(TRAINED))
    arguments = parser.parse_args()
    config, seeds = Config(epochs=arguments.epochs), range(arguments.seeds)
    untouched = [baseline_of(config, seed) for seed in seeds]
    plans = {
        name: [Plan(replace(config, seed=seed, **TRAINED[name])) for seed in seeds]
        for name in arguments.trained
    }
    agenda = Agenda([*chain(*plans.values())], baselines=untouched, plants=True)
    setup = prepare([arguments.corpus], config, lambda _: agenda, bar=False)
    words = setup.words
    evaluations, times = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        trained = Scheduler(setup, RunFolder(arguments.out or Path(scratch)))
        with training_threads(1):  # for each training, so that their times compare
            trained.train(Threads(setup), progress=True)
        baselines = [Space(trained.vectors(baseline), words) for baseline in untouched]
        for seed, baseline in enumerate(baselines):
            variants = {name: trained.vectors(untouched[seed]) for name in POSTHOC}
            riders = {name: trained.riders(untouched[seed]) for name in POSTHOC}
            for name, methods in POSTHOC.items():
                for method, names in methods:
                    edit = fit_method(method, variants[name], words, names=names)
                    variants[name] = edit.apply(variants[name], words)
                    riders[name] = edit.apply(riders[name])
            plain = trained.history(untouched[seed]).seconds
            for name, per_seed in plans.items():
                variants[name] = trained.vectors(plan := per_seed[seed])
                riders[name] = trained.riders(plan)
                # Decorrelation also waits for the rest of its baseline.
                waited = (1 - plan.config.warmup) * plan.needs_baseline
                times[name].append(trained.history(plan).seconds / plain + waited)
            labels = baselines[(seed + 1) % len(baselines)]
            for name, vectors in variants.items():
                evaluations[name].append(
                    setup.evaluator.evaluate(Space(vectors, words), baseline, labels)
                )
                evaluations[name][-1].scores |= planted_scores(riders[name], setup.planting.classes)
    rows = [
        [
            name,
            *(shown([run.scores[key] for run in runs]) for key in COLUMNS.values()),
            f"{fmean(times[name]):.1f}" if times[name] else "",
        ]
        for name, runs in evaluations.items()
    ]
    print_table(["Method", *COLUMNS, "Time"], rows)


if __name__ == "__main__":
    main()
