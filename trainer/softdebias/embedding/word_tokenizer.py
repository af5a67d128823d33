"""The tokenizer of a model that is made of plain word vectors."""

from collections.abc import Sequence

import tokenizers
from tokenizers import AddedToken, Regex, normalizers

from softdebias.words.keys import MAX_KEYS
from softdebias.words.tokenizer import INNER_UNDERSCORE, STRAIGHTENED, Tokenizer

UNKNOWN = "[UNK]"


def same_rules(rules: Tokenizer, words: Sequence[str]) -> tokenizers.Tokenizer:
    """Rebuild our tokenizer in the tokenizers library, with each word's row as its token id."""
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
