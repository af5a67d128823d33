"""A word set looked up in one vocabulary. A missing word is reported and never scored."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import msgspec
import numpy as np
from numpy.typing import NDArray

from softdebias.attribute.exempt import exempt_mask
from softdebias.attribute.fit import better_set, require_fit
from softdebias.attribute.sides import KnownClasses, Sides
from softdebias.attribute.wordset import Groups, Words, WordSet
from softdebias.errors import InputError
from softdebias.words.vocabulary import AT_TEXT_START, Rows, Vocabulary, fold

MIN_GROUPS = 3


class Coverage(msgspec.Struct, frozen=True, omit_defaults=True):
    """Says how much of one list is in the vocabulary."""

    found: int
    listed: int
    missing: list[str] = []
    respelled: dict[str, str] = {}  # listed spelling -> the vocabulary's


@dataclass(frozen=True)
class MatchedTest:
    """Holds the rows of a WEAT's four sets, and how many words each listed."""

    name: str
    family: str
    sets: dict[str, Rows]
    listed: dict[str, int]
    identities: str


@dataclass(frozen=True)
class MatchedWords:
    """Holds a word set's lists as row numbers of one vocabulary, and `debiased` as a mask."""

    wordset: WordSet
    vocabulary: Vocabulary
    definitional: Rows  # [group, member], as are the next two
    equalize: Rows
    control: Rows
    neutral: Rows  # the word set's list of words to score, such as professions
    exempt: Rows  # the words that rightly have the attribute, with all members of groups
    debiased: NDArray[np.bool_]  # for each row, whether a method should free it of the attribute
    names: Rows  # [frequency rank, class]
    listed_names: Rows  # [place in the list, class], which no order of the rows changes
    weat: list[MatchedTest]
    coverage: dict[str, Coverage]

    @property
    def class_count(self) -> int:
        """Return the number of the attribute's classes: two for pairs."""
        return int(self.definitional.shape[1])

    @property
    def direction_count(self) -> int:
        """Return the dimension of the subspace that separates the classes: one for pairs."""
        return self.class_count - 1

    @property
    def has_pairs(self) -> bool:
        """Tell whether enough definitional groups were found to define a direction."""
        pairs = self.coverage["definitional"]
        return pairs.found >= min(MIN_GROUPS, pairs.listed)

    @cached_property
    def direction_groups(self) -> Rows:
        """Return the definitional groups, then the first pair of markers that a swap rule links.

        That pair, his/her, is added because a small text has few other pairs often enough.
        """
        markers = self.wordset.markers
        for rule in self.wordset.swap if len(markers) == 2 else ():
            rows = [self.vocabulary.find(word) for word in (rule.word, rule.to)]
            if rule.word in markers[0] and rule.to in markers[1] and None not in rows:
                return self.in_class_order(np.array([*self.definitional, rows], np.intp))
        return self.in_class_order(self.definitional)

    @cached_property
    def _known_classes(self) -> KnownClasses:
        return KnownClasses(self.wordset)

    def sides(self, group: Rows) -> Sides:
        """Return the class of each member of a group, by the built-in lists if they have it."""
        return self._known_classes.sides([self.vocabulary.words[row] for row in group])

    def in_class_order(self, groups: Rows) -> Rows:
        """Return the groups with the members of each sorted by class."""
        ordered = [group[np.argsort(self.sides(group).classes)] for group in groups]
        return np.array(ordered, np.intp).reshape(groups.shape)

    def title(self, group: Rows) -> str:
        """Name a group for a message, as in he/she."""
        return "/".join(self.vocabulary.words[row] for row in group)

    @property
    def max_k(self) -> int:
        """Return the most directions that the definitional groups can span."""
        return len(self.definitional) * self.direction_count

    def disjoint_groups(self, with_names: bool = False) -> Rows:
        """Return the groups to equalize or swap. A word stays only in its first group."""
        taken: set[int] = set()
        groups = []
        for group in (*self.definitional, *self.equalize, *(self.names if with_names else ())):
            if taken.isdisjoint(group):
                taken.update(group)
                groups.append(group)
        return np.array(groups, np.intp).reshape(-1, self.class_count)

    def groups_in_every_case(self) -> Rows:
        """Return `disjoint_groups`, and also their spellings as he/she, He/She and HE/SHE."""
        groups = self.disjoint_groups().tolist()
        rows = self.vocabulary.rows
        taken = {row for group in groups for row in group}
        cases = str.lower, str.title, str.upper
        for group, ending, recased in product(groups, ("", AT_TEXT_START), cases):
            found = [rows.get(recased(self.vocabulary.words[row]) + ending) for row in group]
            if len(set(found) - taken - {None}) == len(group):
                taken.update(found)
                groups.append(found)
        return np.array(groups)

    @cached_property
    def listed_exempt(self) -> Rows:
        """Return the rows of the exempt words that the word set itself names, in its order."""
        rows = dict.fromkeys(map(self.vocabulary.find, self.wordset.all_exempt))
        return np.array([row for row in rows if row is not None], np.intp)

    def marks(self, *lists: tuple[Words, ...]) -> NDArray[np.int32]:
        """Return each row's class, from 1, or 0 if no spelling of its word is listed.

        Each argument has one list of words for each class. Earlier arguments win.
        """
        classes = {
            fold(word): number
            for by_class in reversed(lists)
            for number, words in enumerate(by_class, 1)
            for word in words
        }
        return np.array([classes.get(form, 0) for form in self.vocabulary.folded], np.int32)

    def require_k(self, k: int | None, dim: int) -> int:
        """Check and return the number of bias directions, by default `direction_count`."""
        k = self.direction_count if k is None else k
        if not self.has_pairs:  # then no subspace is fitted, and k is not used
            return k
        most = min(self.max_k, dim - 1)
        if not 1 <= k <= most:
            pairs = f"{len(self.definitional)} pairs in {dim} dimensions"
            raise InputError("--k", f"{pairs} give 1 to {most} directions, not {k}. Change it.")
        return k


class _Matcher:
    """Looks up lists in a vocabulary, and records the coverage of each."""

    def __init__(self, vocabulary: Vocabulary, group_size: int) -> None:
        self._vocabulary = vocabulary
        self._group_size = group_size
        self.coverage: dict[str, Coverage] = {}

    def words(self, title: str, words: Words) -> Rows:
        return self._match(title, tuple((word,) for word in words)).ravel()

    def groups(self, title: str, groups: Groups) -> Rows:
        return self._match(title, groups).reshape(-1, self._group_size)

    def _match(self, title: str, groups: Groups) -> Rows:
        groups = tuple(dict.fromkeys(groups))
        known = self._vocabulary.words
        rows = {word: self._vocabulary.find(word) for group in groups for word in group}
        looked_up = dict.fromkeys(tuple(rows[word] for word in group) for group in groups)
        whole = [group for group in looked_up if len(set(group) - {None}) == len(group)]
        if groups:
            self.coverage[title] = Coverage(
                len(whole),
                len(groups),
                [word for word, row in rows.items() if row is None],
                {w: known[row] for w, row in rows.items() if row is not None and known[row] != w},
            )
        return np.array(whole, dtype=np.intp)


def require_words(
    wordset: WordSet,
    vocabulary: Vocabulary,
    source: str,
    mend: str = "Use more of the vectors",
    must_fit: bool = True,
) -> MatchedWords:
    """Match a word set, and refuse it if too few of its pairs are found to define a direction."""
    words = match_words(wordset, vocabulary)
    pairs = words.coverage["definitional"]
    if not words.has_pairs:
        needed = min(MIN_GROUPS, pairs.listed)
        keys = ", ".join(repr(word[:30]) for word in vocabulary.words[:5])
        mend = f"{mend}, or name other pairs with --words."
        if better := better_set(wordset, vocabulary):
            mend = f"Pass --words {better}."
        raise InputError(
            source,
            f"only {pairs.found} of the {pairs.listed} definitional pairs of {wordset.name!r} are "
            f"in the vocabulary, and the direction needs {needed} (missing: "
            f"{', '.join(pairs.missing[:8])}). Its words are such as {keys}. {mend}",
        )
    if must_fit:
        require_fit(wordset, vocabulary, source)
    return words


def match_words(wordset: WordSet, vocabulary: Vocabulary) -> MatchedWords:
    """Look up every list of a word set in a vocabulary."""
    matcher = _Matcher(vocabulary, len(wordset.definitional[0]))
    definitional = matcher.groups("definitional", wordset.definitional)
    equalize = matcher.groups("equalize", wordset.equalize)
    control = matcher.groups("control", wordset.control)
    matcher.words("exempt", wordset.exempt)
    neutral = matcher.words("neutral", wordset.neutral)
    debiased = ~exempt_mask(wordset, vocabulary)
    exempt = np.flatnonzero(~debiased)
    if wordset.debias_only:
        chosen = matcher.words("debias_only", wordset.debias_only)
        debiased &= np.isin(np.arange(len(vocabulary)), chosen)
    tests = []
    for test in wordset.weat:
        lists = {"x": test.x, "y": test.y, "a": test.a, "b": test.b}
        sets = {key: matcher.words(f"weat/{test.name}/{key}", lists[key]) for key in lists}
        listed = {key: len(set(words)) for key, words in lists.items()}
        family = test.family or test.name
        tests.append(MatchedTest(test.name, family, sets, listed, test.identities))
    found = [matcher.words(f"names/{n}", each) for n, each in enumerate(wordset.names, 1)]
    names, listed_names = (
        np.array(list(zip(*lists, strict=False)), np.intp).reshape(-1, definitional.shape[1])
        for lists in (map(np.sort, found), found)
    )
    return MatchedWords(
        wordset=wordset,
        vocabulary=vocabulary,
        definitional=definitional,
        equalize=equalize,
        control=control,
        neutral=neutral,
        exempt=exempt,
        debiased=debiased,
        names=names,
        listed_names=listed_names,
        weat=tests,
        coverage=matcher.coverage,
    )
