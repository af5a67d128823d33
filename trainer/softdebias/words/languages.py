"""What some languages need of the tokenizer, which `--language` switches on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import regex

ELISIONS = {
    "fr": (*"cdjlmnst", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu"),
    "it": (*"cdlmstv", "un", "all", "coll", "dall", "dell", "nell", "sull", "quell", "quest"),
    "ca": (*"dlmnst",),
}
_INCLUSIVE = regex.compile(r"(?<=\p{Ll})(?:(?:[:*_]|/-?)i|I)(n(?:nen)?)(?![\p{L}\p{N}])")


@dataclass(frozen=True)
class Language:
    prepare: Callable[[str], str]  # runs before the text is lower-cased
    sign: regex.Pattern[str]  # what shows in a text that needs it
    harm: str


def _elision(code: str) -> Language:
    prefix = (
        rf"(?i)(?<![\p{{L}}\p{{M}}])({'|'.join(ELISIONS[code])})['\u2019](?=[aeiouhyàâéèêîôûœ])"
    )
    pattern = regex.compile(prefix)
    return Language(partial(pattern.sub, r"\1 "), pattern, "count as one word with what follows")


def _turkish(text: str) -> str:
    return text.replace("I", "\u0131").replace("\u0130", "i")


LANGUAGES = {
    **{code: _elision(code) for code in ELISIONS},
    "de": Language(partial(_INCLUSIVE.sub, r"_i\1"), _INCLUSIVE, "count as one gender's word"),
    "tr": Language(
        _turkish,
        regex.compile(r"\b\u0130\p{Ll}+|\b\p{Ll}+\u0131\p{Ll}+"),
        "go with capitals that are lower-cased wrongly",
    ),
}
