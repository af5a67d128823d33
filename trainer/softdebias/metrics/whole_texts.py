"""Scoring a program's own encoder, which has vectors for whole texts and none for words."""

from softdebias.embedding.outside_encoder import OutsideEncoder
from softdebias.errors import InputError
from softdebias.metrics.encoded_texts import AnyEncoder
from softdebias.metrics.search import Search
from softdebias.metrics.table import METRICS
from softdebias.metrics.task import Task
from softdebias.metrics.user_tests import UserTests
from softdebias.results import Scores, undefined

NO_WORDS = undefined("an encoder of whole texts has no word vectors")


def encoder_scores(
    encoder: OutsideEncoder,
    tests: UserTests,
    task: Task | Search | None,
    baseline: AnyEncoder | None = None,
) -> Scores:
    """Return the task's and the audits' scores, with the word scores as undefined.

    Call this outside `own_threads`, which would leave the encoder's library a single thread.
    """
    if not task:
        raise InputError(encoder.name, "an encoder can be scored only on texts. Give a `task`.")
    keys = [key for key, metric in METRICS.items() if metric.scorer and "{}" not in key]
    of_words = [key for key in (*keys, *tests.benchmarks) if not key.startswith("task/")]
    return dict.fromkeys(of_words, NO_WORDS) | task.scores(encoder, baseline)
