"""The saved settings that change what sentence-transformers' `encode` gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from softdebias.errors import InputError
from softdebias.io.reading import read_text
from softdebias.io.settings import parse_json

_ALWAYS_NAMED = {"query": "", "document": ""}  # the library knows these prompts without a file


@dataclass(frozen=True)
class SentenceSettings:
    """What `encode` puts before each text, and how many columns of its vector it keeps."""

    prompt: str = ""
    truncate_dim: int | None = None


def read_sentence_settings(path: Path) -> SentenceSettings:
    """Read and check a sentence-transformers config, which need not exist."""
    values = parse_json(read_text(path), path) if path.is_file() else {}
    if not isinstance(values, dict):
        raise InputError(path, "this is not a JSON object. Save the model again.")
    dim = values.get("truncate_dim")
    if dim is not None and (type(dim) is not int or dim < 2):
        mend = "Make it a whole number of at least 2, or remove it."
        raise InputError(path, f"`truncate_dim` is {dim!r}. {mend}")
    return SentenceSettings(_default_prompt(values, path), dim)


def _default_prompt(values: dict[str, Any], path: Path) -> str:
    """Return the prompt that `encode` uses when it is given none."""
    name = values.get("default_prompt_name")
    if name is None:
        return ""
    prompts = values.get("prompts", {})
    if isinstance(prompts, dict) and isinstance(name, str):
        prompts = _ALWAYS_NAMED | prompts
        if name in prompts and isinstance(prompts[name], str | None):
            return prompts[name] or ""
    problem = f"`default_prompt_name` is {name!r}, but `prompts` has no text of that name"
    raise InputError(path, f"{problem}. Add one, or set the name to null.")
