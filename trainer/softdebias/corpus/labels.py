"""The values of a label's or a class's field, and which of them stand for missing data."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from softdebias.config.options import flags_of
from softdebias.errors import InputError, printable

MAX_CLASSES = 99
# How pandas, R, Excel and databases write a gap. Each may also be a real value.
_MARKERS = {"NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N"}
_UNLABELLED = "-1"  # on the Hugging Face Hub, beside values that count from 0
_ALL_MARKERS = "markers"  # in --missing
_NULLS = {"None", "nan", "NaN", "<NA>", "NaT"}  # how Python's, numpy's and pandas's nulls print


def class_name(value: object) -> str:
    """Spell a value without stray spaces or a closing full stop. A null gives the empty string."""
    if not isinstance(value, str) and str(value) in _NULLS:
        return ""
    spelling = printable(" ".join(unicodedata.normalize("NFC", str(value)).split()))
    spelling = re.sub(r"^([^\W\d_][^.]*)[.,;]$", r"\1", spelling)
    return re.sub(r"^(-?\d+)\.0$", r"\1", spelling)  # with a gap, pandas saves 1 as 1.0


class FieldValues:
    """Numbers a field's values from 1, as they come. Letter case is ignored.

    An empty value gets 0, and so does one that `missing` lists, alone or as FIELD=VALUE.
    """

    def __init__(self, field: str, flag: str, most: int, missing: Sequence[str] = ()) -> None:
        self.field = field
        self.flag = flag  # the option that named the field, for messages
        self.spellings = [""]  # each value's first spelling, by its number
        self.first_places: dict[str, tuple[str, int | None]] = {}  # for each possible marker
        self._numbers = {"": 0}
        self._most = most
        self._missing = {class_name(_without_field(item, field)) for item in missing}
        self._drops_markers = _ALL_MARKERS in self._missing
        if self._drops_markers:
            self._missing = (self._missing - {_ALL_MARKERS}) | _MARKERS
        self._left_out = Counter[str]()
        self._doubtful = Counter[str]()

    def number(self, value: object, source: str, line: int | None) -> int:
        """Give the number of a value that was read at `line` of `source`."""
        mend = f"name another field with {self.flag}."
        if isinstance(value, list | dict | bytes):
            problem = f"the field {self.field!r} must hold one value. Mend the record, or {mend}"
            raise InputError(source, problem, line)
        spelling = class_name(value)
        if spelling and spelling in self._missing:
            self._left_out[spelling] += 1
            return 0
        if spelling in _MARKERS or spelling == _UNLABELLED:
            self._doubtful[spelling] += 1
            self.first_places.setdefault(spelling, (source, line))
        number = self._numbers.setdefault(spelling.casefold(), len(self._numbers))
        if number == len(self.spellings):
            self.spellings.append(spelling)
        if number > self._most:
            examples = ", ".join(repr(name[:20]) for name in self.spellings[1:4])
            problem = f"the field {self.field!r} has over {self._most:,} values, such as {examples}"
            raise InputError(source, f"{problem}. Group them, or {mend}", line)
        return number

    def markers(self) -> dict[str, int]:
        """Count the values that were kept although they look like markers for missing data."""
        others = set(self.spellings[1:]) - _MARKERS - {_UNLABELLED}
        counts_from_0 = "0" in others and all(map(str.isdecimal, others))
        return {k: n for k, n in self._doubtful.items() if k != _UNLABELLED or counts_from_0}

    def finish(self) -> list[int]:
        """Give the numbers that stand for no value, once all values are read.

        Only then is it known whether -1 is one of the markers.
        """
        if not (self._drops_markers and _UNLABELLED in self.markers()):
            return [0]
        self._left_out[_UNLABELLED] = self._doubtful.pop(_UNLABELLED)
        return [0, self._numbers[_UNLABELLED]]

    def description(self) -> list[str]:
        """Say which values were left out, and which possible markers were kept."""
        fates = {"Read as no value": self._left_out, "Read as real values": self.markers()}
        return [f"{fate} in {self.field!r}: {_counted(of)}." for fate, of in fates.items() if of]


def refuse_markers(*fields: FieldValues) -> None:
    """Refuse if a field has a value that may stand for missing data, and say how to decide."""
    if not (doubtful := [values for values in fields if values.markers()]):
        return
    listed = []
    for values in doubtful:
        for marker in values.markers():
            is_real_elsewhere = any(
                marker in other.spellings and marker not in other.markers() for other in fields
            )
            listed.append(f"{values.field}={marker}" if is_real_elsewhere else marker)
    found = ", and ".join(f"{one.field!r} has {_counted(one.markers())}" for one in doubtful)
    leave_out = shlex.join(flags_of({"missing": list(dict.fromkeys(listed))}))
    source, line = doubtful[0].first_places[next(iter(doubtful[0].markers()))]
    raise InputError(
        source,
        f"the field {found}. Such a value may be real, or stand for missing data. To keep all "
        f"values, add `--missing ''`. To read these as missing, add `{leave_out}`.",
        line,
    )


def _without_field(item: str, field: str) -> str:
    name, has_field, value = item.partition("=")
    return value if has_field and name.strip().casefold() == field.casefold() else item


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{value} (rows: {count:,})" for value, count in counts.items())
