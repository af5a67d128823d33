"""Everything that a training run needs, loaded and checked before anything is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from msgspec.structs import replace

from softdebias.attribute.fit import require_fit
from softdebias.attribute.loading import chosen_wordset
from softdebias.attribute.matching import MatchedWords, require_words
from softdebias.attribute.wordset import WordSet
from softdebias.config import Config
from softdebias.config.loading import is_given
from softdebias.config.options import values_of
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.sources import Sentences
from softdebias.corpus.tokens import Corpus
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError, printable
from softdebias.experiment.plans import Experiment
from softdebias.io.reading import file_sha256
from softdebias.methods.posthoc.chains import require_names
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.evidence import require_evidence
from softdebias.methods.training.fit import levers_of
from softdebias.methods.training.pretrained import fingerprint, joined, load_pretrained
from softdebias.methods.training.reference import load_reference
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.planted.planting import plant
from softdebias.metrics.planted.spellings import Planting
from softdebias.metrics.user_tests import UserTests, read_user_tests
from softdebias.notices import log, warn
from softdebias.report.terminal import format_corpus
from softdebias.results import Score, undefined
from softdebias.skipgram.device import available_cores, choose_device, free_memory
from softdebias.store.folder import RunFolder
from softdebias.verdict.judging import too_small
from softdebias.verdict.standings import MIN_TOKENS
from softdebias.words.phrases import chosen_tokenizer
from softdebias.words.tokenizer import Tokenizer

# Tables of vocabulary x dimension in memory at once: for one training, and for scoring.
TABLES_A_TRAINING = 4
TABLES_AT_PEAK = 6


@dataclass(frozen=True)
class Choices:
    """What a run is to do, from its options and from what a resumed one has stored."""

    config: Config
    wordset: WordSet
    is_resumed: bool = False  # so its text was accepted when it started
    has_fixed_stretches: bool = False  # as in `Identity`
    names_dim: bool = False  # so --init may not set another


def new_choices(config: Config, file: Path | None, options: Mapping[str, object]) -> Choices:
    return Choices(config, chosen_wordset(config), names_dim=is_given("dim", file, options))


@dataclass(frozen=True)
class Setup:
    config: Config  # with the device, the dimension and k resolved
    experiment: Experiment
    inputs: list[str]  # the corpus as it was named
    data: TrainingData
    tokenizer: Tokenizer
    tests: UserTests
    fingerprints: dict[str, str]
    unplanted: Score | None  # why a planted-bias test that was asked for is missing

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.data.words, self.tests)

    @property
    def threads(self) -> int:
        return self.config.threads or available_cores()

    @property
    def table_bytes(self) -> int:
        return 4 * len(self.data.corpus.vocabulary) * int(max(values_of(self.config, "dim")))


def prepare(
    inputs: Sequence[str] | Sentences,
    choices: Choices,
    design: Callable[[Config], Experiment],
    progress: bool,
) -> Setup:
    # What is quick to refuse comes before the corpus.
    config = choices.config
    device = choose_device(config.device)
    require_names(design(config).posthoc, choices.wordset)
    tests = read_user_tests(config)
    fingerprints = {"reference": _fingerprint_of(config.reference)} if config.reference else {}
    tokenizer = chosen_tokenizer(config)
    pretrained = load_pretrained(config.init, config, choices.names_dim) if config.init else None

    corpus = load_corpus(
        inputs, config, progress, _is_run_folder, tokenizer.phrases, choices.is_resumed
    )
    log.info(format_corpus(corpus))
    fingerprints["corpus"] = corpus.facts.sha256
    start = None
    if pretrained:
        fingerprints["file of --init"] = fingerprint(pretrained)
        corpus, start = joined(corpus, pretrained, str(config.init))
        config = replace(config, dim=pretrained.vectors.shape[1])
    names = [inputs.name] if isinstance(inputs, Sentences) else list(map(printable, inputs))
    words = _checked_words(corpus, ", ".join(names), choices, design(config), pretrained)
    where = device.type if config.device == "auto" else config.device
    config = replace(config, k=words.require_k(config.k, config.dim), device=where)

    experiment = design(config)
    ks = [words.require_k(plan.config.k, plan.config.dim) for plan in experiment.trained]
    largest = replace(config, k=max(ks), dim=max(values_of(config, "dim")))
    _require_memory(len(corpus.vocabulary), largest.dim, torch.device("cpu"), TABLES_AT_PEAK)
    _require_memory(len(corpus.vocabulary), largest.dim, device, TABLES_A_TRAINING)
    reference = load_reference(config.reference, words, largest) if config.reference else None
    planted: Planting | Score | None = None
    if experiment.plants and start:
        planted = undefined("planted spellings would not show the bias that --init brings along")
    elif experiment.plants:
        planted = plant(corpus, words, config.subsample, choices.has_fixed_stretches)
    planting = planted if isinstance(planted, Planting) else None
    data = TrainingData(corpus, words, device, start, reference, planting)
    for plan in experiment.trained:
        for lever in levers_of(data, plan).values():
            lever.prepare()
    unplanted = planted if isinstance(planted, Score) else None
    # A sweep says it in its verdict.
    if experiment.product and corpus.facts.tokens_kept < MIN_TOKENS and not start:
        warn(f"This text {too_small(corpus.facts.tokens_kept)}.")
    return Setup(config, experiment, names, data, tokenizer, tests, fingerprints, unplanted)


def _checked_words(
    corpus: Corpus,
    source: str,
    choices: Choices,
    experiment: Experiment,
    pretrained: Embedding | None,
) -> MatchedWords:
    """A new training that uses the direction is refused if the text would give a wrong one."""
    config = choices.config
    is_checked = not choices.is_resumed and any(plan.uses_direction for plan in experiment.trained)
    mend = "Use more text, lower --min-count"
    # With --init, a corpus on a narrow subject may lack the pairs, which then come last.
    must_fit = is_checked and not pretrained
    words = require_words(choices.wordset, corpus.vocabulary, source, mend, must_fit)
    if is_checked and pretrained:
        require_fit(choices.wordset, pretrained.vocabulary, str(config.init))
    elif is_checked and not config.reference:
        require_evidence(corpus, words, source)
    return words


def _fingerprint_of(name: str) -> str:
    source = VectorSource(name)
    return fingerprint(source.load()) if source.is_model else file_sha256(Path(name))


def _is_run_folder(path: Path) -> bool:
    return RunFolder(path).identity.is_file()


def _require_memory(rows: int, dim: int, device: torch.device, tables: int) -> None:
    needed = 4 * rows * dim * tables
    free = free_memory(device)
    if needed > free:
        raise InputError(
            f"--dim {dim}",
            f"{rows:,} words need {needed / 1e9:.1f} GB of {device.type} memory, and "
            f"{free / 1e9:.1f} GB are free. Lower --dim, or raise --min-count.",
        )
