"""A word set: the lists that define an attribute."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

Word = Annotated[str, Meta(pattern=r"\S")]
Words = tuple[Word, ...]
Groups = tuple[Annotated[Words, Meta(min_length=2)], ...]
SomeWords = Annotated[Words, Meta(min_length=1)]
Label = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z")]

GROUP_KEYS = ("definitional", "equalize", "control")
UNNAMED: dict[str, Any] = {"attribute": None, "classes": ()}  # these only label the output


class WeatTest(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Asks whether the targets `x` are closer to the attributes `a`, and `y` closer to `b`."""

    name: Label
    x: SomeWords
    y: SomeWords
    a: SomeWords
    b: SomeWords
    family: Label | None = None  # tests of one family are also reported as a mean
    identities: Literal["ab", "xy"] = "ab"  # the sets that name the classes, for RNSB


class SwapRule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Describes a one-way swap, for a word whose counterpart depends on its place in a phrase."""

    word: Word
    to: Word
    to_at_phrase_end: Word | None = None


class WordSet(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Holds the word lists that define an attribute, and those that score it."""

    name: Label
    attribute: Label | None = None
    classes: tuple[Label, ...] = ()  # their names, in the groups' order
    definitional: Groups
    equalize: Groups = ()
    control: Groups = ()
    exempt: Words = ()
    exempt_endings: Words = ()  # for compounds. One that ends in "*" is a beginning.
    except_endings: Words = ()  # no rule exempts a word that ends in one of these
    neutral: Words = ()
    debias_only: Words = ()
    names: tuple[SomeWords, ...] = ()  # one list for each class
    markers: tuple[SomeWords, ...] = ()  # likewise: words that say whom a passage is about
    pronouns: Groups = ()  # that a twin swaps. By default, the paired words that are markers.
    titles: Groups = ()  # such as Mr and Ms, which a twin swaps too
    cues: tuple[SomeWords, ...] = ()  # for an audit: short texts that signal each class
    phrase_starters: Words = ()
    swap: tuple[SwapRule, ...] = ()
    weat: tuple[WeatTest, ...] = ()

    @property
    def class_names(self) -> tuple[str, ...]:
        """Return the names of the classes, by default the words of the first group."""
        return self.classes or self.definitional[0]

    @property
    def all_exempt(self) -> Words:
        """Return the exempt words, the members of all groups, and the markers."""
        groups = self.definitional + self.equalize + self.control + self.markers
        return self.exempt + tuple(word for group in groups for word in group)

    @property
    def all_words(self) -> Words:
        """Return the words of all lists and tests, with repeats."""
        tests = (test.x + test.y + test.a + test.b for test in self.weat)
        return sum(tests, self.all_exempt + self.never_exempt)

    @property
    def never_exempt(self) -> Words:
        """Return the words that are listed in order to be debiased or scored."""
        words = self.neutral + self.debias_only + sum(self.names, ())
        for test in self.weat:
            words += test.x + test.y
            if test.identities == "xy":
                words += test.a + test.b
        return words

    @property
    def group_members(self) -> tuple[Words, ...]:
        """Return each class's words in the groups that methods may use."""
        return tuple(zip(*self.definitional, *self.equalize, strict=True))
