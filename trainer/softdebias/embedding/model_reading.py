"""The token table of a static model or a transformer. Only safetensors and JSON are opened."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import safetensors
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from softdebias.config import HUB
from softdebias.embedding.embedding import Embedding
from softdebias.embedding.rows import RowCollector
from softdebias.embedding.token_table import STATIC_TABLES, Fetch, TokenTable
from softdebias.errors import InputError
from softdebias.geometry import Matrix
from softdebias.notices import tell, warn

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
MODULES = "modules.json"
UNKNOWN = "[UNK]"
# Where a model's files lie: at its top, or in sentence-transformers' first module.
_FOLDERS = ("", "0_StaticEmbedding/", "0_Transformer/")
# The ends of the token table's name in BERT, GPT-2, Llama, T5 and GPT-NeoX, and in their kin.
_TABLES = (
    "word_embeddings.weight",
    "wte.weight",
    "embed_tokens.weight",
    "shared.weight",
    "embed_in.weight",
)


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


def whole_words(table: TokenTable, limit: int | None, exact: bool = False) -> Embedding:
    collector = RowCollector(Path(table.name), table.rows.shape[1], exact=exact)
    whole = table.whole[:limit]
    collector.add([table.texts[token] for token in whole], table.rows[whole])
    return replace(collector.finish(), model=table if table.is_static else None)


def read_token_table(name: str) -> TokenTable:
    fetch = _from_the_hub(name) if name.startswith(HUB) else _from_a_folder(Path(name))
    folder = next((folder for folder in _FOLDERS if fetch(folder + TOKENIZER)), None)
    if folder is None:
        problem = f"this is a folder or a model with no {TOKENIZER}"
        raise InputError(name, f"{problem}. Give a vector file, or a model that has one.")
    try:
        tokenizer = Tokenizer.from_file(str(fetch(folder + TOKENIZER)))
        texts, whole = _tokens(tokenizer)
    except Exception as error:  # tokenizers raises plain Exceptions
        raise InputError(name, f"cannot read {TOKENIZER} ({error}). Copy it again.") from None
    try:
        tensor, rows = _table(name, lambda file: fetch(folder + file))
    except (safetensors.SafetensorError, ValueError, LookupError, TypeError) as error:
        raise InputError(name, f"its weights are damaged ({error}). Copy them again.") from None
    if rows.ndim != 2 or rows.shape[1] < 2 or len(rows) <= max(whole, default=0):
        problem = f"the table {tensor} has the shape {rows.shape}, for {len(texts):,} tokens"
        raise InputError(name, f"{problem}. Use the tokenizer that belongs to these weights.")
    texts = (texts + [""] * len(rows))[: len(rows)]  # a table may be padded
    table = TokenTable(name, fetch, folder, tensor, rows, texts, whole)
    tell(f"{name}: {len(whole):,} of the {len(rows):,} tokens in {tensor} are whole words.")
    if not table.is_static:
        warn(f"{name}: a token table is only a model's first layer, and says little of its output.")
    return table


def _tokens(tokenizer: Tokenizer) -> tuple[list[str], list[int]]:
    """A token is a whole word if its text, after another word, is tokenised as just that token."""
    numbers = range(max(tokenizer.get_vocab().values()) + 1)
    if isinstance(tokenizer.model, WordLevel):
        texts = [tokenizer.id_to_token(number) or "" for number in numbers]
        special = {"", UNKNOWN, "[PAD]", tokenizer.model.unk_token}
        return [t.replace(" ", "_") for t in texts], [n for n in numbers if texts[n] not in special]
    tokenizer.no_padding()
    tokenizer.no_truncation()
    texts = [text.strip() for text in tokenizer.decode_batch([[number] for number in numbers])]
    first, *others = tokenizer.encode_batch(
        ["a", *(f"a {t}" for t in texts)], add_special_tokens=False
    )
    goes_on = getattr(tokenizer.model, "continuing_subword_prefix", None) or " "
    is_word = (any(map(str.isalnum, text)) and not text.startswith(goes_on) for text in texts)
    found = zip(numbers, others, is_word, strict=True)
    return texts, [
        number for number, code, word in found if word and code.ids == [*first.ids, number]
    ]


def _table(name: str, fetch: Fetch) -> tuple[str, Matrix]:
    path = fetch(WEIGHTS)
    if not path and (index := fetch(f"{WEIGHTS}.index.json")):
        shards = msgspec.json.decode(index.read_bytes(), type=_Index).weight_map
        path = fetch(Path(shards[_table_name(name, list(shards))]).name)
    if not path:
        problem = f"there is no {WEIGHTS}, and other weights can run code when they are opened"
        raise InputError(name, f"{problem}. Save the model as safetensors.")
    with safetensors.safe_open(path, "np") as file:
        tensor = _table_name(name, names := list(file.keys()))
        if file.get_slice(tensor).get_dtype() == "BF16":  # numpy has no such type
            with safetensors.safe_open(path, "pt") as same:
                rows = same.get_tensor(tensor).float().numpy()
        else:
            rows = file.get_tensor(tensor).astype(np.float32, copy=False)
        if "mapping" in names:
            rows = rows[file.get_tensor("mapping")]
        if "weights" in names:
            rows = rows * file.get_tensor("weights").astype(np.float32)[:, None]
    return tensor, rows


def _table_name(source: str, names: list[str]) -> str:
    found = [name for name in names if name in STATIC_TABLES or name.endswith(_TABLES)]
    if not found:
        problem = f"none of its tensors, such as {', '.join(names[:3])}, is a known token table"
        raise InputError(source, f"{problem}. Export its words in word2vec's format.")
    return min(found, key=len)


def _from_a_folder(folder: Path) -> Fetch:
    return lambda file: folder / file if (folder / file).is_file() else None


def _from_the_hub(name: str) -> Fetch:
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise InputError(name, "this needs the hub extra: pip install 'softdebias[hub]'") from None

    def fetch(file: str) -> Path | None:
        try:
            return Path(hf_hub_download(name.removeprefix(HUB), file))
        except Exception as error:  # of the hub's client, or of its network library
            is_offline = isinstance(error, errors.LocalEntryNotFoundError)
            if isinstance(error, errors.EntryNotFoundError) and not (
                is_offline and file == TOKENIZER
            ):
                return None
            problem = f"cannot download {file} ({str(error).strip().partition(chr(10))[0][:120]})"
            raise InputError(name, f"{problem}. Check the name and the connection.") from None

    return fetch
