"""Reading a static model, or a transformer's token table. No code of the model runs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from model2vec import StaticModel
from model2vec.persistence.utils import SilentTqdm
from tokenizers import Tokenizer

from softdebias.config import HUB
from softdebias.embedding.credit import CREDITS
from softdebias.embedding.model_tokens import ModelTokens
from softdebias.embedding.sentence_settings import SentenceSettings, read_sentence_settings
from softdebias.embedding.token_model import TokenModel
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.io.reading import GIT_LFS, read_text
from softdebias.io.settings import parse_json
from softdebias.notices import tell, warn

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
MODULES = "modules.json"
SENTENCE_CONFIG = "config_sentence_transformers.json"
SENTENCE_TABLE = "embedding.weight"

_INDEX = f"{WEIGHTS}.index.json"
_MODEL2VEC_TABLE = "embeddings"
# Where a model's files lie: at its top, or in sentence-transformers' first module.
_PLACES = ("", "0_StaticEmbedding/", "0_Transformer/")
# The ends of the token table's name in BERT, ModernBERT, GPT-2, Llama, T5 and GPT-NeoX.
_TRANSFORMER_TABLES = tuple(
    f"{name}.weight"
    for name in ("word_embeddings", "tok_embeddings", "wte", "embed_tokens", "shared", "embed_in")
)
_HEADS = ("head.safetensors", "pipeline.skops")


def read_model(name: str) -> TokenModel:
    """Read and check the tokenizer and token table of a model's folder, or of hf:NAME."""
    folder = _download(name) if name.startswith(HUB) else Path(name)
    place = place_in(folder)
    if place is None:
        problem = f"this is a folder or a model with no {TOKENIZER}"
        raise InputError(name, f"{problem}. Give a vector file, or a model that has one.")
    weights = _weights_file(name, place)
    for path in (place / TOKENIZER, weights):
        with path.open("rb") as file:
            if file.read(len(GIT_LFS)) == GIT_LFS:
                problem = "this is only a Git LFS pointer. Fetch the file with `git lfs pull`."
                raise InputError(path, problem)
    with _naming_damage(name):
        tokenizer = Tokenizer.from_file(str(place / TOKENIZER))
        with safetensors.safe_open(weights, "np") as file:
            table = _table_name(name, list(file.keys()))
        if table == _MODEL2VEC_TABLE:
            model = _model2vec(name, folder)
        elif table == SENTENCE_TABLE:
            model = _sentence_model(name, folder, tokenizer, _tensor(weights, table))
        else:
            _warn_of_a_transformer(name)
            tokens = ModelTokens(tokenizer)
            padded = _tensor(weights, table)
            model = TokenModel(name, tokens, padded[: tokens.size])
        rows = model.rows
        if rows.ndim != 2 or rows.shape[1] < 2 or len(rows) != model.tokens.size:
            problem = (
                f"the table {table} has the shape {rows.shape}, for {model.tokens.size:,} tokens"
            )
            raise InputError(name, f"{problem}. Use the tokenizer that belongs to these weights.")
        if not np.isfinite(rows).all() or not model.tokens.words:
            raise InputError(name, "it has NaN, infinity or no whole word. Export it again.")
    tell(f"{name}: {len(model.tokens.words):,} of its {len(rows):,} tokens are whole words.")
    return replace(model, folder=folder, weights=weights)


def place_in(folder: Path) -> Path | None:
    """Return the folder, at or under `folder`, with the tokenizer and weights, or None."""
    return next((folder / one for one in _PLACES if (folder / one / TOKENIZER).is_file()), None)


def _warn_of_a_transformer(name: str) -> None:
    """Say that a transformer is not run, and how to score it."""
    call = f"softdebias.evaluate(SentenceTransformer({name.removeprefix(HUB)!r}), task=...)"
    warn(
        f"{name}: only this transformer's token table is scored, also on a --task. That is its "
        f"first layer, and says little of its output. To score the real model, call {call} in "
        "Python."
    )


def _sentence_model(name: str, folder: Path, tokenizer: Tokenizer, rows: Matrix) -> TokenModel:
    """Make the model of a StaticEmbedding, with its default prompt and its `truncate_dim`."""
    settings = read_sentence_settings(folder / SENTENCE_CONFIG)
    tokenizer.no_padding()
    tokens = ModelTokens(tokenizer, is_model2vec=False, prompt=settings.prompt)
    model = TokenModel(name, tokens, rows, _has_normalisation(name, folder))
    if settings.prompt:
        tell(f"{name}: its default prompt {settings.prompt!r} goes before each text of a task.")
    dim = settings.truncate_dim
    if dim is None or rows.ndim != 2 or dim >= rows.shape[1]:
        return model
    tell(
        f"{name}: its truncate_dim keeps {dim} of {rows.shape[1]} dimensions. Only those are "
        "scored, and a debiased copy has no others."
    )
    return model.truncated(dim)


def _model2vec(name: str, folder: Path) -> TokenModel:
    """Read a model2vec model, and fold its token mapping and weights into the rows."""
    _require(name, folder / CONFIG)
    if (folder / MODULES).is_file():
        _has_normalisation(name, folder)
    if read_sentence_settings(folder / SENTENCE_CONFIG) != SentenceSettings():
        warn(
            f"{name}: it is read as model2vec encodes, without the truncate_dim or default prompt "
            f"in {SENTENCE_CONFIG}. To use those, save it with sentence-transformers."
        )
    static = StaticModel.from_pretrained(folder)
    rows = (
        static.embedding if static.token_mapping is None else static.embedding[static.token_mapping]
    )
    rows = rows.astype(np.float32)
    if static.weights is not None:
        rows *= static.weights[:, None]
    config: dict[str, Any] = dict(static.config)
    config.pop("head_config", None)  # model2vec keeps this key in a model saved without its head
    head = next((head for head in _HEADS if (folder / head).exists()), None)
    tokens = ModelTokens(static.tokenizer, max_length=static.max_length)
    return TokenModel(name, tokens, rows, static.normalize, config, head=head)


def _has_normalisation(name: str, folder: Path) -> bool:
    """Return whether a Normalize module follows the token table.

    Any other module after the table is refused, since it would change what a text encodes to.
    """
    path = _require(name, folder / MODULES)
    kinds = [module["type"].rpartition(".")[2] for module in parse_json(read_text(path), path)]
    if others := [kind for kind in kinds[1:] if kind != "Normalize"]:
        problem = f"its module {others[0]} comes after the token table, and is not supported"
        raise InputError(name, f"{problem}. Save a copy of the model without it.")
    return len(kinds) > 1


def _require(name: str, path: Path) -> Path:
    """Return `path`, or refuse the model if that file is missing."""
    if not path.is_file():
        mend = "Go online once, to fetch it." if name.startswith(HUB) else "Copy the whole model."
        raise InputError(name, f"its {path.name} is missing. {mend}")
    return path


def _weights_file(name: str, place: Path) -> Path:
    """Return the safetensors file with the token table, downloading its shard if need be."""
    if (place / WEIGHTS).is_file():
        return place / WEIGHTS
    if not (place / _INDEX).is_file():
        problem = f"there is no {WEIGHTS}, and other weights can run code when they are opened"
        online = ", or go online once to fetch it" if name.startswith(HUB) else ""
        raise InputError(name, f"{problem}. Save the model as safetensors{online}.")
    with _naming_damage(name):
        shards = json.loads((place / _INDEX).read_bytes())["weight_map"]
        shard = place / Path(shards[_table_name(name, list(shards))]).name
    if name.startswith(HUB) and not shard.is_file():
        _download(name, f"*{shard.name}")
    return _require(name, shard)


def _tensor(path: Path, name: str) -> Matrix:
    """Read one tensor of a safetensors file as float32."""
    with safetensors.safe_open(path, "np") as file:
        if file.get_slice(name).get_dtype() != "BF16":
            return np.asarray(file.get_tensor(name), np.float32)
    with safetensors.safe_open(path, "pt") as file:  # numpy has no such type
        return np.asarray(file.get_tensor(name).float())


def _table_name(source: str, names: list[str]) -> str:
    """Return which of these tensor names is the token table's."""
    static = (_MODEL2VEC_TABLE, SENTENCE_TABLE)
    found = [name for name in names if name in static or name.endswith(_TRANSFORMER_TABLES)]
    if not found:
        problem = f"none of its tensors, such as {', '.join(names[:3])}, is a known token table"
        raise InputError(source, f"{problem}. Export its words in word2vec's format.")
    return min(found, key=len)


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    """Turn a library's failure to read the model into an error that calls its files damaged."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # tokenizers raises plain Exceptions
        raise InputError(name, f"its files are damaged ({error}). Copy them again.") from None


def _download(name: str, *patterns: str) -> Path:
    """Fetch the needed files of a model from the Hub, and return their folder.

    Offline, this gives what the cache has, which need not be all of them.
    """
    from huggingface_hub import snapshot_download

    placed = [place + file for place in _PLACES for file in (TOKENIZER, WEIGHTS, _INDEX)]
    wanted = [*placed, CONFIG, MODULES, SENTENCE_CONFIG, *CREDITS, *_HEADS, *patterns]
    try:
        return Path(
            snapshot_download(name.removeprefix(HUB), allow_patterns=wanted, tqdm_class=SilentTqdm)
        )
    except Exception as error:  # the hub's client and its network library raise many kinds
        problem = f"cannot download it ({str(error).strip().partition(chr(10))[0][:120]})"
        raise InputError(name, f"{problem}. Check the name and the connection.") from None
