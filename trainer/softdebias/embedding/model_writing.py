"""Writing a folder that model2vec, and sentence-transformers' StaticEmbedding, load as it is."""

import copy
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import safetensors.numpy
import tokenizers
from model2vec import StaticModel
from tokenizers import AddedToken, Regex, normalizers

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.model_reading import (
    CARD,
    MODULES,
    SENTENCE_CONFIG,
    SENTENCE_TABLE,
    TOKENIZER,
    WEIGHTS,
    place_in,
)
from softdebias.embedding.model_tokens import UNKNOWN, ModelTokens
from softdebias.embedding.token_model import TokenModel
from softdebias.io.scratch import scratch_folder
from softdebias.io.writing import exists_already
from softdebias.notices import warn
from softdebias.words.keys import MAX_KEYS, rules_for
from softdebias.words.tokenizer import INNER_UNDERSCORE, STRAIGHTENED, Tokenizer


def write_model(path: Path, embedding: Embedding) -> None:
    """Plain vectors become a model in which a text's vector is the mean of its known words'."""
    model = embedding.model or _model_of_words(embedding, str(path))
    tokenizer = copy.deepcopy(model.tokens.tokenizer)
    rows = np.ascontiguousarray(model.rows, np.float32)
    with _new_folder(path) as folder:
        if model.tokens.is_model2vec:
            config = {"model_type": "model2vec", "hidden_dim": rows.shape[1]} | model.config
            settings = {"normalize": model.normalizes, "max_length": model.tokens.max_length}
            StaticModel(rows, tokenizer, config, **settings).save_pretrained(folder)  # type: ignore[arg-type]
            kept = [CARD]
        else:
            source = model.folder and place_in(model.folder)
            assert model.folder and source
            place = folder / source.relative_to(model.folder)
            place.mkdir(exist_ok=True)
            (place / WEIGHTS).write_bytes(safetensors.numpy.save({SENTENCE_TABLE: rows}))
            (place / TOKENIZER).write_text(tokenizer.to_str(), "utf-8")
            kept = [CARD, MODULES, SENTENCE_CONFIG]
        # Its exports, such as ONNX files, would be stale.
        for name in kept:
            if model.folder and (model.folder / name).is_file():
                shutil.copyfile(model.folder / name, folder / name)


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as scratch:
        folder = scratch / path.name
        folder.mkdir()
        try:
            yield folder
        except MemoryError:
            raise
        except Exception as error:  # tokenizers raises plain Exceptions, on a full disk too
            raise OSError(None, getattr(error, "strerror", None) or str(error), str(path)) from None
        mode = folder.stat().st_mode & 0o666  # safetensors ignores the umask
        for file in folder.rglob("*.safetensors"):
            file.chmod(mode)
        if path.exists():
            raise exists_already(path)
        folder.rename(path)


def _model_of_words(embedding: Embedding, name: str) -> TokenModel:
    words = list(embedding.vocabulary.words)
    rows = embedding.vectors
    tokenizer = same_rules(rules_for(words, embedding.trained_by), words)
    if len(tokenizer.get_vocab()) > len(rows):
        rows = np.pad(rows, ((0, 1), (0, 0)))
    tokens = ModelTokens(tokenizer)
    odd = [
        row
        for row, word in enumerate(words)
        if not (word.isascii() and word.isalnum() and word.islower())
    ]
    found = tokens.uncut([words[row] for row in odd])
    if lost := [words[row] for row, ids in zip(odd, found, strict=True) if ids != [row]]:
        problem = f"{name}: no text reaches {len(lost):,} of the {len(words):,} keys"
        limit = (
            f"At most {MAX_KEYS:,} may be other than plain words, and no two may be spelt alike."
        )
        warn(f"{problem}. {limit}", f"Example: {lost[0]!r}")
    return TokenModel(name, tokens, rows)


def same_rules(rules: Tokenizer, words: Sequence[str]) -> tokenizers.Tokenizer:
    """Our tokenizer in this library's terms. A token's number is its word's row."""
    steps: list[normalizers.Normalizer] = [normalizers.NFC()]
    for pattern, replacement in rules.rules.rules.items() if rules.rules else ():
        steps.append(normalizers.Replace(Regex(pattern), replacement))
    if not rules.pretokenized:
        if not rules.keep_case:  # unlike Python, this library knows no final sigma
            final_sigma = normalizers.Replace(Regex(r"(?<=\p{L})\u03a3(?!\p{L})"), "\u03c2")
            steps += [final_sigma, normalizers.Lowercase()]
        steps += [*(normalizers.Replace(*pair) for pair in STRAIGHTENED.items()), normalizers.NFC()]
    if rules.keys is not None:
        steps.append(normalizers.Replace(Regex(INNER_UNDERSCORE), " "))
    if rules.keys or rules.phrases:
        steps.append(normalizers.Replace(Regex(r"[^\S\n]+"), " "))
    # This library cannot join a phrase's words, so the phrase is listed with its spaces.
    phrases = set(rules.keys or rules.prepared_phrases) - set(words)
    spaced = {phrase.replace(" ", "_"): phrase for phrase in phrases}
    numbers = {spaced.get(word, word): row for row, word in enumerate(words)}
    numbers.setdefault(UNKNOWN, len(words))
    same = tokenizers.Tokenizer(tokenizers.models.WordLevel(numbers, UNKNOWN))
    same.normalizer = normalizers.Sequence(steps)
    same.pre_tokenizer = tokenizers.pre_tokenizers.Split(
        Regex(rules.pattern), "removed", invert=True
    )
    # A few keys would not survive the rules, such as John among lower-case words.
    changed = [
        key for key in numbers if key.strip() and key != UNKNOWN and rules.prepare(key) != key
    ]
    same.add_tokens(
        [AddedToken(key, single_word=True, normalized=False) for key in changed[:MAX_KEYS]]
    )
    return same
