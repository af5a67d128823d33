"""`compare`: a sweep's table, verdict and views, for vectors from anywhere."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from softdebias.config import Config
from softdebias.config.loading import config_values
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError, printable
from softdebias.experiment.chosen import chosen_tests, chosen_wordset
from softdebias.experiment.outside import (
    BASELINE,
    OutsideVectors,
    SourcesBySeed,
    SubjectsBySeed,
    scored_encoders,
)
from softdebias.experiment.recording import record_results
from softdebias.io.scratch import scratch_folder
from softdebias.methods.posthoc.chains import chains_of, require_names
from softdebias.metrics.evaluator import Evaluator
from softdebias.notices import collected_warnings, warn
from softdebias.report.terminal import tell_coverage
from softdebias.results import Results, Source, versions
from softdebias.store.folder import RunFolder
from softdebias.threads import own_threads
from softdebias.variant_names import Chain, chain_name


def compare(
    baseline: SourcesBySeed,
    variants: Mapping[str, SubjectsBySeed],
    labels: SourcesBySeed,
    out: Path,
    config: Config,
    progress: bool = False,
) -> Results:
    """Score the variants and post-hoc methods against the baseline, and write a report to `out`.

    Each sequence of sources holds one file for each seed. `labels` are baselines of other seeds,
    which tell the residual tests how words leant before debiasing.
    """
    (folder := RunFolder(out)).require_unused()
    chains = chains_of([*config.posthoc, *(config.edits or ())], config.pca_ks)
    _check(baseline, variants, chains, folder)
    with collected_warnings() as warnings, scratch_folder() as scratch, folder.claimed():
        wordset = chosen_wordset(config)
        tests = chosen_tests(config)
        require_names(chains, wordset)
        named = {
            name: [one for one in seeds if isinstance(one, VectorSource)]
            for name, seeds in variants.items()
        }
        sources = [*baseline, *labels, *(one for seeds in named.values() for one in seeds)]
        files = OutsideVectors(sources, wordset, scratch)
        words = files.words
        evaluator = Evaluator(words, tests)
        coverage = evaluator.coverage_with(files.splitter(baseline[0]))
        tell_coverage(coverage)
        if not labels and len(baseline) == 1:
            warn(
                "The residual tests take their labels from the baseline itself, which flatters "
                "methods that were fitted on it. Give --labels-from a baseline of another seed."
            )
        encoders = scored_encoders(variants, evaluator)
        reading = {"limit": baseline[0].limit, "allow_pickle": baseline[0].allow_pickle or None}
        reading_labels = {"labels_from": ",".join(printable(one.name) for one in labels) or None}
        results = Results(
            command="compare",
            versions=versions(),
            config=config_values(config, "compare")
            | {key: value for key, value in (reading | reading_labels).items() if value},
            inputs=[printable(one.name) for one in baseline],
            corpus=None,
            classes=words.class_count,
            attribute=evaluator.attribute,
            folder=printable(out),
            coverage=coverage,
            warnings=warnings,
            sources=files.sources + [Source(run.source or "") for run in encoders],
            wordset=wordset,
        )
        scoring = replace(files.scoring(evaluator, baseline, named, labels, chains), done=encoders)
        with folder.all_at_once() as draft, own_threads(config.threads):
            record_results(draft, results, scoring, progress)
    return results


def _check(
    baseline: SourcesBySeed,
    variants: Mapping[str, SubjectsBySeed],
    chains: list[Chain],
    folder: RunFolder,
) -> None:
    if not baseline or not (variants or chains) or not all(variants.values()):
        raise InputError("compare", "there is nothing to compare. Add NAME=VECTORS, or --posthoc.")
    if (folder.root / BASELINE).exists():
        raise InputError(folder.root, f"`{BASELINE}` is here already. Give --out a new folder.")
    taken = {BASELINE, *map(chain_name, chains)}
    for name, seeds in variants.items():
        if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
            raise InputError(name, "a name becomes a folder. Use letters, digits and . + - _.")
        if name.casefold() in taken or folder.is_reserved(name) or (folder.root / name).exists():
            raise InputError(name, "this name is taken. Write another, as in mine=VECTORS.")
        taken.add(name.casefold())
        if len(set(map(type, seeds))) > 1:
            raise InputError(name, "this mixes encoders with vectors. Give each kind its own name.")
        if len(seeds) > len(baseline) > 1:
            problem = f"this has {len(seeds)} seeds, and the baseline {len(baseline)}"
            raise InputError(name, f"{problem}. Give a baseline for each seed, or one for all.")
