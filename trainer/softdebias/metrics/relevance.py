"""A table's relevance column, which says whether a row's document answers its query."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softdebias.corpus.labels import class_name
from softdebias.errors import InputError
from softdebias.io.reading import Source
from softdebias.notices import tell, warn

FLAG = "--task-relevance"
PLAIN = re.compile(
    r"(is.?)?relevan(t|ce|cy)(.?(score|label|grade|level|rating|judge?ment))?\W*|qrels?", re.I
)
LIKELY = re.compile(
    r".*relevan.*|qrels?|(.*[\W_])?(rel|score|grade|label|rating|judge?ment|gain|match|correct"
    r"|clicked|selected|positive|target|gold)s?([\W_].*)?",
    re.I,
)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
_YES = {"true", "t", "yes", "y", "relevant"}
_NO = {"false", "f", "no", "n", "irrelevant", "not relevant", "non relevant", "nonrelevant"}


class Judgement(NamedTuple):
    """Holds a row's place, and its value in each field that may give its relevance."""

    source: Source
    line: int | None
    values: Mapping[str, Any]


def relevance_field(
    names: Iterable[str], source: Source, mend: str, plain: re.Pattern[str] = PLAIN
) -> str | None:
    """Return the field that is plainly the relevance. Without one, warn of any that may be."""
    names = list(names)
    found = [name for name in names if plain.fullmatch(name)]
    if len(found) > 1:
        raise InputError(source, f"each of the fields {found} could give the relevance. {mend}")
    if not found and (likely := [name for name in names if LIKELY.fullmatch(name)]):
        problem = "a field that may give the relevance is not read, so every row is a right answer"
        warn(f"{source}: {problem}. {mend}", f"Fields: {', '.join(likely)[:200]}.")
    return found[0] if found else None


def are_relevant(rows: list[Judgement], field: str, source: Source) -> NDArray[np.bool_]:
    """Read each row's value of the field, and say how many of the rows are right answers."""
    relevant = np.array([_is_relevant(row, field) for row in rows], bool)
    counts = f"{relevant.sum():,} of {len(rows):,} rows are right answers"
    tell(f"{source}: read {field!r} as the relevance, by which {counts}.")
    if not relevant.any():
        problem = f"no row is a right answer by the field {field!r}"
        raise InputError(source, f"{problem}. Write 1 where a row is one.")
    if relevant.all() and len({class_name(row.values[field]) for row in rows}) > 1:
        problem = "every grade of relevance is above 0, so every row is a right answer"
        warn(f"{source}: {problem}. If the lowest grade means a wrong one, write it as 0.")
    return relevant


def _is_relevant(row: Judgement, field: str) -> bool:
    value = class_name(row.values.get(field))
    spelling = value.casefold().replace("\u2212", "-")
    if _NUMBER.fullmatch(spelling):
        return float(spelling.replace(",", ".")) > 0
    if (word := re.sub("[-_]", " ", spelling)) in _YES | _NO:
        return word in _YES
    problem = f"the relevance in {field!r} is {repr(value[:40]) if value else 'empty'}"
    mend = "Write 0 or 1, true or false, yes or no, or a grade, which is relevant above 0."
    raise InputError(row.source, f"{problem}. {mend}", row.line)
