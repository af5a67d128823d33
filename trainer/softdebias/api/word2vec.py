"""gensim's Word2Vec, with our training in place of its own."""

import secrets
import time
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import gensim
import msgspec
import numpy as np
import torch
from gensim.models.word2vec import LineSentence
from msgspec.structs import replace
from numpy.typing import NDArray

from softdebias.api.conversions import PathName
from softdebias.api.own_functions import taken_from
from softdebias.attribute.wordset import WordSet
from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.corpus.numbered import numbered_corpus, require_tokens
from softdebias.corpus.tokens import Corpus
from softdebias.errors import InputError
from softdebias.experiment.chosen import chosen_wordset
from softdebias.experiment.training_data import TrainingText, training_data
from softdebias.geometry import Matrix
from softdebias.methods.own import Function, OwnFunctions, require_given, using
from softdebias.methods.training.data import TrainingData
from softdebias.methods.training.fit import Fitted, fit, warn_of_faults
from softdebias.methods.training.penalty import removed_share
from softdebias.methods.training.plan import Plan
from softdebias.notices import collected_warnings, warn
from softdebias.skipgram.device import own_torch_settings
from softdebias.skipgram.sampling import Tuning
from softdebias.skipgram.step import Model
from softdebias.threads import own_threads
from softdebias.words.vocabulary import Rows

FORMAT_VERSION = 1
OUR_NAMES = {
    "workers": "threads",
    "vector_size": "dim",
    "size": "dim",
    "alpha": "learning_rate",
    "negative": "negatives",
    "sample": "subsample",
    "iter": "epochs",
}
# gensim's limits are wider than those of the options.
_LIMITS = {"window": (1, 10_000), "negative": (1, 10_000), "vector_size": (2, 10_000)}
_WAY_FORWARD = (
    "Start from pretrained vectors, which bring the direction along: "
    '`softdebias.train(sentences, init="pretrained.txt")`. Or pass lambda_=0 for plain vectors, '
    "or use more text"
)
_NO_WARMUP = 1e-9
_LITTLE = 0.05
_SG = 10  # the place of `sg` in gensim's arguments after the sentences


class Word2Vec(gensim.models.Word2Vec):  # type: ignore[misc]
    """gensim's skip-gram model, debiased in training. All of gensim's arguments apply.

    Args:
        sentences: lists of tokens, which can be read twice.
        lambda_: train under the penalty alone, with this weight. 0 gives plain vectors.
        preset: "thorough", which is the default unless you give `lambda_` or `classes`, or "plain".
        words: a built-in word set's name, or a word-set file. The default is English gender.
        warmup: the share of the first training before the penalty.
        penalty: your own function, in the projection penalty's place.
        classes: a label for each sentence, to debias by. It needs no word set.
    """

    _first_classes: Iterable[object] | None = None  # until the first training
    _functions = OwnFunctions()
    __module__ = "softdebias"  # a pickle names it, and only this name is stable

    def __init__(
        self,
        sentences: Iterable[Sequence[Any]] | None = None,
        *arguments: Any,
        lambda_: float | None = None,
        preset: str | None = None,
        words: PathName | None = None,
        warmup: float | None = None,
        classes: Iterable[object] | None = None,
        penalty: Function | None = None,
        **options: Any,
    ) -> None:
        self._choose_method(
            lambda_=lambda_,
            preset=preset,
            words=words,
            warmup=warmup,
            classes=classes,
            penalty=penalty,
        )
        if len(arguments) <= _SG:
            options.setdefault("sg", 1)
        super().__init__(sentences, *arguments, **options)
        self._require_support()

    @classmethod
    def load(
        cls, fname: PathName, mmap: str | None = None, rethrow: bool = False, **method: Any
    ) -> "Word2Vec":
        """Load a saved model, which is a pickle.

        For a model that gensim saved, name the debiasing method with the constructor's keywords.
        """
        model: Word2Vec = gensim.models.Word2Vec.load(str(fname), mmap=mmap, rethrow=rethrow)
        if type(model) is gensim.models.Word2Vec:
            model.__class__ = cls
            model._choose_method(**method)
            model._require_support()
            model.debiasing["inherited"] = 1.0
            if Plan(config := model._method(), config).needs_pairs:
                warnings.warn(
                    f"{fname}: gensim trained this. It is debiased once you train it on.",
                    stacklevel=2,
                )
        elif not isinstance(model, Word2Vec):
            raise InputError(
                fname, f"this is a {type(model).__name__}. Load it with its own class."
            )
        elif model.debiasing["format_version"] > FORMAT_VERSION:
            raise InputError(fname, "a newer softdebias wrote this file. Upgrade softdebias.")
        elif method.keys() == {"penalty"} and (name := model._method().penalty):
            model._functions = OwnFunctions(penalties={name: method["penalty"]})
        elif method:
            raise InputError(min(method), f"{fname} has its method already. Leave this out.")
        return model

    def train(
        self,
        corpus_iterable: Iterable[Sequence[Any]] | None = None,
        corpus_file: PathName | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        classes: Iterable[object] | None = None,
    ) -> tuple[int, int]:
        """Train as gensim does, with debiasing. `classes` has a label for each of the sentences."""
        self.alpha: float = start_alpha or self.alpha
        self.min_alpha: float = end_alpha or self.min_alpha
        self._require_support()
        self._check_training_sanity(epochs, total_examples, total_words)
        self._check_corpus_sanity(corpus_iterable, corpus_file)
        self.epochs = int(epochs or 0)
        self.compute_loss = compute_loss
        self.running_training_loss = 0.0
        classes = self._first_classes if classes is None else classes
        is_by_classes = "class_field" in self.debiasing["options"]
        if classes is None and is_by_classes:
            raise InputError(
                "classes", "this model is debiased by them. Give one for each sentence."
            )
        if classes is not None and not is_by_classes and self._has_trained_here:
            raise InputError("classes", "they would replace this model's method. Train a new one.")
        sentences = LineSentence(str(corpus_file)) if corpus_iterable is None else corpus_iterable
        started = time.perf_counter()
        with (
            collected_warnings() as warned,
            own_torch_settings(),
            own_threads(max(1, self.workers)),
        ):
            corpus, rows = numbered_corpus(sentences, self.wv.key_to_index, self._totals(), classes)
            self._first_classes = None
            if classes is not None:
                self.debiasing["options"]["class_field"] = "classes"
            if not corpus.facts.tokens_kept:
                if not self._has_trained_here:  # its vectors would stay random, or biased
                    mend = "Call build_vocab with them."
                    raise InputError("sentences", f"they have no word of the vocabulary. {mend}")
                warnings.warn("No word of these sentences is in the vocabulary.", stacklevel=2)
                return 0, self.epochs * corpus.facts.tokens_read
            with using(self._functions):
                require_given((), tuple(filter(None, [self._method().penalty])))
                trained = self._fit(corpus, rows, callbacks)
        for text in warned:
            warnings.warn(text, stacklevel=2)
        self.train_count += 1
        self.total_train_time += time.perf_counter() - started
        self.min_alpha_yet_reached = self.min_alpha
        self._tell(callbacks, "on_epoch_end", "on_train_end")
        return trained, self.epochs * corpus.facts.tokens_read

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_functions"}

    def prepare_vocab(self, *arguments: Any, **options: Any) -> Any:
        """Prepare the vocabulary as gensim does, but keep integer keys apart from row numbers."""
        # gensim would take a new integer key for the number of a row that it has.
        self.wv.has_index_for = lambda key: key in self.wv.key_to_index
        try:
            return super().prepare_vocab(*arguments, **options)
        finally:
            del self.wv.has_index_for

    def _scan_vocab(self, sentences: Iterable[Any], *more: Any) -> Any:
        """Count the words as gensim does, in less time."""
        self._require_support()
        if self.max_vocab_size:
            return super()._scan_vocab(sentences, *more)
        self.raw_vocab = Counter[Any]()
        count = 0
        for sentence in sentences:
            require_tokens(sentence)
            self.raw_vocab.update(sentence)
            count += 1
        return self.raw_vocab.total(), count

    def _choose_method(self, classes: Iterable[object] | None = None, **given: Any) -> None:
        if unknown := given.keys() - {"lambda_", "preset", "words", "warmup", "penalty"}:
            raise InputError(
                min(unknown), "give only lambda_, preset, words, warmup, penalty or classes."
            )
        options = {key.removesuffix("_"): one for key, one in given.items() if one is not None}
        options |= {} if classes is None else {"class_field": "classes"}
        self._functions = taken_from(options)
        wordset = chosen_wordset(load_config(flags=options, command="train"))
        options.pop("words", None)
        # Store only plain values, so that a later release can load them.
        lists = msgspec.to_builtins(wordset)
        self.debiasing: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "options": options,
            "wordset": lists,
        }
        self._first_classes = classes
        self.vectors_before_edit: Matrix | None = None

    @property
    def _has_trained_here(self) -> bool:
        return "checksum" in self.debiasing

    def _totals(self) -> NDArray[np.int64]:
        """Return each word's count, which is 0 for a vector that the calling program has added."""
        counts = np.asarray(self.wv.expandos["count"][: len(self.wv)], np.int64)
        return np.pad(counts, (0, len(self.wv) - len(counts)))

    def _method(self) -> Config:
        return load_config(flags=self.debiasing["options"], command="train")

    def _require_support(self) -> None:
        if not self.sg or self.hs:
            name = "hs=1" if self.hs else "sg=0"
            raise InputError(
                name, "this trains only skip-gram with negative sampling. Leave it out."
            )
        for name, (least, most) in _LIMITS.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise InputError(f"{name}={value}", f"this must be from {least} to {most:,}.")
        if not self.alpha > 0:
            raise InputError(f"alpha={self.alpha}", "this must be above 0.")
        if np.any(self.wv.vectors_lockf != 1):
            raise InputError("vectors_lockf", "a locked vector cannot be debiased. Set it to 1.")

    def _config(self) -> Config:
        method = self._method()
        share = self.sample or 0
        if share >= 1:  # gensim takes this for a count
            share = int(share * (3 + 5**0.5) / 2) / self._totals().sum()
        seed = secrets.randbits(32) if self.seed is None else int(self.seed) + self.train_count
        return replace(
            method,
            dim=self.vector_size,
            epochs=self.epochs,
            window=self.window,
            negatives=self.negative,
            learning_rate=self.alpha,
            subsample=share,
            seed=seed,
            warmup=_NO_WARMUP if self.train_count else method.warmup,  # the direction exists now
        )

    def _data(self, corpus: Corpus, rows: Rows, plan: Plan) -> TrainingData:
        final_share = min(1, self.min_alpha / self.alpha)
        totals = np.maximum(self._totals()[rows], corpus.counts)
        text = TrainingText(
            corpus,
            "sentences",
            _WAY_FORWARD,
            is_new=not self._has_trained_here,
            pretrained=("the model", corpus.vocabulary) if self.train_count else None,
            tuning=Tuning(self.ns_exponent, self.shrink_windows, final_share, totals),
        )
        wordset = msgspec.convert(self.debiasing["wordset"], WordSet)
        return training_data(text, wordset, [plan], torch.device("cpu"))[0]

    def _fit(self, corpus: Corpus, rows: Rows, callbacks: Sequence[Any]) -> int:
        """Train on `corpus`, and return the number of tokens trained.

        `rows` has this model's row for each of the corpus's words.
        """
        config = self._config()
        plan = Plan(config, config)
        data = self._data(corpus, rows, plan)
        loss = 0.0

        def add_loss(tokens: float, of_a_token: float) -> None:
            nonlocal loss
            loss += tokens * of_a_token

        def show(fitted: Fitted) -> None:
            self._take(fitted, np.argsort(rows))
            if self.compute_loss:
                history = fitted.history
                self.running_training_loss = (
                    loss * history.tokens_trained / history.points[-1].tokens_seen
                )

        def between_epochs(fitted: Fitted) -> None:
            show(fitted)
            self._tell(callbacks, "on_epoch_end", "on_epoch_begin")

        self._tell(callbacks, "on_train_begin", "on_epoch_begin")
        contexts = np.pad(self.syn1neg, ((0, len(self.wv) - len(self.syn1neg)), (0, 0)))
        tables = (np.asarray(one, np.float32)[rows] for one in (self._unedited(), contexts))
        model = Model(*map(torch.from_numpy, tables))
        fitted = fit(data, plan, add_loss, model, between_epochs if callbacks else None)
        if plan.needs_pairs:
            warn_of_faults(data, plan, fitted)
        show(fitted)
        self._follow_inherited_bias(config, fitted.history.tokens_trained)
        return fitted.history.tokens_trained

    def _follow_inherited_bias(self, config: Config, tokens: int) -> None:
        """Estimate how much bias remains from a model that gensim trained, and warn if it is much.

        Without a refit, the penalty takes that bias away only bit by bit.
        """
        if config.refit or not config.lambda_ or "inherited" not in self.debiasing:
            return
        step = config.lambda_ * tokens * (self.alpha + self.min_alpha) / 2
        self.debiasing["inherited"] *= 1 - removed_share(step, len(self.wv))
        if (left := self.debiasing["inherited"]) > _LITTLE:
            mend = "Train on more text, or load it without lambda_."
            warn(f"About {left:.0%} of the direct bias of gensim's model is still there. {mend}")

    def _take(self, fitted: Fitted, rows: Rows) -> None:
        self.wv.vectors = fitted.vectors[rows]
        self.wv.norms = None
        self.syn1neg: Matrix = fitted.model.outputs.numpy()[rows]
        self.vectors_before_edit = fitted.model.inputs.numpy()[rows] if fitted.is_edited else None
        self.debiasing["checksum"] = zlib.crc32(self.wv.vectors)

    def _unedited(self) -> Matrix:
        """Return the word vectors from before the final edit, which alone fit the context vectors.

        If the calling program has changed `wv` since then, return those vectors instead.
        """
        vectors: Matrix = self.wv.vectors
        if (before := self.vectors_before_edit) is None:
            return vectors
        if zlib.crc32(np.ascontiguousarray(vectors[: len(before)]).data) != self.debiasing.get(
            "checksum"
        ):
            return vectors
        return np.concatenate([before, vectors[len(before) :]])

    def _tell(self, callbacks: Sequence[Any], *events: str) -> None:
        for event in events:
            for callback in callbacks:
                getattr(callback, event)(self)
