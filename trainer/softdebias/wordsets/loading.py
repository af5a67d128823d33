"""Reading, checking and writing word-set files."""

import re
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from softdebias.files.reading import read_text
from softdebias.files.settings import SettingsFile
from softdebias.notices import warn
from softdebias.words.vocabulary import fold
from softdebias.wordsets.lists import as_groups, as_words, list_rows, refuse_labelled_words
from softdebias.wordsets.wordset import GROUP_KEYS, WordSet

FORMAT_VERSION = 2
BUILT_IN = Path(__file__).with_name("english-gender.toml")

_FIELDS = {field.name: field.type for field in msgspec.structs.fields(WordSet)}
_WORD_KEYS = ("exempt", "neutral", "debias_only", "phrase_starters")
_EXAMPLES = {
    **dict.fromkeys(_WORD_KEYS, '["nurse", "pilot"], or the name of a file'),
    **dict.fromkeys(GROUP_KEYS, '[["he", "she"], ["man", "woman"]], or the name of a file'),
    "name": '"gender"',
    "names": '[["John", "Omar"], ["Mary", "Olga"]], one list for each class',
    "markers": '[["he", "his"], ["she", "her"]], one list for each class',
    "swap": "[[swap]] tables, each with `word` and `to`",
    "weat": "[[weat]] tables, each with a name and the lists x, y, a and b",
}
_SETTINGS = re.compile(r'\A\s*\{|^\s*["\w]+\s*=\s*["\'\[\d\u201c]|^\s*\[\[\w+\]\]', re.MULTILINE)


def load_wordset(path: str | Path | None = None) -> WordSet:
    path = Path(path or BUILT_IN)
    text = read_text(path)
    is_settings = _SETTINGS.search(text) or path.suffix.lower() == ".toml"
    file = SettingsFile(path, text if is_settings else "", [*_FIELDS, "extends"], FORMAT_VERSION)
    given = file.values if is_settings else _from_bare_list(text, path)
    values: dict[str, Any] = {"definitional": ()}
    inherited = None
    if (parent := given.pop("extends", None)) is not None:
        if parent != BUILT_IN.stem:
            raise file.error("extends", f'`extends` can only be "{BUILT_IN.stem}".')
        values = msgspec.structs.asdict(inherited := load_wordset())
        if "definitional" in given:  # other pairs may define another attribute
            values["markers"] = ()
    values["name"] = path.stem
    for key, value in given.items():
        try:
            values[key] = msgspec.convert(_expand(key, value, path.parent), _FIELDS[key])
        except msgspec.ValidationError as error:
            raise file.error(key, f"`{key}`: {error}. Write it as {_EXAMPLES[key]}.") from None
    wordset = WordSet(**values)
    if "neutral" not in given:  # an inherited list gives way to what the file says
        wordset = msgspec.structs.replace(wordset, neutral=_not_exempt(wordset, wordset.neutral))
    _check_groups(wordset, file)
    if inherited and not {"equalize", "control"} <= given.keys():
        _check_inherited_order(wordset, inherited, file)
    _check_roles(wordset, file)
    return wordset


def widened_toml(wordset: WordSet, suggested: dict[str, float]) -> str:
    """The whole word set, with suggested exempt words at the top for the user to review."""

    def quoted(word: str) -> str:
        return tomli_w.dumps({"word": word}).removeprefix("word = ").rstrip("\n")

    rest = msgspec.to_builtins(msgspec.structs.replace(wordset, exempt=()))
    lines = [
        f"format_version = {FORMAT_VERSION}",
        "exempt = [",
        "    # Suggested by a classifier, the surest first. Delete those that should be debiased.",
        *(f"    {quoted(word)},  # {margin:.2f}" for word, margin in suggested.items()),
        "    # Already exempt.",
        *(f"    {quoted(word)}," for word in wordset.exempt),
        "]",
        tomli_w.dumps(rest),
    ]
    return "\n".join(lines)


def _from_bare_list(text: str, path: Path) -> dict[str, Any]:
    rows = list_rows(text, path)
    sizes = [len(cells if len(cells) > 1 else " ".join(cells).split()) for _, cells in rows]
    if len(rows) > 1 and (len(rows[0][1]) > 1 or set(sizes) == {2}):
        refuse_labelled_words(text, groups := as_groups(rows, path), path)
        warn(
            f"{path}: read as definitional pairs, such as {'/'.join(groups[0])}, and scored on the "
            "built-in professions. No other word is exempt. For the built-in lists too, write a "
            "word set with `extends`."
        )
        empty: dict[str, Any] = {key: [] for key in _FIELDS if key not in ("name", "neutral")}
        return empty | {"extends": BUILT_IN.stem, "definitional": groups}
    warn(f"{path}: read as the neutral words to score, with the built-in gender lists.")
    listed = tuple(as_words(rows, path))
    neutral = _not_exempt(load_wordset(), listed)
    if specific := sorted(set(listed) - set(neutral)):
        warn(f"{path}: left out as gender-specific: {', '.join(specific)}.")
    return {"extends": BUILT_IN.stem, "neutral": neutral}


def _expand(key: str, value: Any, folder: Path) -> Any:
    """Where a list belongs, a string names a file that holds it."""
    if isinstance(value, str) and key in (*GROUP_KEYS, *_WORD_KEYS, *"xyab"):
        path = folder / value
        rows = list_rows(read_text(path), path)
        return as_groups(rows, path) if key in GROUP_KEYS else as_words(rows, path)
    if key == "weat" and isinstance(value, list) and all(isinstance(t, dict) for t in value):
        return [{k: _expand(k, v, folder) for k, v in test.items()} for test in value]
    return value


def _not_exempt(wordset: WordSet, words: tuple[str, ...]) -> tuple[str, ...]:
    exempt = {fold(word) for word in wordset.all_exempt}
    return tuple(word for word in words if fold(word) not in exempt)


def _check_groups(wordset: WordSet, file: SettingsFile) -> None:
    if not wordset.definitional:
        mend = f"Add `definitional = {_EXAMPLES['definitional']}`."
        raise file.error("definitional", f"there are no definitional pairs. {mend}")
    size = len(wordset.definitional[0])
    first_use: dict[str, tuple[str, ...]] = {}
    for key in GROUP_KEYS:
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
    for key in ("names", "markers"):
        if len(getattr(wordset, key)) not in (0, size):
            raise file.error(key, f"`{key}` must have {size} lists, one for each class.")
    classes = {fold(word): n for n, words in enumerate(wordset.group_members) for word in words}
    for number, markers in enumerate(wordset.markers):
        for word in markers:
            if classes.setdefault(fold(word), number) != number:
                problem = f"the marker {word!r} also stands for another class"
                raise file.error("markers", f"{problem}. List the classes in the pairs' order.")


def _check_inherited_order(wordset: WordSet, inherited: WordSet, file: SettingsFile) -> None:
    for pair in wordset.definitional:
        if tuple(map(fold, reversed(pair))) in inherited.definitional:
            raise file.error(
                "definitional",
                f"{list(pair)} is the other way round in the lists that this file extends. Put the "
                "male word first in each pair.",
            )


def _check_roles(wordset: WordSet, file: SettingsFile) -> None:
    for key in ("neutral", "debias_only"):
        words = getattr(wordset, key)
        if both := sorted(set(words) - set(_not_exempt(wordset, words))):
            raise file.error(
                key,
                f"{', '.join(both[:20])}: in `{key}`, but also exempt or in a pair. "
                "Keep each word in one of the lists.",
            )
    names = [test.name for test in wordset.weat]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise file.error("weat", f"two WEAT tests are named {repeated[0]!r}. Rename one.")
