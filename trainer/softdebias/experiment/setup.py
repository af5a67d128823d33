"""Everything that a training run needs, loaded and checked before anything is written."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from msgspec.structs import replace

from softdebias.attribute.fit import require_fit, require_language
from softdebias.attribute.matching import Coverage, MatchedWords, match_words, require_words
from softdebias.attribute.wordset import WordSet
from softdebias.config import CORPUS, WORDS, Config
from softdebias.config.loading import given_options
from softdebias.config.options import OPTIONS, TOKEN_OPTIONS, flag_of, flags_of, values_of
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.options import CorpusOptions
from softdebias.corpus.sources import Sentences
from softdebias.corpus.tokens import Corpus
from softdebias.embedding.embedding import Embedding, fingerprint, words_of
from softdebias.embedding.encoding import WordSplitter
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError, printable
from softdebias.experiment.chosen import chosen_tests, chosen_tokenizer, chosen_wordset
from softdebias.experiment.plans import Experiment
from softdebias.experiment.sources import described
from softdebias.geometry import Matrix
from softdebias.io.reading import file_sha256
from softdebias.io.resources import available_cores
from softdebias.methods.own import require_given
from softdebias.methods.posthoc.chains import require_names
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.evidence import require_evidence
from softdebias.methods.training.fit import levers_of
from softdebias.methods.training.pieces import PieceTraining
from softdebias.methods.training.pretrained import joined, load_pretrained
from softdebias.methods.training.reference import load_reference
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.planted.planting import plant
from softdebias.metrics.planted.spellings import Planting
from softdebias.metrics.user_tests import UserTests
from softdebias.notices import log, tell, warn
from softdebias.report.terminal import format_corpus
from softdebias.results import Score, Source, undefined
from softdebias.skipgram.device import choose_device, free_memory
from softdebias.store.folder import RunFolder
from softdebias.verdict.judging import too_small
from softdebias.verdict.standings import MIN_TOKENS
from softdebias.words.keys import is_cased
from softdebias.words.tokenizer import Tokenizer

# Tables of vocabulary x dimension in memory at once: for one training, and for scoring.
TABLES_A_TRAINING = 4
TABLES_AT_PEAK = 6
BYTES_A_CLASS = 40  # for each word, in the counts and ratios of conditional negatives


@dataclass(frozen=True)
class Choices:
    """What a run is to do, from its options and from what a resumed one has stored."""

    config: Config
    wordset: WordSet
    is_resumed: bool = False  # so its text was accepted when it started
    given: frozenset[str] = frozenset()  # the options that the user named, even at their default


def new_choices(config: Config, file: Path | None, options: Mapping[str, object]) -> Choices:
    return Choices(config, chosen_wordset(config), given=given_options(file, options))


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
    pieces: PieceTraining | None = None
    source: Source | None = None  # that of --init

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.scored_words, self.tests)

    @cached_property
    def coverage(self) -> dict[str, Coverage]:
        words = WordSplitter(self.data.corpus.vocabulary, self.tokenizer)
        return self.evaluator.coverage_with(self.pieces.model.tokens if self.pieces else words)

    @cached_property
    def evaluator_of_curves(self) -> Evaluator:
        return self.evaluator.on(self.data.words) if self.pieces else self.evaluator

    @cached_property
    def scored_words(self) -> MatchedWords:
        """A model is scored on its words, as `evaluate` scores it, and not on its tokens."""
        if not self.pieces:
            return self.data.words
        return match_words(self.data.words.wordset, self._words_of_the_model.vocabulary)

    def embedding_of(self, vectors: Matrix) -> Embedding:
        """What a training's table stands for."""
        vocabulary = self.data.corpus.vocabulary
        if not self.pieces:
            return Embedding(vocabulary, vectors, trained_by=self.tokenizer)
        return self._words_of_the_model.with_model(self.pieces.trained(vocabulary, vectors))

    @cached_property
    def _words_of_the_model(self) -> Embedding:
        assert self.pieces
        model = self.pieces.model
        return words_of(model).for_scoring(self.data.words.wordset.all_words, model.name)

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
    init: Any = None,
) -> Setup:
    # What is quick to refuse comes before the corpus.
    config = choices.config
    require_given(config.edits or (), config.penalties or tuple(filter(None, [config.penalty])))
    device = choose_device(config.device)
    require_names(design(config).posthoc, choices.wordset)
    tests = chosen_tests(config)
    fingerprints = {"reference": _fingerprint_of(config.reference)} if config.reference else {}
    pretrained = None
    pieces = None
    origin = VectorSource(str(config.init), given=init, encoding=config.encoding)
    if config.init:
        pretrained = load_pretrained(origin, _asked_dims(config, choices.given))
        fingerprints["file of --init"] = fingerprint(pretrained)
        if pretrained.model:
            pieces = PieceTraining(pretrained.model, choices.wordset)
        if not choices.is_resumed:
            config = _suited_to(pretrained, config, choices.given)
    tokenizer = chosen_tokenizer(config)

    options = config.part(CorpusOptions)
    corpus = load_corpus(
        inputs, options, progress, _is_run_folder, tokenizer.phrases, choices.is_resumed, pieces
    )
    log.info(format_corpus(corpus))
    fingerprints["corpus"] = corpus.facts.sha256
    start = None
    if pieces:
        corpus, start = joined(pieces.with_keys(corpus), pieces.start(), str(config.init))
    elif pretrained:
        corpus, start = joined(corpus, pretrained, str(config.init))
    if pretrained:
        config = replace(config, dim=pretrained.vectors.shape[1])
    names = [inputs.name] if isinstance(inputs, Sentences) else list(map(printable, inputs))
    words = _checked_words(corpus, inputs, ", ".join(names), choices, design(config), pretrained)
    where = device.type if config.device == "auto" else config.device
    config = replace(config, k=words.require_k(config.k, config.dim), device=where)

    experiment = design(config)
    ks = [words.require_k(plan.config.k, plan.config.dim) for plan in experiment.trained]
    dim = max(values_of(config, "dim"))
    is_conditional = any(plan.config.conditional for plan in experiment.trained)
    classes = (len(corpus.facts.classes) or words.rank + 1) * is_conditional
    _require_memory(len(corpus.vocabulary), dim, torch.device("cpu"), TABLES_AT_PEAK, classes)
    _require_memory(len(corpus.vocabulary), dim, device, TABLES_A_TRAINING)
    reference = None
    if config.reference:
        reference = load_reference(config.reference, words, max(ks), dim, config.encoding)
    planted: Planting | Score | None = None
    if experiment.plants and start:
        planted = undefined("planted spellings would not show the bias that --init brings along")
    elif experiment.plants:
        planted = plant(corpus, words, config.subsample)
    planting = planted if isinstance(planted, Planting) else None
    data = TrainingData(corpus, words, device, start, reference, planting)
    for plan in experiment.trained:
        for lever in levers_of(data, plan).values():
            lever.prepare()
    unplanted = planted if isinstance(planted, Score) else None
    # A sweep says it in its verdict.
    if experiment.product and corpus.facts.tokens_kept < MIN_TOKENS and not start:
        warn(f"This text {too_small(corpus.facts.tokens_kept)}.")
    source = described(origin, pretrained) if pretrained else None
    return Setup(
        config, experiment, names, data, tokenizer, tests, fingerprints, unplanted, pieces, source
    )


def _asked_dims(config: Config, given: frozenset[str]) -> set[int]:
    varied = {*config.vary.get("dim", ()), *(one["dim"] for one in config.also if "dim" in one)}
    return varied | {config.dim} if "dim" in given else varied


def _suited_to(pretrained: Embedding, config: Config, given: frozenset[str]) -> Config:
    """The text must be tokenised as that of the vectors was."""
    if pretrained.model:
        if unfit := [
            key
            for key in (*TOKEN_OPTIONS, "keep_case")
            if getattr(config, key) not in (None, False, "none")
        ]:
            problem = f"{config.init} has its own tokenizer. Leave this option out."
            raise InputError(flag_of(unfit[0]), problem)
        return replace(config, format="model2vec")
    if "keep_case" in given or config.pretokenized or not is_cased(pretrained.vocabulary.words):
        return config
    tell(f"{config.init} is cased, so the corpus keeps its case.")
    return replace(config, keep_case=True)


def _checked_words(
    corpus: Corpus,
    inputs: Sequence[str] | Sentences,
    source: str,
    choices: Choices,
    experiment: Experiment,
    pretrained: Embedding | None,
) -> MatchedWords:
    """A new training that uses the direction is refused if the text would give a wrong one."""
    config = choices.config
    is_checked = not choices.is_resumed and any(plan.uses_direction for plan in experiment.trained)
    if not any(plan.needs_pairs for plan in experiment.trained):
        return match_words(choices.wordset, corpus.vocabulary)
    wordset = choices.wordset
    if pretrained:
        # A corpus on a narrow subject may lack the pairs, which then come last.
        words = require_words(wordset, corpus.vocabulary, source, "Use other vectors", False)
        if is_checked:
            require_language(wordset, corpus.vocabulary, source)
            require_fit(wordset, pretrained.vocabulary, str(config.init))
        return words
    mend = (
        "Start from pretrained vectors, such as GloVe's or fastText's, which bring the direction "
        f"along: `{_with_init(inputs, choices)}`. Or pass --lambda 0 for plain vectors, or use "
        "more text or a lower --min-count"
    )
    # --init is no way forward for a set in the wrong language, so that is told first.
    if is_checked:
        require_language(wordset, corpus.vocabulary, source)
    words = require_words(wordset, corpus.vocabulary, source, mend, must_fit=False)
    if is_checked and not config.reference:
        require_evidence(corpus, words, source, f"{mend}, or name other pairs with --pairs.")
    if is_checked:
        require_fit(wordset, corpus.vocabulary, source)
    return words


def _with_init(inputs: Sequence[str] | Sentences, choices: Choices) -> str:
    """The command that trains on the same text, read in the same way, from pretrained vectors."""
    kept = {
        key: getattr(choices.config, key)
        for key, option in OPTIONS.items()
        if key in choices.given and option.group in (WORDS, CORPUS)
    } | {"init": "pretrained.txt"}
    if isinstance(inputs, Sentences):
        return f"softdebias.train(sentences, {', '.join(f'{k}={v!r}' for k, v in kept.items())})"
    return shlex.join(["softdebias", "train", *inputs, *flags_of(kept)])


def _fingerprint_of(name: str) -> str:
    source = VectorSource(name)
    return fingerprint(source.load()) if source.is_model else file_sha256(Path(name))


def _is_run_folder(path: Path) -> bool:
    return RunFolder(path).identity.is_file()


def _require_memory(
    rows: int, dim: int, device: torch.device, tables: int, classes: int = 0
) -> None:
    needed = rows * (4 * dim * tables + BYTES_A_CLASS * classes)
    free = free_memory(device)
    if needed > free:
        raise InputError(
            f"--dim {dim}",
            f"{rows:,} words need {needed / 1e9:.1f} GB of {device.type} memory, and "
            f"{free / 1e9:.1f} GB are free. Lower --dim, or raise --min-count.",
        )
