"""Reading and writing word-set files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from softdebias.attribute.checks import (
    check_cues,
    check_groups,
    check_inherited_cues,
    check_inherited_order,
    check_roles,
    has_same_labels,
    not_exempt,
    oriented,
)
from softdebias.attribute.wordset import GROUP_KEYS, UNNAMED, Label, WordSet
from softdebias.config import AUDIT_SETS, WORD_SETS
from softdebias.errors import InputError, printable
from softdebias.io.settings import SettingsFile
from softdebias.io.tables import list_text
from softdebias.notices import tell, warn
from softdebias.words.lists import WordList
from softdebias.words.vocabulary import fold

FORMAT_VERSION = 4
BUILT_IN_FOLDER = Path(__file__).parent / "sets"

_FIELDS = {field.name: field.type for field in msgspec.structs.fields(WordSet)}
_EXEMPT_KEYS = ("exempt", "exempt_endings", "except_endings")
_WORD_KEYS = (*_EXEMPT_KEYS, "neutral", "debias_only", "phrase_starters")
_EXAMPLES = {
    **dict.fromkeys(_WORD_KEYS, '["nurse", "pilot"], or the name of a file'),
    **dict.fromkeys(GROUP_KEYS, '[["he", "she"], ["man", "woman"]], or the name of a file'),
    "name": '"my-lists"',
    "attribute": '"gender"',
    "classes": '["male", "female"], in the order of the pairs',
    "names": '[["John", "Omar"], ["Mary", "Olga"]], one list for each class',
    "markers": '[["he", "his"], ["she", "her"]], one list for each class',
    "pronouns": '[["he", "she"], ["himself", "herself"]]',
    "titles": '[["Mr", "Ms"], ["Mr", "Mrs"]]',
    "cues": '[["Greg Baker", "Todd Ryan"], ["Anne Baker", "Jill Ryan"]], one list for each class',
    "swap": "[[swap]] tables, each with `word` and `to`",
    "weat": "[[weat]] tables, each with a name and the lists x, y, a and b",
}
_ROLES = (
    "For words to score, pass it as --neutral, with --neutral-column if it has several. For pairs "
    "that define the attribute, pass it as --pairs."
)
_FOR_MORE = "To keep the attribute in other words, write a word set with `exempt`."
_JOB_HEADING = re.compile(r"(profession|occupation|job)s?", re.IGNORECASE)
_SETTINGS = re.compile(r'\A\s*\{|^\s*["\w]+\s*=\s*["\'\[{\d\u201c]|^\s*\[\[\w+\]\]', re.MULTILINE)


class _ListFile(msgspec.Struct, forbid_unknown_fields=True):
    file: Label
    columns: list[str | int] = []
    header: bool | None = None


class _Listed(list[str]):
    """Marks words that came from a file of their own, which the user may not want to edit."""


class ListOptions(msgspec.Struct, frozen=True):
    """Holds the fields of `Config` that name word lists. Its help explains each."""

    words: str | None
    neutral: str | None
    neutral_column: str | None
    pairs: str | None
    pairs_columns: str | None
    header: bool | None
    encoding: str | None


def wordset_with_lists(options: ListOptions) -> WordSet:
    """Read the word set, with the lists of --pairs and --neutral in place of its own."""

    def read(name: str, columns: str | None) -> WordList:
        chosen = [column.strip() for column in columns.split(",")] if columns else []
        return WordList(list_text(Path(name), options.encoding), Path(name), chosen, options.header)

    lists: dict[str, Any] = {}
    if options.header is not None and not (options.pairs or options.neutral):
        raise InputError("--header", "this is about the lists of --neutral and --pairs. Add one.")
    if options.pairs:
        groups = read(options.pairs, options.pairs_columns).groups(only_pairs=True)
        lists = (
            {"definitional": groups} if options.words else _with_pairs(groups, Path(options.pairs))
        )
    if options.neutral:
        lists["neutral"] = _Listed(read(options.neutral, options.neutral_column).words())
    if options.pairs and not options.words:
        scored = {fold(word) for word in lists.get("neutral", ())}
        lists["exempt"] = [word for word in lists["exempt"] if fold(word) not in scored]
        return _assemble(SettingsFile(Path(options.pairs), "", (), FORMAT_VERSION), lists, None)
    return load_wordset(options.words, options.encoding, lists)


def load_wordset(
    path: str | Path | None = None,
    encoding: str | None = None,
    lists: Mapping[str, Any] = {},
    for_an_audit: bool = False,
) -> WordSet:
    """Read and check a word set, given its file or a built-in set's name.

    `lists` replace the set's own lists of the same keys. A set `for_an_audit` needs cues, and no
    pairs.
    """
    if (name := path or WORD_SETS[0]) in WORD_SETS:
        name = BUILT_IN_FOLDER / f"{name}.toml"
    path = Path(name)
    if for_an_audit and not path.exists():
        raise InputError(path, f"no such file. The built-in audits are {', '.join(AUDIT_SETS)}.")
    if path.stem in WORD_SETS and not path.exists():
        raise InputError(path, f"no such file. For the built-in set, pass --words {path.stem}.")
    if path.name in AUDIT_SETS and not path.exists():
        raise InputError(path, f"this set is for --audit. --words takes {', '.join(WORD_SETS)}.")
    text = list_text(path, encoding)
    is_settings = _SETTINGS.search(text) or path.suffix.lower() == ".toml"
    if for_an_audit and not is_settings:
        raise InputError(path, "an audit needs a TOML or JSON file with the key `cues`. Write one.")
    file = SettingsFile(path, text if is_settings else "", [*_FIELDS, "extends"], FORMAT_VERSION)
    given = file.values if is_settings else _from_bare_list(WordList(text, path))
    return _assemble(file, given | dict(lists), encoding, for_an_audit)


def _assemble(
    file: SettingsFile, given: dict[str, Any], encoding: str | None, for_an_audit: bool = False
) -> WordSet:
    """Build and check a word set from the given keys, on top of the set that it extends."""
    values: dict[str, Any] = {"definitional": ()}
    inherited = None
    from_files = set()
    if (parent := given.pop("extends", None)) is not None:
        if parent not in WORD_SETS:
            raise file.error("extends", f"`extends` can only be one of {', '.join(WORD_SETS)}.")
        values = msgspec.structs.asdict(inherited := load_wordset(parent))
        if "definitional" in given:  # other pairs may define another attribute
            values |= {"markers": (), "pronouns": (), "titles": (), "cues": ()}
    values["name"] = printable(file.path.stem)
    if isinstance(given.get("cues"), dict):
        known = inherited.classes if inherited else ()
        given = given | _cues_in_order(file, given, known)
    for key, value in given.items():
        try:
            if isinstance(value := _expand(key, value, file.path.parent, encoding), _Listed):
                from_files.add(key)
            values[key] = msgspec.convert(value, _FIELDS[key])
        except (msgspec.ValidationError, UnicodeError) as error:
            raise file.error(key, f"`{key}`: {error}. Write it as {_EXAMPLES[key]}.") from None
    if inherited and set(inherited.definitional).isdisjoint(values["definitional"]):
        values |= {key: none for key, none in UNNAMED.items() if key not in given}
    if inherited and "exempt" not in given:
        # The built-in lists grow, and must not come to contradict a file that extends them.
        written = (given.keys() - from_files) & {"neutral", "debias_only"}
        own = {fold(word) for key in written for word in values[key]}
        values["exempt"] = tuple(word for word in inherited.exempt if fold(word) not in own)
    wordset = oriented(WordSet(**values))
    if inherited and for_an_audit:
        check_inherited_cues(wordset, inherited, given.keys(), file)
    if inherited and "cues" not in given and not has_same_labels(wordset, inherited):
        wordset = msgspec.structs.replace(wordset, cues=())
    check_cues(wordset, file, for_an_audit)
    if for_an_audit and not wordset.definitional:
        return wordset
    neutral = not_exempt(wordset, wordset.neutral)
    if "neutral" not in given or from_files & {"neutral", "exempt"}:
        if "neutral" in given and (specific := sorted(set(wordset.neutral) - set(neutral))):
            warn(f"Left out of the words to score, as exempt: {', '.join(specific[:40])}.")
        wordset = msgspec.structs.replace(wordset, neutral=neutral)
    check_groups(wordset, file)
    if inherited and not {"equalize", "control"} <= given.keys():
        check_inherited_order(wordset, inherited, file)
    check_roles(wordset, file)
    return wordset


def _cues_in_order(
    file: SettingsFile, given: dict[str, Any], inherited: tuple[str, ...]
) -> dict[str, Any]:
    """Turn a table of cues by class into `classes`, and a list of cues for each of them.

    The `inherited` classes keep their order, since it is that of the inherited pairs.
    """
    table = given["cues"]
    are_kept = inherited and ("definitional" not in given or set(table) == set(inherited))
    classes = given.get("classes", list(inherited if are_kept else table))
    if not (isinstance(classes, list) and all(isinstance(name, str) for name in classes)):
        raise file.error("classes", f"write `classes` as names, such as {_EXAMPLES['classes']}.")
    if sorted(table) != sorted(classes):
        problem = f"the keys of `cues` are {list(table)}, but the classes are {classes}"
        mend = "Spell them alike" + ("" if "classes" in given else ", or remove `extends`")
        raise file.error("cues", f"{problem}. {mend}.")
    for name, cues in table.items():
        if not (isinstance(cues, list) and cues):
            mend = 'Write them as ["Greg Baker", "Todd Ryan"].'
            raise file.error("cues", f"the cues of {name!r} must be a list of texts. {mend}")
    return {"classes": classes, "cues": [table[name] for name in classes]}


def widened_toml(wordset: WordSet, suggested: dict[str, float]) -> str:
    """Return the whole word set as TOML, with suggested exempt words at the top for review."""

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


def _from_bare_list(listed: WordList) -> dict[str, Any]:
    """Read a bare list as pairs or as words to score. Refuse it if its role is in doubt."""
    path = listed.path
    rows = [cells for _, cells in listed.rows]
    known = load_wordset()
    parts = [cells if len(cells) > 1 else re.split(r"\s*/\s*|\s+", cells[0]) for cells in rows]
    twos = [tuple(map(fold, cells)) for cells in parts if len(cells) == 2]
    known_pairs = {frozenset(pair) for pair in known.definitional + known.equalize}
    is_gender = 2 * sum(frozenset(pair) in known_pairs for pair in twos) > len(rows)
    if len(rows) > 1 and (is_gender or len(rows[0]) > 1):
        groups = listed.groups(only_pairs=True)
        columns = list(zip(*groups, strict=True))
        distinct = len(set(map(tuple, groups)))
        repeats = any(2 * len(set(column)) <= distinct for column in columns)
        jobs = max(sum(fold(word) in known.neutral for word in column) for column in columns)
        if repeats or 2 * jobs >= len(groups) or any(map(_JOB_HEADING.fullmatch, listed.header)):
            raise InputError(
                path, f"rows such as {groups[0]} look like words with labels. {_ROLES}"
            )
        return _with_pairs(groups, path)
    if not rows or 4 * len(twos) >= 3 * len(rows) or 2 * sum("/" in c[0] for c in rows) > len(rows):
        example = f"rows such as {','.join(rows[0])!r}" if rows else "its rows"
        raise InputError(path, f"it is not plain whether {example} are words or pairs. {_ROLES}")
    warn(f"{path}: read as the neutral words to score, with the built-in gender lists.")
    return {"extends": WORD_SETS[0], "neutral": _Listed(listed.words())}


def _with_pairs(groups: list[list[str]], path: Path) -> dict[str, Any]:
    """Return the keys of a word set that these pairs define.

    Pairs of a built-in attribute keep its exempt words, or "queen" would lose its gender.
    """
    values: dict[str, Any] = {k: [] for k in _FIELDS if k not in ("name", "neutral", *UNNAMED)}
    values |= {"extends": WORD_SETS[0], "definitional": groups}
    listed = {frozenset(map(fold, group)) for group in groups}

    def shared(known: WordSet) -> int:
        its_groups = known.definitional + known.equalize + known.control
        return len(listed & {frozenset(map(fold, group)) for group in its_groups})

    known = max(map(load_wordset, WORD_SETS), key=shared)
    if not shared(known):
        warn(f"{path}: read as definitional pairs. No other word is exempt. {_FOR_MORE}")
        return values
    tell(f"{path}: read as definitional pairs, with the exempt words of {known.name}.")
    exempt = {key: getattr(known, key) for key in _EXEMPT_KEYS}
    return values | exempt | {"exempt": tuple(dict.fromkeys(known.all_exempt))}


def _expand(key: str, value: Any, folder: Path, encoding: str | None) -> Any:
    """Read the file that a string or a table names in place of a list.

    A cue that is a whole number, such as a year, becomes text. Any other value is kept.
    """
    if key == "cues" and isinstance(value, list) and all(isinstance(one, list) for one in value):
        return [[str(cue) if type(cue) is int else cue for cue in listed] for listed in value]
    if isinstance(value, str | dict) and key in (*GROUP_KEYS, *_WORD_KEYS, *"xyab"):
        named = msgspec.convert({"file": value} if isinstance(value, str) else value, _ListFile)
        path = folder / named.file
        columns = list(map(str, named.columns))
        listed = WordList(list_text(path, encoding), path, columns, named.header)
        return listed.groups() if key in GROUP_KEYS else _Listed(listed.words())
    if key == "weat" and isinstance(value, list) and all(isinstance(t, dict) for t in value):
        return [{k: _expand(k, v, folder, encoding) for k, v in test.items()} for test in value]
    return value
