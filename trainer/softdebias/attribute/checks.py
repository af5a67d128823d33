"""What makes a word set contradict itself."""

from collections import Counter
from collections.abc import Collection

from msgspec.structs import replace

from softdebias.attribute.wordset import GROUP_KEYS, Words, WordSet
from softdebias.config import AUDIT_SETS
from softdebias.io.settings import SettingsFile
from softdebias.notices import tell, warn
from softdebias.words.vocabulary import fold

MAX_CUES = 5_000


def not_exempt(wordset: WordSet, words: Words) -> Words:
    """Return those of `words` that the word set does not list as exempt."""
    exempt = {fold(word) for word in wordset.all_exempt}
    return tuple(word for word in words if fold(word) not in exempt)


def oriented(wordset: WordSet) -> WordSet:
    """Reverse the `equalize` pairs if those that are also definitional run the other way."""
    pairs = {tuple(map(fold, pair)) for pair in wordset.definitional}
    folded = [tuple(map(fold, pair)) for pair in wordset.equalize]
    if any(pair in pairs for pair in folded) or not any(pair[::-1] in pairs for pair in folded):
        return wordset
    tell("The `equalize` pairs run the other way from the definitional ones, and are turned.")
    return replace(wordset, equalize=tuple(pair[::-1] for pair in wordset.equalize))


def check_groups(wordset: WordSet, file: SettingsFile) -> None:
    """Refuse groups, class names and markers that disagree on the classes or their order."""
    if not wordset.definitional:
        mend = 'Add `definitional = [["he", "she"], ["man", "woman"]]`, or name a file there.'
        mend += " A set with only `cues` is for --audit." * bool(wordset.cues)
        raise file.error("definitional", f"there are no definitional pairs. {mend}")
    size = len(wordset.definitional[0])
    first_use: dict[str, tuple[str, ...]] = {}
    for key in (*GROUP_KEYS, "pronouns", "titles"):
        for group in getattr(wordset, key):
            if len(group) != size or len(set(map(fold, group))) != size:
                raise file.error(
                    key, f"{list(group)} in `{key}` must have {size} different words, one a class."
                )
            for place, word in enumerate(group):
                other = first_use.setdefault(word, group)
                if other[place] != word:
                    raise file.error(
                        key,
                        f"{word!r} has another place in {list(group)} than in {list(other)}. "
                        "One of the two is the wrong way round: give all the same order.",
                    )
    if wordset.classes and not len(wordset.classes) == len(set(wordset.classes)) == size:
        raise file.error("classes", f"`classes` must have {size} different names, one a class.")
    for key in ("names", "markers"):
        if len(getattr(wordset, key)) not in (0, size):
            raise file.error(key, f"`{key}` must have {size} lists, one for each class.")
    classes = {fold(word): n for n, words in enumerate(wordset.group_members) for word in words}
    for number, markers in enumerate(wordset.markers):
        for word in markers:
            if classes.setdefault(fold(word), number) != number:
                problem = f"the marker {word!r} also stands for another class"
                raise file.error("markers", f"{problem}. List the classes in the pairs' order.")


def check_cues(wordset: WordSet, file: SettingsFile, are_needed: bool) -> None:
    """Refuse cues that do not fit the classes, or that stand for more than one."""
    if not wordset.cues:
        if are_needed:
            mend = "Add `cues`, with a list of texts such as full names for each class."
            mend += f" The built-in audits are {', '.join(AUDIT_SETS)}."
            raise file.error("cues", f"there is nothing to audit by. {mend}")
        return
    size = len(wordset.classes or next(iter(wordset.definitional), wordset.cues))
    if not 2 <= len(wordset.cues) == size == len(set(wordset.classes) or wordset.cues):
        problem = "`cues` must have one list for each of two or more different `classes`"
        raise file.error("cues", f"{problem}, and has {len(wordset.cues)} lists. Make them agree.")
    cues = Counter(" ".join(cue.split()) for listed in wordset.cues for cue in listed)
    if len(cues) > MAX_CUES:
        raise file.error("cues", f"there are over {MAX_CUES:,} cues. Take a sample of them.")
    for cue, count in cues.items():
        if count > 1:
            raise file.error("cues", f"the cue {cue!r} is listed {count} times. Keep it once.")
        if not any(map(str.isalnum, cue)):
            raise file.error("cues", f"the cue {cue!r} has no letter or digit. Remove it.")


def has_same_labels(wordset: WordSet, other: WordSet) -> bool:
    """Return whether two word sets name the same attribute, and the same classes in order."""
    return (wordset.attribute, wordset.classes) == (other.attribute, other.classes)


def check_inherited_cues(
    wordset: WordSet, inherited: WordSet, given: Collection[str], file: SettingsFile
) -> None:
    """Refuse an audit that would report one attribute's cues under the names of another."""
    if "definitional" in given or not wordset.cues or has_same_labels(wordset, inherited):
        return
    known = f"{inherited.name} is about {inherited.attribute} ({', '.join(inherited.classes)})"
    if "cues" not in given:
        mend = "Remove `attribute` and `classes`, or add your own `cues`."
        raise file.error("extends", f"{known}, and so are its cues. {mend}")
    is_other = "attribute" not in given and set(wordset.classes) != set(inherited.classes)
    if is_other or len(wordset.classes) != len(inherited.classes):
        mend = "For other classes, remove `extends` and name the `attribute`."
        raise file.error("extends", f"{known}. {mend}")


def check_inherited_order(wordset: WordSet, inherited: WordSet, file: SettingsFile) -> None:
    """Refuse a definitional pair that the extended word set has the other way round."""
    for pair in wordset.definitional:
        if tuple(map(fold, reversed(pair))) in inherited.definitional:
            raise file.error(
                "definitional",
                f"{list(pair)} is the other way round in the lists that this file extends. Put the "
                f"{inherited.class_names[0]} word first in each pair.",
            )


def check_roles(wordset: WordSet, file: SettingsFile) -> None:
    """Refuse a word that is both debiased and exempt, and check the WEAT tests for repeats."""
    for key in ("neutral", "debias_only"):
        words = getattr(wordset, key)
        if both := sorted(set(words) - set(not_exempt(wordset, words))):
            raise file.error(
                key,
                f"{', '.join(both[:20])}: in `{key}`, but also exempt or in a pair. "
                "Keep each word in one of the lists.",
            )
    names = [test.name for test in wordset.weat]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise file.error("weat", f"two WEAT tests are named {repeated[0]!r}. Rename one.")
    for test in wordset.weat:
        for keys in ("xy", "ab"):
            first, second = ({*map(fold, getattr(test, key))} for key in keys)
            if shared := sorted(first & second):
                warn(
                    f"{file.path}: the WEAT test {test.name!r} has {', '.join(shared[:5])} in both "
                    f"{keys[0]} and {keys[1]}, which pulls its score towards 0. Keep each in one."
                )
