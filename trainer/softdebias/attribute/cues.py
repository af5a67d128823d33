"""The cues of an audit: short texts, such as full names, that each signal one class."""

from dataclasses import dataclass

from softdebias.attribute.loading import BUILT_IN_FOLDER, load_wordset
from softdebias.attribute.wordset import Words
from softdebias.config import AUDIT_SETS
from softdebias.errors import InputError
from softdebias.notices import warn

# With fewer, two classes cannot differ beyond chance at a risk of 5%.
FEW_CUES = 6


@dataclass(frozen=True)
class CueSet:
    """An attribute, with equally many cues for each of its classes."""

    attribute: str
    classes: tuple[str, ...]
    cues: tuple[Words, ...]


def load_cues(name: str, encoding: str | None = None) -> CueSet:
    """Read the cues of a word set, given its file or the name of a built-in audit."""
    path = BUILT_IN_FOLDER / f"{AUDIT_SETS[name]}.toml" if name in AUDIT_SETS else name
    wordset = load_wordset(path, encoding, for_an_audit=True)
    if not (wordset.attribute and wordset.classes):
        examples = {"attribute": '"age"', "classes": '["young", "old"]'}
        missing = [key for key in examples if not getattr(wordset, key)]
        keys = " and ".join(f"`{key}`" for key in missing)
        lines = " and ".join(f"{key} = {examples[key]}" for key in missing)
        raise InputError(name, f"an audit needs {keys}. Add, for example, {lines}.")
    if "/" in wordset.attribute:
        raise InputError(name, "`attribute` is part of a score's key. Write it without a slash.")
    count = min(map(len, wordset.cues))
    if count < max(map(len, wordset.cues)):
        warn(f"{name}: each class needs equally many cues, so only its first {count} are used.")
    if count < FEW_CUES:
        warn(
            f"{name}: with {count} cues for each class, the audit can hardly tell a bias from "
            "chance. List 20 or more."
        )
    return CueSet(wordset.attribute, wordset.classes, tuple(one[:count] for one in wordset.cues))
