"""Writing a folder that model2vec, and sentence-transformers' StaticEmbedding, load as it is."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import tokenizers
from tokenizers import Regex, normalizers

from softdebias.embedding.embedding import Embedding
from softdebias.embedding.model_reading import CONFIG, MODULES, TOKENIZER, UNKNOWN, WEIGHTS
from softdebias.embedding.token_table import TokenTable
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.io.scratch import scratch_folder
from softdebias.io.settings import parse_json
from softdebias.io.writing import exists_already
from softdebias.words.tokenizer import STRAIGHTENED, Tokenizer

_STATIC_MODULE = {
    "idx": 0,
    "name": "0",
    "path": ".",
    "type": "sentence_transformers.models.StaticEmbedding",
}
_KEPT_FILES = (MODULES, "config_sentence_transformers.json", "README.md")
_CASED_SHARE = 0.01


def write_model(path: Path, embedding: Embedding, tokenizer: Tokenizer) -> None:
    """A text's vector is the mean of its known words'. For cased vectors, case is kept."""
    words = embedding.vocabulary.words
    dim = embedding.vectors.shape[1]
    is_cased = sum(word != word.lower() for word in words) > _CASED_SHARE * len(words)
    tokenizer = replace(tokenizer, keep_case=tokenizer.keep_case or is_cased)
    rows = embedding.vectors
    if UNKNOWN not in embedding.vocabulary.rows:
        words = [*words, UNKNOWN]
        rows = np.concatenate([rows, np.zeros((1, dim), rows.dtype)])
    config = {"model_type": "model2vec", "hidden_dim": dim, "normalize": False, "max_length": None}
    with _new_folder(path) as folder:
        _save(folder / WEIGHTS, "embeddings", rows)
        _same_rules(tokenizer, words).save(str(folder / TOKENIZER), pretty=False)
        (folder / CONFIG).write_text(json.dumps(config, indent=1))
        (folder / MODULES).write_text(json.dumps([_STATIC_MODULE], indent=1))


def write_same_model(path: Path, table: TokenTable, rows: Matrix) -> None:
    """The static model with other rows. Its exports, such as ONNX files, would be stale."""
    with _new_folder(path) as folder:
        (folder / table.folder).mkdir(exist_ok=True)
        _save(folder / table.folder / WEIGHTS, table.tensor, rows)
        for name in (table.folder + TOKENIZER, *_KEPT_FILES):
            if source := table.fetch(name):
                shutil.copyfile(source, folder / name)
        if source := table.fetch(CONFIG):
            config = parse_json(source.read_text("utf-8", "replace"), source)
            if not isinstance(config, dict):
                raise InputError(source, "this must be a JSON object. Copy it again.")
            config.pop("vocabulary_quantization", None)
            config |= {"embedding_dtype": "float32"} if "embedding_dtype" in config else {}
            (folder / CONFIG).write_text(json.dumps(config, indent=1))
        for module in Path(table.name).glob("[1-9]_*/"):  # later ones, such as a dense layer
            shutil.copytree(module, folder / module.name)


def _save(path: Path, name: str, rows: Matrix) -> None:
    path.write_bytes(safetensors.numpy.save({name: np.ascontiguousarray(rows, np.float32)}))


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as scratch:
        (folder := scratch / "model").mkdir()
        yield folder
        if path.exists():
            raise exists_already(path)
        folder.rename(path)


def _same_rules(tokenizer: Tokenizer, words: Sequence[str]) -> tokenizers.Tokenizer:
    steps: list[normalizers.Normalizer] = [normalizers.NFC()]
    for pattern, replacement in tokenizer.rules.rules.items() if tokenizer.rules else ():
        steps.append(normalizers.Replace(Regex(pattern), replacement))
    if not tokenizer.pretokenized:
        if not tokenizer.keep_case:  # unlike Python, this library knows no final sigma
            final_sigma = normalizers.Replace(Regex(r"(?<=\p{L})\u03a3(?!\p{L})"), "\u03c2")
            steps += [final_sigma, normalizers.Lowercase()]
        steps += [*(normalizers.Replace(*pair) for pair in STRAIGHTENED.items()), normalizers.NFC()]
    if tokenizer.phrases:
        steps.append(normalizers.Replace(Regex(r"[^\S\n]+"), " "))
    # This library cannot join a phrase's words, so the phrase is listed with its spaces.
    spaced = {"_".join(phrase.split()): phrase for phrase in tokenizer.prepared_phrases}
    if not set(words).isdisjoint(phrase for key, phrase in spaced.items() if key != phrase):
        spaced = {}
    numbers = {spaced.get(word, word): row for row, word in enumerate(words)}
    same = tokenizers.Tokenizer(tokenizers.models.WordLevel(numbers, UNKNOWN))
    same.normalizer = normalizers.Sequence(steps)
    same.pre_tokenizer = tokenizers.pre_tokenizers.Split(
        Regex(tokenizer.pattern), "removed", invert=True
    )
    return same
