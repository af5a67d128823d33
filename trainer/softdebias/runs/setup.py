"""Everything that a training run needs, loaded and checked before anything is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch

from softdebias.config import DIRECTION, LEVER, Config
from softdebias.config.options import OPTIONS, values_of
from softdebias.corpus.cache import load_corpus
from softdebias.corpus.sources import Sentences
from softdebias.corpus.tokens import Corpus
from softdebias.errors import InputError, printable
from softdebias.evaluation.evaluator import Evaluator
from softdebias.evaluation.user_tests import read_user_tests
from softdebias.files.reading import file_sha256
from softdebias.levers.lever import Lever
from softdebias.levers.table import LEVERS
from softdebias.results import Score, undefined
from softdebias.runs.evidence import require_evidence
from softdebias.runs.plans import Agenda, Plan
from softdebias.runs.planting import plant
from softdebias.runs.posthoc_variants import require_names
from softdebias.runs.pretrained import fingerprint, joined, load_pretrained
from softdebias.store.folder import RunFolder
from softdebias.training.device import available_cores, choose_device, free_memory
from softdebias.training.loop import Start, Trainer
from softdebias.training.ranks import ALONE, Ranks
from softdebias.training.riders import Planting
from softdebias.vectors.reading import VectorSource
from softdebias.words.tokenizer import Tokenizer
from softdebias.wordsets.fit import require_fit
from softdebias.wordsets.matching import MatchedWords, require_words
from softdebias.wordsets.phrases import chosen_tokenizer
from softdebias.wordsets.wordset import WordSet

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


@dataclass(frozen=True)
class Setup:
    config: Config  # with the device and k resolved
    agenda: Agenda
    inputs: list[str]  # the corpus as it was named
    corpus: Corpus
    words: MatchedWords
    evaluator: Evaluator
    device: torch.device
    prepared: dict[str, Any]  # by the levers, under their names
    fingerprints: dict[str, str]
    planted: Planting | Score | None  # a score says why there is none
    tokenizer: Tokenizer
    start: Start | None

    @property
    def planting(self) -> Planting | None:
        return self.planted if isinstance(self.planted, Planting) else None

    @property
    def threads(self) -> int:
        return self.config.threads or available_cores()

    @property
    def table_bytes(self) -> int:
        return 4 * len(self.corpus.vocabulary) * int(max(values_of(self.config, "dim")))

    def tokens_to_see(self, plan: Plan) -> int:
        """The length of a training, and the end of its step axis in TensorBoard."""
        return plan.config.epochs * int(self.corpus.counts.sum())

    def trainer(self, plan: Plan, ranks: Ranks = ALONE) -> Trainer:
        return Trainer(self.corpus, plan.config, self.device, ranks, self.planting, self.start)

    def levers(self, plan: Plan, states: dict[str, Any], **notes: Any) -> dict[str, Lever]:
        shared, count = (plan.config, self.words, self.device), self.corpus.facts.vocabulary_size
        return {
            name: LEVERS[name](
                *shared, self.prepared[name], notes.get(name), states.get(name), count
            )
            for name in plan.levers
        }


def prepare(
    inputs: Sequence[str] | Sentences, choices: Choices, plan: Callable[[Config], Agenda], bar: bool
) -> Setup:
    config = choices.config
    wordset = choices.wordset
    device = choose_device(config.device)
    require_names(plan(config).posthoc, wordset)
    tests = read_user_tests(config)
    fingerprints = {}
    for key, option in OPTIONS.items():
        if option.is_path and option.group in (DIRECTION, LEVER) and getattr(config, key):
            source = VectorSource(getattr(config, key))
            fingerprints[key] = (
                fingerprint(source.load()) if source.is_model else file_sha256(Path(source.name))
            )
    tokenizer, start = chosen_tokenizer(config), None
    pretrained = load_pretrained(config.init, config) if config.init else None
    corpus = load_corpus(inputs, config, bar, _is_run_folder, tokenizer.phrases, choices.is_resumed)
    if pretrained:
        fingerprints["file of --init"] = fingerprint(pretrained)
        corpus, start = joined(corpus, pretrained, str(config.init))
        config = msgspec.structs.replace(config, dim=pretrained.vectors.shape[1])
    fingerprints["corpus"] = corpus.facts.sha256
    names = [inputs.name] if isinstance(inputs, Sentences) else list(map(printable, inputs))
    mend = "Use more text, lower --min-count"
    named = ", ".join(names)
    checks_direction = not choices.is_resumed and any(
        p.uses_direction for p in plan(config).trained
    )
    # With --init, a corpus on a narrow subject may lack the pairs, which then come last.
    words = require_words(wordset, corpus.vocabulary, named, mend, checks_direction and not start)
    if checks_direction and pretrained:
        require_fit(wordset, pretrained.vocabulary, str(config.init))
    elif checks_direction and not config.reference:
        require_evidence(corpus, words, named)
    where = device.type if config.device == "auto" else config.device
    config = msgspec.structs.replace(config, k=words.require_k(config.k, config.dim), device=where)
    agenda, evaluator = plan(config), Evaluator(words, tests)
    ks = [words.require_k(one.config.k, one.config.dim) for one in agenda.trained]
    largest = msgspec.structs.replace(config, k=max(ks), dim=max(values_of(config, "dim")))
    _require_memory(len(corpus.vocabulary), largest.dim, torch.device("cpu"), TABLES_AT_PEAK)
    _require_memory(len(corpus.vocabulary), largest.dim, device, TABLES_A_TRAINING)
    used = dict.fromkeys(name for training in agenda.trained for name in training.levers)
    prepared = {name: LEVERS[name].prepare(largest, corpus, words) for name in used}
    planted: Planting | Score | None = None
    if agenda.plants and start:
        planted = undefined("planted spellings would not show the bias that --init brings along")
    elif agenda.plants:
        planted = plant(corpus, words, config.subsample, choices.has_fixed_stretches)
    return Setup(
        config,
        agenda,
        names,
        corpus,
        words,
        evaluator,
        device,
        prepared,
        fingerprints,
        planted,
        tokenizer,
        start,
    )


def _is_run_folder(path: Path) -> bool:
    return RunFolder(path).identity.is_file()


def _require_memory(rows: int, dim: int, device: torch.device, tables: int) -> None:
    needed, free = 4 * rows * dim * tables, free_memory(device)
    if needed > free:
        raise InputError(
            f"--dim {dim}",
            f"{rows:,} words need {needed / 1e9:.1f} GB of {device.type} memory, and "
            f"{free / 1e9:.1f} GB are free. Lower --dim, or raise --min-count.",
        )
