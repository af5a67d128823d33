"""Writing a folder that model2vec, and sentence-transformers' StaticEmbedding, load as it is."""

import copy
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import safetensors.numpy
from model2vec import StaticModel

from softdebias.embedding.credit import CARD, copy_credits
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.model_reading import (
    MODULES,
    SENTENCE_CONFIG,
    SENTENCE_TABLE,
    TOKENIZER,
    WEIGHTS,
    place_in,
)
from softdebias.embedding.model_tokens import ModelTokens
from softdebias.embedding.token_model import TokenModel
from softdebias.embedding.word_tokenizer import same_rules
from softdebias.io.scratch import scratch_folder
from softdebias.io.writing import exists_already
from softdebias.notices import warn
from softdebias.words.keys import MAX_KEYS, rules_for


def write_model(path: Path, embedding: Embedding) -> None:
    """Write the embedding as a model, into a new folder.

    Plain vectors become a model in which a text's vector is the mean of its known words' vectors.
    """
    model = embedding.model or model_of_words(embedding, str(path))
    tokenizer = copy.deepcopy(model.tokens.tokenizer)
    rows = np.ascontiguousarray(model.whole_table, np.float32)
    with _new_folder(path) as folder:
        if model.tokens.is_model2vec:
            config = {"model_type": "model2vec", "hidden_dim": rows.shape[1]} | model.config
            settings = {"normalize": model.normalizes, "max_length": model.tokens.max_length}
            StaticModel(rows, tokenizer, config, **settings).save_pretrained(folder)  # type: ignore[arg-type]
            (folder / CARD).unlink(missing_ok=True)  # model2vec writes one that makes up a licence
        else:
            source = model.folder and place_in(model.folder)
            assert model.folder and source
            place = folder / source.relative_to(model.folder)
            place.mkdir(exist_ok=True)
            (place / WEIGHTS).write_bytes(safetensors.numpy.save({SENTENCE_TABLE: rows}))
            (place / TOKENIZER).write_text(tokenizer.to_str(), "utf-8")
            # Only these are copied. The source's exports, such as ONNX files, would be stale.
            for name in (MODULES, SENTENCE_CONFIG):
                if (model.folder / name).is_file():
                    shutil.copyfile(model.folder / name, folder / name)
        if model.folder:
            copy_credits(model.folder, folder)


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, which is renamed to `path` once it is complete."""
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


def model_of_words(embedding: Embedding, name: str) -> TokenModel:
    """Make a word-level model of plain vectors, and warn of keys that no text can produce."""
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
