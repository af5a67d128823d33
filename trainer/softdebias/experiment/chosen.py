"""Reading the word set, the tokenizer and the tests that a command's options name."""

from itertools import combinations
from pathlib import Path

from softdebias.attribute.cues import load_cues
from softdebias.attribute.loading import ListOptions, wordset_with_lists
from softdebias.attribute.wordset import WordSet
from softdebias.config import Config
from softdebias.errors import InputError
from softdebias.metrics.task_texts import TaskOptions, read_task
from softdebias.metrics.user_tests import UserTests, read_user_tests
from softdebias.words.phrases import read_phrases
from softdebias.words.tokenizer import Tokenizer


def chosen_wordset(config: Config) -> WordSet:
    """Read the word set, with the lists of --pairs and --neutral in place of its own."""
    return wordset_with_lists(config.part(ListOptions))


def chosen_tokenizer(config: Config) -> Tokenizer:
    """Return the tokenizer that the options ask for, with its list of phrases."""
    phrases = read_phrases(Path(config.phrases), config.encoding) if config.phrases else ()
    return Tokenizer(config.keep_case, config.pretokenized, config.language, phrases)


def chosen_tests(config: Config) -> UserTests:
    """Read the user's benchmarks, SemBias questions, task and audits."""
    audits = [load_cues(name, config.encoding) for name in config.audit]
    for (first, one), (second, other) in combinations(zip(config.audit, audits, strict=True), 2):
        if one.attribute == other.attribute:
            problem = f"{first} also audits {one.attribute!r}"
            raise InputError(second, f"{problem}. Leave one out, or rename its `attribute`.")
    task = read_task(Path(config.task), config.part(TaskOptions)) if config.task else None
    return read_user_tests(config.benchmark, config.sembias, task, audits, config.encoding)
