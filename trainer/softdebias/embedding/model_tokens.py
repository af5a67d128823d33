"""A model's tokenizer: which tokens are whole words, and how it splits a text."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from model2vec import StaticModel
from tokenizers import AddedToken, Tokenizer
from tokenizers.models import WordLevel

from softdebias.embedding.encoding import Bags, counted
from softdebias.embedding.word_tokenizer import UNKNOWN
from softdebias.words.vocabulary import AT_TEXT_START

_WORD_START = "\u2581"  # SentencePiece's mark, which not every decoder removes
_TEXTS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class ModelTokens:
    """A model's tokenizer, with its tokens sorted into whole words and subword tokens."""

    tokenizer: Tokenizer
    # model2vec drops unknown tokens, and cuts a text at `max_length`. sentence-transformers takes
    # what the tokenizer gives.
    is_model2vec: bool = True
    max_length: int | None = None
    prompt: str = ""  # what sentence-transformers puts before each text
    _widened: dict[tuple[str, ...], "ModelTokens"] = field(default_factory=dict, init=False)

    @cached_property
    def size(self) -> int:
        """The number of rows that the token ids need."""
        return int(max(self.tokenizer.get_vocab().values())) + 1

    @property
    def has_subwords(self) -> bool:
        """Whether the tokenizer can split a word into subword tokens."""
        return not isinstance(self.tokenizer.model, WordLevel)

    @cached_property
    def words(self) -> dict[str, int]:
        """The id of each whole word: a token that its own text, after a space, encodes to."""
        if not self.has_subwords:
            special = {"", UNKNOWN, "[PAD]", self.tokenizer.model.unk_token}
            listed = sorted(self.tokenizer.get_vocab().items(), key=lambda entry: entry[1])
            taken = {text for text, _ in listed}
            # A phrase gets its underscores back, unless that would make two keys one.
            return {
                text if text.replace(" ", "_") in taken else text.replace(" ", "_"): token
                for text, token in listed
                if text not in special
            }
        goes_on = getattr(self.tokenizer.model, "continuing_subword_prefix", None) or " "
        return {
            text: token
            for token, (text, found) in enumerate(
                zip(self._texts, self.after_a_space(self._texts), strict=True)
            )
            if found == [token] and any(map(str.isalnum, text)) and not text.startswith(goes_on)
        }

    @cached_property
    def subwords(self) -> dict[str, int]:
        """The id of each subword token that holds text, under a key that no whole word has."""
        whole = set(self.words.values())
        others = [token for token, text in enumerate(self._texts) if text and token not in whole]
        alone = self.uncut([self._texts[token] for token in others])
        subwords: dict[str, int] = {}
        for token, found in zip(others, alone, strict=True):
            text = self._texts[token]
            key = text + AT_TEXT_START if found == [token] else "##" + text.removeprefix("##")
            if key in subwords or not text.isprintable() or " " in text:
                key = f"##{token}##"
            subwords[key] = token
        return subwords if self.has_subwords else {}

    def bags(self, texts: Sequence[str]) -> Bags:
        """Count the tokens of each text as the model would."""
        counts = counted(self._as_encoded(texts), self.size)
        # Unknown tokens are counted in a sample, since model2vec leaves them out.
        sample = self.uncut(texts[:: max(1, len(texts) // _TEXTS_AT_ONCE)])
        is_known = [token != self._unknown for ids in sample for token in ids]
        return Bags(counts, sum(is_known), len(is_known))

    def uncut(self, texts: Sequence[str]) -> list[list[int]]:
        """Return each text's token ids, with no truncation, padding or special tokens."""
        codes = self._uncut_tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [code.ids for code in codes]

    def after_a_space(self, words: Sequence[str]) -> list[list[int]]:
        """Return each word's token ids as it has them inside a text, after a space."""
        first, *others = self.uncut(["a", *(f"a {word}" for word in words)])
        return [found[len(first) :] for found in others]

    def made_of_subwords(self, words: Iterable[str]) -> dict[str, list[int]]:
        """Return the ids of those words that split into several subword tokens, all known."""
        asked = list(dict.fromkeys(words)) if self.has_subwords else []
        found = zip(asked, self.after_a_space(asked), strict=True)
        return {word: ids for word, ids in found if len(ids) > 1 and self._unknown not in ids}

    def with_words(self, words: tuple[str, ...]) -> "ModelTokens":
        """Return a tokenizer with a new last token for each of these words that it would split."""
        if words not in self._widened:
            is_cased = self.after_a_space(["She"]) != self.after_a_space(["she"])
            cases = (str.lower, str.title) if is_cased else (str.lower,)
            spellings = self.made_of_subwords(recased(word) for word in words for recased in cases)
            new = [word for word in spellings if self.tokenizer.token_to_id(word) is None]
            tokenizer = copy.deepcopy(self.tokenizer)
            tokenizer.add_tokens([AddedToken(word, single_word=True, lstrip=True) for word in new])
            self._widened[words] = replace(self, tokenizer=tokenizer) if new else self
        return self._widened[words]

    @cached_property
    def _texts(self) -> list[str]:
        """Each token's text, without any mark of a word's start. A special token's is empty."""
        decoded = self.tokenizer.decode_batch([[token] for token in range(self.size)])
        texts = [text.replace(_WORD_START, " ").strip() for text in decoded]
        if self._unknown is not None:
            texts[self._unknown] = ""
        return texts

    @cached_property
    def _unknown(self) -> int | None:
        """The id of the unknown token, if there is one."""
        name = getattr(self.tokenizer.model, "unk_token", None)
        names = [name] if name else [UNKNOWN, "<unk>"]
        return next((n for n in map(self.tokenizer.token_to_id, names) if n is not None), None)

    @cached_property
    def _uncut_tokenizer(self) -> Tokenizer:
        tokenizer = copy.deepcopy(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    def _model2vec(self) -> Any:
        """A model2vec model that only splits texts, so its vectors are zeros."""
        rows = np.zeros((self.size, 1), np.float32)
        return StaticModel(rows, copy.deepcopy(self.tokenizer), max_length=self.max_length)

    def _as_encoded(self, texts: Sequence[str]) -> Iterator[list[int]]:
        """Yield each text's token ids as the model's own library would use them."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = [self.prompt + text for text in texts[start : start + _TEXTS_AT_ONCE]]
            if self.is_model2vec:
                yield from self._model2vec.tokenize(batch)
            else:
                codes = self.tokenizer.encode_batch_fast(batch, add_special_tokens=False)
                yield from (code.ids for code in codes)
