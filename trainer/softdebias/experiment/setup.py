"""Everything that a training run needs, loaded and checked before anything is written."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from softdebias.attribute.matching import Coverage, MatchedWords, match_words
from softdebias.attribute.wordset import WordSet
from softdebias.config import CORPUS, WORDS, Config
from softdebias.config.loading import given_options
from softdebias.config.options import OPTIONS, TOKEN_OPTIONS, flag_of, flags_of, values_of
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.options import CorpusOptions
from softdebias.corpus.sources import Sentences
from softdebias.embedding.embedding import Embedding, fingerprint, words_of
from softdebias.embedding.encoding import WordSplitter
from softdebias.embedding.reading import VectorSource
from softdebias.errors import InputError, printable
from softdebias.experiment.chosen import chosen_tests, chosen_tokenizer, chosen_wordset
from softdebias.experiment.plans import Experiment
from softdebias.experiment.sources import described
from softdebias.experiment.training_data import TrainingText, training_data
from softdebias.geometry import Matrix
from softdebias.io.reading import file_sha256
from softdebias.io.resources import available_cores
from softdebias.methods.own import require_given
from softdebias.methods.posthoc.chains import require_names
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.pretrained import joined, load_pretrained
from softdebias.methods.training.subwords import SubwordTraining
from softdebias.metrics.evaluator import Evaluator
from softdebias.metrics.user_tests import UserTests
from softdebias.notices import log, tell
from softdebias.report.terminal import format_corpus
from softdebias.results import Score, Source
from softdebias.skipgram.device import choose_device
from softdebias.store.folder import RunFolder
from softdebias.words.keys import is_cased
from softdebias.words.tokenizer import Tokenizer


@dataclass(frozen=True)
class Choices:
    """What a run is to do, from its options and from what a resumed one has stored."""

    config: Config
    wordset: WordSet
    is_resumed: bool = False  # if so, its text was accepted when it started
    given: frozenset[str] = frozenset()  # the options that the user named, even at their default


def new_choices(config: Config, file: Path | None, options: Mapping[str, object]) -> Choices:
    """Return the choices of a run that starts afresh."""
    return Choices(config, chosen_wordset(config), given=given_options(file, options))


@dataclass(frozen=True)
class Setup:
    """The loaded and checked inputs of a run, which all of its trainings share."""

    config: Config  # with the device, the dimension and k resolved
    experiment: Experiment
    inputs: list[str]  # the corpus as it was named
    data: TrainingData
    tokenizer: Tokenizer
    tests: UserTests
    fingerprints: dict[str, str]
    unplanted: Score | None  # why a planted-bias test that was asked for is missing
    subwords: SubwordTraining | None = None
    source: Source | None = None  # where the vectors of --init came from

    @cached_property
    def evaluator(self) -> Evaluator:
        """The evaluator of the finished vectors."""
        return Evaluator(self.scored_words, self.tests)

    @cached_property
    def coverage(self) -> dict[str, Coverage]:
        """How much of each word list and test the vocabulary covers."""
        words = WordSplitter(self.data.corpus.vocabulary, self.tokenizer)
        return self.evaluator.coverage_with(self.subwords.model.tokens if self.subwords else words)

    @cached_property
    def evaluator_of_curves(self) -> Evaluator:
        """The evaluator for use during training, when a subword model's rows are its tokens."""
        return self.evaluator.on(self.data.words) if self.subwords else self.evaluator

    @cached_property
    def scored_words(self) -> MatchedWords:
        """The word set, matched to the vocabulary that is scored.

        A subword model is scored on its words, as `evaluate` scores it, and not on its tokens.
        """
        if not self.subwords:
            return self.data.words
        return match_words(self.data.words.wordset, self._words_of_the_model.vocabulary)

    def embedding_of(self, vectors: Matrix) -> Embedding:
        """Wrap a training's table of vectors as an embedding of words, or as a subword model."""
        vocabulary = self.data.corpus.vocabulary
        if not self.subwords:
            return Embedding(vocabulary, vectors, trained_by=self.tokenizer)
        return self._words_of_the_model.with_model(self.subwords.trained(vocabulary, vectors))

    @cached_property
    def _words_of_the_model(self) -> Embedding:
        assert self.subwords
        model = self.subwords.model
        return words_of(model).for_scoring(self.data.words.wordset.all_words, model.name)

    @property
    def threads(self) -> int:
        return self.config.threads or available_cores()

    @property
    def table_bytes(self) -> int:
        """The size of one float32 table of word vectors, at the run's largest dimension."""
        return 4 * len(self.data.corpus.vocabulary) * int(max(values_of(self.config, "dim")))


def prepare(
    inputs: Sequence[str] | Sentences,
    choices: Choices,
    design: Callable[[Config], Experiment],
    progress: bool,
    init: Any = None,
) -> Setup:
    """Load and check the corpus, the tests and any pretrained vectors of a run.

    `design` turns the options into the experiment. `init` holds the vectors of --init, if a program
    passed them in memory.
    """
    # The quick checks come first, since reading the corpus is slow.
    config = choices.config
    require_given(config.edits or (), config.penalties or tuple(filter(None, [config.penalty])))
    device = choose_device(config.device)
    require_names(design(config).posthoc, choices.wordset)
    tests = chosen_tests(config)
    fingerprints = {"reference": _fingerprint_of(config.reference)} if config.reference else {}
    pretrained = None
    subwords = None
    origin = VectorSource(str(config.init), given=init, encoding=config.encoding)
    if config.init:
        pretrained = load_pretrained(origin, _asked_dims(config, choices.given))
        fingerprints["file of --init"] = fingerprint(pretrained)
        if pretrained.model:
            subwords = SubwordTraining(pretrained.model, choices.wordset)
        if not choices.is_resumed:
            config = _suited_to(pretrained, config, choices.given)
    tokenizer = chosen_tokenizer(config)

    options = config.part(CorpusOptions)
    corpus = load_corpus(
        inputs, options, progress, _is_run_folder, tokenizer.phrases, choices.is_resumed, subwords
    )
    log.info(format_corpus(corpus))
    fingerprints["corpus"] = corpus.facts.sha256
    start = None
    if subwords:
        corpus, start = joined(subwords.with_keys(corpus), subwords.start(), str(config.init))
    elif pretrained:
        corpus, start = joined(corpus, pretrained, str(config.init))
    if pretrained:
        config = replace(config, dim=pretrained.vectors.shape[1])
    names = [inputs.name] if isinstance(inputs, Sentences) else list(map(printable, inputs))
    text = TrainingText(
        corpus,
        ", ".join(names),
        _way_forward(inputs, choices),
        is_new=not choices.is_resumed,
        pretrained=(str(config.init), pretrained.vocabulary) if pretrained else None,
        start=start,
    )
    draft = design(config)  # its k is still open, since that depends on the words
    data, unplanted = training_data(text, choices.wordset, draft.trained, device, draft.plants)
    where = device.type if config.device == "auto" else config.device
    config = replace(config, k=data.words.require_k(config.k, config.dim), device=where)
    experiment = design(config)
    source = described(origin, pretrained) if pretrained else None
    return Setup(
        config, experiment, names, data, tokenizer, tests, fingerprints, unplanted, subwords, source
    )


def _asked_dims(config: Config, given: frozenset[str]) -> set[int]:
    varied = {*config.vary.get("dim", ()), *(one["dim"] for one in config.also if "dim" in one)}
    return varied | {config.dim} if "dim" in given else varied


def _suited_to(pretrained: Embedding, config: Config, given: frozenset[str]) -> Config:
    """Adjust the options so that the corpus is tokenised as the pretrained vectors' text was."""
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


def _way_forward(inputs: Sequence[str] | Sentences, choices: Choices) -> str:
    return (
        "Start from pretrained vectors, such as GloVe's or fastText's, which bring the direction "
        f"along: `{_with_init(inputs, choices)}`. Or pass --lambda 0 for plain vectors, or use "
        "more text or a lower --min-count"
    )


def _with_init(inputs: Sequence[str] | Sentences, choices: Choices) -> str:
    """Return a command that trains on the same text, read alike, from pretrained vectors."""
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
