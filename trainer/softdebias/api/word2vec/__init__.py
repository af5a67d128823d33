"""gensim's Word2Vec, with our training in place of its own."""

import copy
import time
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import gensim
import msgspec
import numpy as np
from gensim.models import KeyedVectors
from gensim.models.word2vec import LineSentence
from numpy.typing import NDArray

from softdebias.api.conversions import PathName
from softdebias.api.own_functions import taken_from
from softdebias.api.word2vec.keyed import make_ours
from softdebias.api.word2vec.saving import finish_saving, saved_together
from softdebias.api.word2vec.tables import LEARNT_ARRAYS, Tables, row_checksums
from softdebias.api.word2vec.training import Kept, Training, has_trained_here
from softdebias.api.word2vec.watching import Watching
from softdebias.config import Config
from softdebias.config.loading import load_config
from softdebias.corpus.numbered import numbered_text, require_tokens
from softdebias.errors import InputError
from softdebias.experiment.chosen import chosen_wordset
from softdebias.geometry import Matrix
from softdebias.io.resources import available_cores
from softdebias.methods.own import Function, OwnFunctions, using
from softdebias.methods.training.plan import Plan
from softdebias.notices import collected_warnings
from softdebias.skipgram.device import own_torch_settings
from softdebias.threads import own_threads
from softdebias.upgrade import word2vec as upgrade

FORMAT_VERSION = 2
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
# These hold the user's functions or sensitive labels, or can be worked out again.
_NOT_SAVED = ("_first_classes", "_functions", "_kept")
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
        device: "cpu", "cuda", "cuda:N" or "auto". Small updates always run on the CPU.
    """

    device = "cpu"
    vectors_before_edit: Matrix | None = None
    row_checksums: NDArray[np.uint32] | None = None
    class_counts: Matrix | None = None  # [row, class], by the markers in all texts so far
    _first_classes: list[object] | None = None  # until the first training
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
        device: str = "cpu",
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
        self.device = load_config(flags={"device": str(device)}).device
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
        finish_saving(Path(fname).expanduser())
        device = method.pop("device", None)
        model: Word2Vec = gensim.models.Word2Vec.load(str(fname), mmap=mmap, rethrow=rethrow)
        if type(model) is gensim.models.Word2Vec:
            if not model.sg or model.hs:
                kind = "hierarchical softmax" if model.hs else "CBOW, its default"
                raise InputError(
                    fname,
                    f"gensim trained this with {kind}, and only skip-gram with negative sampling "
                    "trains here. Load it with gensim, and pass its .wv to softdebias.debias, or "
                    "make that the .wv of a new model.",
                )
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
        if device is not None:
            model.device = load_config(flags={"device": str(device)}).device
        return model

    def save(self, fname_or_handle: Any, *arguments: Any, **options: Any) -> None:
        """Save as gensim does. If that fails or is stopped, an earlier model stays whole."""
        is_a_path = isinstance(fname_or_handle, str | PathLike) and "://" not in str(
            fname_or_handle
        )
        path = Path(fname_or_handle).expanduser() if is_a_path else None
        if not path or (path.exists() and not path.is_file()):
            super().save(fname_or_handle, *arguments, **options)
            return
        with saved_together(path) as draft:
            super().save(str(draft), *arguments, **options)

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
        if upgrade.tables(self.__dict__) and self.vectors_before_edit is not None:
            self.row_checksums = row_checksums(self.wv.vectors[: len(self.vectors_before_edit)])
        self.epochs = int(epochs or 0)
        self.compute_loss = compute_loss
        classes = self._checked_classes(classes)
        sentences = LineSentence(str(corpus_file)) if corpus_iterable is None else corpus_iterable
        started = time.perf_counter()
        watching = Watching(self, callbacks)
        with (
            collected_warnings() as warned,
            own_torch_settings(),
            own_threads(max(1, min(self.workers, available_cores()))),
            using(self._functions),
        ):
            text = numbered_text(sentences, self.wv.key_to_index, classes)
            if not text.tokens_kept:
                is_spent = not (text.sentences or isinstance(sentences, list | tuple))
                self._pass_over_nothing(is_spent and bool(total_examples or total_words))
                return 0, self.epochs * text.tokens_read
            if classes is not None:
                self.debiasing["options"]["class_field"] = "classes"
            trained = Training(self, self._method(), self._kept, watching).run(text)
        self._first_classes = None
        for warning in warned:
            warnings.warn(warning, stacklevel=2)
        self.train_count += 1
        self.total_train_time += time.perf_counter() - started
        self.min_alpha_yet_reached = self.min_alpha
        watching.tell("on_epoch_end", "on_train_end")
        return trained, self.epochs * text.tokens_read

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in _NOT_SAVED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        upgrade.attributes(state)
        self.__dict__.update(state)
        make_ours(state.get("wv"))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Word2Vec":
        """Copy the model, with the penalty and the classes that a saved one lacks."""
        copied = memo[id(self)] = type(self).__new__(type(self))
        copied.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        copied._functions = self._functions
        copied._first_classes = self._first_classes
        return copied

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "wv" and value is not vars(self).get("wv"):
            self._adopt(value)
        super().__setattr__(name, value)

    def init_weights(self) -> None:
        """Start the tables afresh, as gensim does."""
        self._forget_training()
        super().init_weights()

    def reset_from(self, other_model: Any) -> None:
        """Take another model's vocabulary, as a copy, so that updating one spares the other."""
        super().reset_from(other_model)
        for name in ("index_to_key", "key_to_index"):
            setattr(self.wv, name, getattr(self.wv, name).copy())
        self.wv.expandos = copy.deepcopy(self.wv.expandos)

    def update_weights(self) -> None:
        """Add rows for new words, as gensim does, also to vectors that the program assigned."""
        Tables.of(self, is_edited=False)
        super().update_weights()

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Take note that the counts have changed. gensim's own table of them is not needed."""
        self._kept.sampling = None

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
            return super()._scan_vocab(_checked(sentences), *more)
        self.raw_vocab = Counter[Any]()
        count = 0
        for sentence in _checked(sentences):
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
        self._first_classes = None if classes is None else list(classes)

    def _adopt(self, wv: Any) -> None:
        """Prepare to train other vectors. What was learnt fits them only if they have its words."""
        make_ours(wv)
        # There are none in gensim's constructor, or while gensim sets them aside to save the rest.
        if not isinstance(wv, KeyedVectors) or (earlier := vars(self).get("wv")) is None:
            return
        if (wv.index_to_key, wv.vector_size) != (earlier.index_to_key, earlier.vector_size):
            self._forget_training()
        if len(wv) and not np.array_equal(wv.vectors, earlier.vectors):
            self.debiasing["inherited"] = 1.0
        self.vector_size: int = wv.vector_size
        self.layer1_size = wv.vector_size
        self.__dict__.pop("_kept", None)

    def _forget_training(self) -> None:
        for name in (*LEARNT_ARRAYS, "_kept"):
            self.__dict__.pop(name, None)
        self.debiasing.pop("backlog", None)
        self.debiasing.pop("inherited", None)
        self.debiasing["format_version"] = FORMAT_VERSION
        self.train_count: int = 0

    def _checked_classes(self, classes: Iterable[object] | None) -> Iterable[object] | None:
        classes = self._first_classes if classes is None else classes
        is_by_classes = "class_field" in self.debiasing["options"]
        if classes is None and is_by_classes:
            problem = "this model is debiased by them, and none are saved with it"
            raise InputError("classes", f"{problem}. Give one for each sentence.")
        if classes is not None and not is_by_classes and has_trained_here(self):
            raise InputError("classes", "they would replace this model's method. Train a new one.")
        return classes

    def _pass_over_nothing(self, is_spent: bool) -> None:
        """Refuse sentences with no known word, or in an update, warn of them."""
        if is_spent:
            problem = "they were used up by an earlier pass, such as that of build_vocab"
            raise InputError("sentences", f"{problem}. Give a list, or what can be read twice.")
        if not has_trained_here(self):  # its vectors would stay random, or biased
            mend = "Call build_vocab with them."
            raise InputError("sentences", f"they have no word of the vocabulary. {mend}")
        warnings.warn("No word of these sentences is in the vocabulary.", stacklevel=3)

    @cached_property
    def _kept(self) -> Kept:
        return Kept()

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


def _checked(sentences: Iterable[Any]) -> Iterator[Any]:
    for number, sentence in enumerate(sentences, 1):
        require_tokens(sentence, number)
        yield sentence
