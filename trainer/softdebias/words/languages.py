"""What some languages need of the tokenizer, which `--language` switches on."""

from dataclasses import dataclass

import regex

ELISIONS = {
    "fr": (*"cdjlmnst", "qu", "jusqu", "lorsqu", "puisqu", "quoiqu"),
    "it": (*"cdlmstv", "un", "all", "coll", "dall", "dell", "nell", "sull", "quell", "quest"),
    "ca": (*"dlmnst",),
}
_INCLUSIVE = r"(?<=\p{Ll})(?:(?:[:*_]|/-?)i|I)(?=n(?:nen)?(?![\p{L}\p{N}]))"


@dataclass(frozen=True)
class Language:
    # Patterns and their replacements, for before the text is lower-cased. A model folder's
    # tokenizer runs them too, so they must also suit Oniguruma, and use no groups.
    rules: dict[str, str]
    sign: str  # what shows in a text that needs it
    harm: str

    def prepare(self, text: str) -> str:
        for pattern, replacement in self.rules.items():
            text = regex.sub(pattern, replacement, text)
        return text


def _elision(code: str) -> Language:
    prefix = rf"(?i)(?<![\p{{L}}\p{{M}}])(?:{'|'.join(ELISIONS[code])})"
    mark = "['\u2019](?=[aeiouhyàâéèêîôûœ])"
    return Language(
        {rf"{prefix}\K{mark}": " "}, prefix + mark, "count as one word with what follows"
    )


LANGUAGES = {
    **{code: _elision(code) for code in ELISIONS},
    "de": Language({_INCLUSIVE: "_i"}, _INCLUSIVE + "n(?:nen)?", "count as one gender's word"),
    "tr": Language(
        {"I": "\u0131", "\u0130": "i"},
        r"\b\u0130\p{Ll}+|\b\p{Ll}+\u0131\p{Ll}+",
        "go with capitals that are lower-cased wrongly",
    ),
}
