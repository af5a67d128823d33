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
    """Holds a language's tokenizer rules, and the sign that a text needs them."""

    # Patterns and their replacements, for before the text is lower-cased. A model folder's
    # tokenizer runs them too, so they must also suit Oniguruma, and use no groups.
    rules: dict[str, str]
    sign: str  # a pattern that shows that a text needs the rules
    share: float  # the sign counts once it matches this share of the text's characters
    harm: str  # what goes wrong without the rules, for a message

    def prepare(self, text: str) -> str:
        """Apply the rules to a text that is not yet lower-cased."""
        for pattern, replacement in self.rules.items():
            text = regex.sub(pattern, replacement, text)
        return text


def _elision(code: str) -> Language:
    """Build the rule that splits l'homme into l and homme."""
    prefix = rf"(?i)(?<![\p{{L}}\p{{M}}])(?:{'|'.join(ELISIONS[code])})"
    mark = "['\u2019](?=[aeiouhyàâéèêîôûœ])"
    no_name = r"(?!(?-i:\p{Lu}\p{Ll}))"  # other languages have their d'Artagnans too
    return Language(
        {rf"{prefix}\K{mark}": " "},
        prefix + mark + no_name,
        0.003,
        "elisions that count as one word with what follows",
    )


LANGUAGES = {
    **{code: _elision(code) for code in ELISIONS},
    # The singular is no sign, since LinkedIn and check_in look the same.
    "de": Language(
        {_INCLUSIVE: "_i"},
        _INCLUSIVE + "nnen",
        0.0001,
        "inclusive forms that count as one gender's word",
    ),
    "tr": Language(
        {"I": "\u0131", "\u0130": "i"},
        r"\b\u0130\p{Ll}+|\b\p{Ll}+\u0131\p{Ll}+",
        0.02,
        "Turkish letters, whose capitals are lower-cased wrongly",
    ),
}
