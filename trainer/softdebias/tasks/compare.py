"""`compare`: a sweep's table, verdict and views, for vectors from anywhere."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from softdebias.config import Config
from softdebias.config.loading import config_values
from softdebias.errors import InputError, printable
from softdebias.evaluation.evaluator import Evaluator
from softdebias.evaluation.firmness import require_direction
from softdebias.evaluation.geometry import geometry_scores, needs_alignment
from softdebias.evaluation.space import Space
from softdebias.evaluation.user_tests import read_user_tests
from softdebias.files.scratch import scratch_folder
from softdebias.notices import collected_warnings, log, warn
from softdebias.posthoc.chains import chains_of
from softdebias.reporting.terminal import format_coverage
from softdebias.results import OUTSIDE, Evaluation, Results, Variant, versions
from softdebias.runs.posthoc_variants import posthoc_variants, require_names
from softdebias.store.folder import RunFolder
from softdebias.store.recording import Scored, record_results
from softdebias.vectors.reading import VectorSource
from softdebias.vectors.shared import SharedWords
from softdebias.wordsets.loading import chosen_wordset
from softdebias.wordsets.matching import MatchedWords, match_words, require_words

BASELINE = "baseline"
Seeds = Sequence[VectorSource]


def compare(
    baseline: Seeds, variants: Mapping[str, Seeds], labels: Seeds, out: Path, config: Config
) -> Results:
    (folder := RunFolder(out)).require_unused()
    chains = chains_of(list(config.posthoc), config)
    _check(baseline, variants, chains, folder)
    with collected_warnings() as warnings, scratch_folder() as scratch:
        wordset, tests = chosen_wordset(config), read_user_tests(config)
        require_names(chains, wordset)
        sources = [*baseline, *labels, *(one for seeds in variants.values() for one in seeds)]
        shared = SharedWords(sources, scratch)
        words = require_words(wordset, shared.vocabulary, "the words that all files share")
        evaluator = Evaluator(words, tests)
        log.info(format_coverage(evaluator.coverage))
        if not labels and len(baseline) == 1:
            warn(
                "The residual tests take their labels from the baseline itself, which flatters "
                "methods that were fitted on it. Give --labels-from a baseline of another seed."
            )
        reading = {"limit": baseline[0].limit, "allow_pickle": baseline[0].allow_pickle or None}
        reading_labels = {"labels_from": ",".join(printable(one.name) for one in labels) or None}
        results = Results(
            command="compare",
            versions=versions(),
            config=config_values(config, "compare")
            | {key: value for key, value in (reading | reading_labels).items() if value},
            inputs=[printable(one.name) for one in baseline],
            corpus=None,
            classes=words.rank + 1,
            attribute=evaluator.attribute,
            folder=printable(out),
            coverage=evaluator.coverage,
            paired_families=words.paired_families,
            warnings=warnings,
        )
        scoring = _Scoring(shared, words, evaluator, baseline, labels)
        with folder.locked(), folder.all_at_once() as draft:
            scored = scoring.variants(variants, chains)
            record_results(draft, results, scored, scoring.noise_floor())
    return results


def _check(
    baseline: Seeds, variants: Mapping[str, Seeds], chains: list[str], folder: RunFolder
) -> None:
    if not baseline or not (variants or chains) or not all(variants.values()):
        raise InputError("compare", "there is nothing to compare. Add NAME=VECTORS, or --posthoc.")
    if (folder.root / BASELINE).exists():
        raise InputError(folder.root, f"`{BASELINE}` is here already. Give --out a new folder.")
    taken = {BASELINE, *chains}
    for name, seeds in variants.items():
        if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
            raise InputError(name, "a name becomes a folder. Use letters, digits and . + - _.")
        if name.casefold() in taken or folder.is_reserved(name) or (folder.root / name).exists():
            raise InputError(name, "this name is taken. Write another, as in mine=VECTORS.")
        taken.add(name.casefold())
        if len(seeds) > len(baseline) > 1:
            problem = f"this has {len(seeds)} seeds, and the baseline {len(baseline)}"
            raise InputError(name, f"{problem}. Give a baseline for each seed, or one for all.")


@dataclass(frozen=True)
class _Scoring:
    shared: SharedWords
    words: MatchedWords
    evaluator: Evaluator
    baselines: Seeds
    labels: Seeds

    def variants(self, named: Mapping[str, Seeds], chains: list[str]) -> Iterator[Scored]:
        count = len(self.baselines)
        for seed in range(max(map(len, [self.baselines, *named.values()]))):
            source = self.baselines[seed % count]
            baseline = self._space(source)
            others = self.labels or [*self.baselines[1:], self.baselines[0]]
            labels = self._space(others[seed % len(others)])
            if seed < count:
                require_direction(source.name, baseline)
                evaluation = self.evaluator.evaluate(baseline, baseline, labels)
                yield (record := _variant(BASELINE, seed, source, evaluation)), baseline
            for name, seeds in named.items():
                if seed < len(seeds):
                    space = self._space(seeds[seed])
                    align = needs_alignment(baseline.units, space.units)
                    evaluation = self.evaluator.evaluate(space, baseline, labels, align)
                    yield _variant(name, seed, seeds[seed], evaluation), space
            if seed < count:
                given = record, self.shared.whole(source).vectors, baseline, labels, self.evaluator
                yield from (scored[:2] for scored in posthoc_variants(chains, *given))

    def noise_floor(self) -> Iterator[Variant]:
        sources = self.baselines if self.baselines[1:] else [*self.baselines, *self.labels[:1]]
        for seed, (before, after) in enumerate(pairwise(sources), 1):
            scores = geometry_scores(self._space(after), self._space(before), align=True)
            yield _variant(BASELINE, seed, after, Evaluation(scores=scores))

    def _space(self, source: VectorSource) -> Space:
        whole = self.shared.whole(source)
        if whole.vocabulary is self.shared.vocabulary:
            return Space(whole.vectors, self.words)
        space = Space(whole.vectors, match_words(self.words.wordset, whole.vocabulary))
        return space.part(self.shared.rows(source), self.words)


def _variant(name: str, seed: int, source: VectorSource, evaluation: Evaluation) -> Variant:
    fields: dict[str, Any] = msgspec.structs.asdict(evaluation) | {"source": printable(source.name)}
    return Variant(name=name, method=OUTSIDE, seed=seed, baseline=BASELINE, **fields)
