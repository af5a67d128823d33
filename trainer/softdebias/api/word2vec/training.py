"""One call of `Word2Vec.train`: on the whole table as the command does, or as a small update."""

import dataclasses
import secrets
from dataclasses import asdict, dataclass
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from softdebias.api.word2vec.tables import Tables, follow_the_keys, grown
from softdebias.api.word2vec.updates import Backlog, Sampling, Updated, Updates
from softdebias.api.word2vec.watching import Watching
from softdebias.attribute.wordset import WordSet
from softdebias.config import Config
from softdebias.corpus.numbered import NumberedText, by_frequency
from softdebias.errors import InputError
from softdebias.experiment.training_data import TrainingText, training_data
from softdebias.methods.own import require_given
from softdebias.methods.training.conditional import count_classes
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.fit import Fitted, fit, tokens_to_see, warn_of_faults
from softdebias.methods.training.penalty import removed_share
from softdebias.methods.training.plan import Plan
from softdebias.notices import warn
from softdebias.skipgram.device import choose_device
from softdebias.skipgram.loop import STRIDE_TOKENS_PER_WORD, Start
from softdebias.skipgram.sampling import Tuning
from softdebias.words.vocabulary import Rows

_WAY_FORWARD = (
    "Start from pretrained vectors, which bring the direction along: "
    '`softdebias.train(sentences, init="pretrained.txt")`. Or pass lambda_=0 for plain vectors, '
    "or use more text"
)
_PART = 10  # a text is a batch if the vocabulary's counts have this many times its tokens
_NO_WARMUP = 1e-9
_LITTLE = 0.05  # of the bias that came with vectors from elsewhere


@dataclass
class Kept:
    """What a model keeps from one call to the next only to save time."""

    sampling: Sampling | None = None
    updates: Updates | None = None
    keys: list[Any] | None = None  # gensim appends to this list, and replaces it when it sorts


def has_trained_here(model: Any) -> bool:
    """Return whether this class, and not only gensim's, has trained the model."""
    return "backlog" in model.debiasing


class Training:
    """The settings of one call, taken from the model's attributes as they now are."""

    def __init__(self, model: Any, method: Config, kept: Kept, watching: Watching) -> None:
        require_given((), tuple(filter(None, [method.penalty])))
        self._model = model
        self._kept = kept
        self._watching = watching
        if kept.keys is not model.wv.index_to_key:
            follow_the_keys(model, kept.keys or [])
            kept.sampling = kept.updates = None
            kept.keys = model.wv.index_to_key
        wanted = len(model.wv), model.ns_exponent
        if not kept.sampling or (len(kept.sampling.totals), kept.sampling.power) != wanted:
            kept.sampling = Sampling(_totals(model.wv), model.ns_exponent)
        self._sampling = kept.sampling
        self._config = self._config_of(method)
        self._plan = Plan(self._config, self._config)
        final_share = min(1, model.min_alpha / model.alpha)
        tuning = model.ns_exponent, model.shrink_windows, final_share
        self._tuning = Tuning(*tuning, locked=self._locked())

    def run(self, text: NumberedText) -> int:
        """Train on `text`, and return the number of tokens trained."""
        model = self._model
        config = self._config
        self._watching.tell("on_train_begin", "on_epoch_begin")
        is_small = config.epochs * text.tokens_kept < STRIDE_TOKENS_PER_WORD * len(model.wv)
        # A user's penalty, and a bias that came with the vectors, need the whole table at once.
        is_pressing = config.penalty or self._inherited_bias > _LITTLE
        if is_small and has_trained_here(model) and not is_pressing:
            return self._update(text)
        trained = self._fit_whole(text)
        self._follow_inherited_bias(trained)
        return trained

    def _config_of(self, method: Config) -> Config:
        model = self._model
        share = model.sample or 0
        if share >= 1:  # gensim takes this for a count
            share = int(share * (3 + 5**0.5) / 2) / max(1, self._sampling.total)
        seed = secrets.randbits(32) if model.seed is None else int(model.seed) + model.train_count
        return replace(
            method,
            dim=model.vector_size,
            epochs=model.epochs,
            window=model.window,
            negatives=model.negative,
            learning_rate=model.alpha,
            subsample=share,
            seed=seed,
            warmup=_NO_WARMUP if model.train_count else method.warmup,  # the direction exists now
        )

    def _locked(self) -> NDArray[np.bool_] | None:
        """Return which rows the program has locked, or None if it has locked none."""
        wv = self._model.wv
        locks = np.asarray(getattr(wv, "vectors_lockf", 1))
        if (locks == 1).all():
            return None
        mend = "Set it to 1, or pass lockf=1.0 to intersect_word2vec_format."
        if self._plan.uses_direction:
            raise InputError("vectors_lockf", f"a locked vector cannot be debiased. {mend}")
        if not np.isin(locks, (0, 1)).all():
            raise InputError("vectors_lockf", f"each entry must be 0 or 1. {mend}")
        return np.asarray(np.resize(locks, len(wv)) == 0)

    def _wordset(self) -> WordSet:
        return msgspec.convert(self._model.debiasing["wordset"], WordSet)

    def _update(self, text: NumberedText) -> int:
        """Train only the rows that the text reaches."""
        model = self._model
        updates = self._kept.updates = self._kept.updates or Updates(self._wordset(), self._plan)
        if (counts := model.class_counts) is not None:
            counts = model.class_counts = grown(counts, (len(model.wv), counts.shape[1]))
        backlog = Backlog(**model.debiasing["backlog"])
        tables = Tables.of(model, self._config.refit)
        updated = Updated(model.wv.index_to_key, tables, self._sampling, backlog, counts)
        try:
            trained = updates.train(updated, text, self._plan, self._tuning, self._watching)
        except BaseException:
            self._kept.updates = None  # it may be half renewed
            raise
        model.debiasing["backlog"] = asdict(backlog)
        return trained

    def _fit_whole(self, text: NumberedText) -> int:
        """Train as the command does, with the levers acting on the whole table."""
        model = self._model
        plan = self._plan
        words = list(map(str, model.wv.index_to_key))
        corpus, rows = by_frequency(text, words, self._sampling.totals)
        totals = np.maximum(self._sampling.totals[rows], corpus.counts)
        locked = None if self._tuning.locked is None else self._tuning.locked[rows]
        tuning = dataclasses.replace(self._tuning, counts=totals, locked=locked)
        start = self._published_start(rows)
        # The first batch of a stream cannot show a direction, which the later ones will give.
        is_a_part = _PART * text.tokens_kept < self._sampling.total
        has_direction = model.train_count or start or is_a_part
        checked = TrainingText(
            corpus,
            "sentences",
            _WAY_FORWARD,
            is_new=not has_trained_here(model),
            pretrained=("the model", corpus.vocabulary) if has_direction else None,
            start=start,
            tuning=tuning,
        )
        data, _ = training_data(checked, self._wordset(), [plan], choose_device(model.device))
        tables = Tables.of(model, plan.config.refit)
        keep, _ = tuning.probabilities(totals, plan.config.subsample)
        kept_share = float(corpus.counts @ keep) / text.tokens_kept
        length = tokens_to_see(data, plan)
        seen = 0.0

        def on_stride(tokens: float, loss: float) -> None:
            nonlocal seen
            seen += tokens
            self._watching.on_stride(seen / length, round(tokens * kept_share), loss)

        def between_epochs(fitted: Fitted) -> None:
            tables.write(rows, fitted.model, fitted.vectors)
            self._watching.between_epochs()

        self._kept.updates = None
        pauses = between_epochs if self._watching.callbacks else None
        fitted = fit(data, plan, on_stride, tables.read(rows), pauses)
        if plan.needs_pairs:
            warn_of_faults(data, plan, fitted)
        tables.write(rows, fitted.model, fitted.vectors)
        self._keep_counts(data, rows)
        if not plan.is_baseline:
            self._kept.updates = Updates(data.words.wordset, plan)
            self._kept.updates.take_over(data.words, rows, fitted.model)
        model.debiasing["backlog"] = asdict(Backlog(first_new_row=len(rows)))
        return fitted.history.tokens_trained

    def _published_start(self, rows: Rows) -> Start | None:
        """Return those of `rows` that the program has filled before there are context vectors."""
        if self._model.train_count:
            return None
        vectors = self._model.wv.vectors[rows]
        # gensim draws the entries of a new vector from -1 to 1, over its number of dimensions.
        filled = np.flatnonzero(np.abs(vectors).max(axis=1) > 1.001 / self._config.dim)
        return Start(filled, vectors[filled], 1.0) if len(filled) else None

    def _keep_counts(self, data: TrainingData, rows: Rows) -> None:
        """Keep what later updates need of this text's counts."""
        model = self._model
        totals = self._sampling.totals
        lacking = (totals[rows] == 0) & (data.corpus.counts > 0)
        if lacking.any():  # the program's own vectors came without counts
            model.wv.expandos["count"] = totals = totals.copy()
            totals[rows[lacking]] = data.corpus.counts[lacking]
            self._kept.sampling = None
        # Counts by the program's own classes would give its labels away.
        if self._config.conditional and not self._config.class_field:
            counts = data.once(count_classes).counts.numpy()
            model.class_counts = grown(model.class_counts, counts.shape)
            model.class_counts[rows] += counts

    @property
    def _inherited_bias(self) -> float:
        """The share of the direct bias of vectors from elsewhere which awaits the penalty."""
        is_penalised = self._config.lambda_ and not self._config.refit
        return self._model.debiasing.get("inherited", 0.0) if is_penalised else 0.0

    def _follow_inherited_bias(self, tokens: int) -> None:
        """Estimate how much of that bias remains, and warn if it is much.

        Without a refit, the penalty takes it away only bit by bit.
        """
        model = self._model
        if not self._inherited_bias:
            return
        step = self._config.lambda_ * tokens * (model.alpha + model.min_alpha) / 2
        model.debiasing["inherited"] *= 1 - removed_share(step, len(model.wv))
        if (left := self._inherited_bias) > _LITTLE:
            mend = "Train on more text, or leave out lambda_."
            warn(f"About {left:.0%} of the earlier vectors' direct bias is still there. {mend}")


def _totals(wv: Any) -> NDArray[np.int64]:
    """Return each word's count, which is 0 for a vector that the calling program has added."""
    counts = np.asarray(wv.expandos.get("count", ())[: len(wv)], np.int64)
    return np.pad(counts, (0, len(wv) - len(counts)))
