"""Changing the words of a text that refer to its person: pronouns, titles and first names.

The rewriting depends on the word set alone, so every model is tested on the same texts.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from softdebias.attribute.wordset import Groups, WordSet
from softdebias.words.tokenizer import any_of

# These English rules tell the text's person from other people, places, institutions and products.
_BEFORE_THE_PERSON = re.compile(
    r"(?i)(?:\A\W*|[.!?:\n]\W*|\b(?:dr|prof|mr|mrs|ms|miss|i am|i.m|name is|this is|meet) )\Z"
)
_BEFORE_A_PLACE = re.compile(r"(?i)\b(?:st|ft|mt)\. \Z")
_AFTER_A_PLACE = re.compile(
    r"(?:['\u2019]s)?(?:[ -](?:&|[A-Z][\w.'\u2019]*)){0,3} (?:University|College|School|Academy"
    "|Institute|Hospital|Clinic|Cent(?:er|re)|Library|Museum|Theat(?:er|re)|Gallery|Church"
    "|Foundation|Fund|Trust|Society|Company|Group|Inc|Award|Prize|Medal|Fellow(?:ship)?"
    r"|Scholar(?:ship)?|Memorial|County|City|Island|Street|Avenue|Road)\b"
)
_A_VERB = re.compile(r" (?!and |or )[a-z]")  # as in "At Duke, Mary teaches"
_AFTER_A_TITLE = re.compile(r"\.? [A-Z_]")
_NO_TITLE = re.compile(
    r"(?i)miss\.|ms\.? (?:word|excel|office|powerpoint|access|outlook|teams|project|sql|windows"
    r"|visio|dynamics|azure|sharepoint|exchange|in)\b"
)
_NEXT_WORD = re.compile(r"\s+(\w+)")
_LOOK_BACK = 20  # characters


class _Mention(NamedTuple):
    """One word of a text that refers to a person."""

    found: re.Match[str]
    word: str  # in lower case
    side: int  # the number of its class
    is_name: bool


class Rewriter:
    """Finds whom a text is about, and rewrites it as if that person were someone else."""

    def __init__(self, wordset: WordSet) -> None:
        markers = _sides(wordset.markers)
        groups = wordset.definitional + wordset.equalize
        pronouns = wordset.pronouns or tuple(
            group for group in groups if all(word.lower() in markers for word in group)
        )
        rules = [rule for rule in wordset.swap if rule.word.lower() in markers]
        names = [[name.lower() for name in listed] for listed in wordset.names]
        self._titles = _sides(zip(*wordset.titles, strict=True))
        self._names = _sides(names)
        self._sides = self._names | self._titles | _sides(zip(*pronouns, strict=True))
        self._sides |= {rule.word.lower(): markers[rule.word.lower()] for rule in rules}
        self._namesakes = _in_turn(zip(names, names, strict=True), 1)
        self._twins = _in_turn(zip(names, names[1:] + names[:1], strict=True), 0)
        self._twins |= _counterparts(wordset.titles + pronouns)
        self._twins |= {rule.word.lower(): rule.to for rule in rules}
        self._at_phrase_end = {r.word.lower(): r.to_at_phrase_end for r in rules}
        self._phrase_starters = {word.lower() for word in wordset.phrase_starters}
        self._listed = _whole_words(self._sides)
        dropped = _sides(wordset.markers or wordset.group_members) | self._sides
        self._dropped = _whole_words(dropped.keys() - self._titles.keys())

    def rewritten(self, text: str) -> tuple[int | None, str, str]:
        """Return the class of the text's person, the text's twin, and its namesake.

        The twin has the next class's pronouns, titles and first names, and the namesake has other
        first names of the same class. Words of another class refer to someone else, and stay.
        """
        mentions = list(self._mentions(text))
        if not mentions:
            return None, text, text
        surest = [one for one in mentions if not one.is_name] or mentions
        ((side, _),) = Counter(one.side for one in surest).most_common(1)
        own = [one for one in mentions if one.side == side]
        twin = _replaced(text, ((one, self._counterpart(one)) for one in own))
        names = ((one, self._namesakes[one.word]) for one in own if one.is_name)
        return side, twin, _replaced(text, names)

    def without_markers(self, text: str) -> str:
        """Return the text without markers, titles and first names of any class."""
        titles = ((one, "") for one in self._mentions(text) if one.word in self._titles)
        return self._dropped.sub("", _replaced(text, titles))

    def _mentions(self, text: str) -> Iterator[_Mention]:
        is_cased = not (text.islower() or text.isupper())
        introduced = set()
        for found in self._listed.finditer(text):
            if (side := self._sides.get(word := found[0].lower())) is None:
                continue
            is_name = word in self._names
            if word in self._titles:
                is_person = _is_a_title(found, is_cased)
            elif is_name:
                is_person = not (is_cased and found[0].islower()) and (
                    word in introduced or _introduces_the_person(found)
                )
                is_person = is_person and not _names_a_place(found)
            else:
                is_person = not (is_cased and found[0].isupper())  # an acronym, such as HIS
            if is_person:
                introduced.add(word)
                yield _Mention(found, word, side, is_name)

    def _counterpart(self, mention: _Mention) -> str:
        """Return the word that replaces a mention: "her" is "his" before a noun, else "him"."""
        if at_the_end := self._at_phrase_end.get(mention.word):
            after = _NEXT_WORD.match(mention.found.string, mention.found.end())
            if not after or after[1].lower() in self._phrase_starters:
                return at_the_end
        return self._twins[mention.word]


def _is_a_title(found: re.Match[str], is_cased: bool) -> bool:
    """Tell "Ms. Li" from "MS in Physics", "Ms Excel" and "to miss"."""
    text = found.string
    if _NO_TITLE.match(text, found.start()):
        return False
    if not is_cased:
        return text.startswith(".", found.end())
    return found[0].istitle() and bool(_AFTER_A_TITLE.match(text, found.end()))


def _introduces_the_person(name: re.Match[str]) -> bool:
    """Tell whether a first name opens a sentence, or follows a title or words such as "I am".

    Elsewhere it is more often someone else's, as in "married to Carmen" or "Hurricane Maria".
    """
    before = _before(name)
    follows_a_clause = before.endswith(", ") and _A_VERB.match(name.string, name.end())
    return bool(follows_a_clause or _BEFORE_THE_PERSON.search(before))


def _names_a_place(name: re.Match[str]) -> bool:
    return bool(
        _BEFORE_A_PLACE.search(_before(name)) or _AFTER_A_PLACE.match(name.string, name.end())
    )


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - _LOOK_BACK) : found.start()]


def _replaced(text: str, changes: Iterable[tuple[_Mention, str]]) -> str:
    """Replace each mention by its new word, with the old one's capitals."""
    parts: list[str] = []
    done = 0
    for mention, new in changes:
        old = mention.found[0]
        recased = str.capitalize if old[0].isupper() else str.lower
        parts += text[done : mention.found.start()], new.upper() if old.isupper() else recased(new)
        done = mention.found.end()
    return "".join([*parts, text[done:]])


def _sides(lists: Iterable[Iterable[str]]) -> dict[str, int]:
    return {word.lower(): side for side, words in enumerate(lists) for word in words}


def _counterparts(groups: Groups) -> dict[str, str]:
    """Map each word to the next member of the first group that has it."""
    return {
        word.lower(): after
        for group in reversed(groups)
        for word, after in zip(group, group[1:] + group[:1], strict=True)
    }


def _in_turn(lists: Iterable[tuple[list[str], list[str]]], offset: int) -> dict[str, str]:
    """Map the nth name of each first list to the name `offset` places after the second's nth."""
    return {
        name: others[(place + offset) % len(others)]
        for names, others in lists
        for place, name in enumerate(names)
    }


def _whole_words(words: Iterable[str]) -> re.Pattern[str]:
    listed = any_of(sorted(words)) or "(?!)"
    return re.compile(rf"\b{listed}\b", re.IGNORECASE)
