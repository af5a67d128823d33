"""Conditions on scores, such as `direct_bias<0.01`."""

import operator
import re
from dataclasses import dataclass
from difflib import get_close_matches

from softdebias.errors import InputError
from softdebias.io.settings import suggestion
from softdebias.metrics.table import METRICS, row_of
from softdebias.results import Requirement, Scores, undefined

_SIGNS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(r"\s*(\S.*?)\s*(<=|>=|<|>)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


@dataclass(frozen=True)
class Condition:
    """A limit that one score must keep, as given to --require."""

    key: str
    sign: str
    limit: float

    @staticmethod
    def parse(text: str) -> "Condition":
        """Parse a text such as `direct_bias<0.01`, and refuse a score that does not exist."""
        if not (found := _FORM.fullmatch(str(text))):
            mend = "Write it in quotes, as in 'direct_bias<0.01', with <, <=, > or >=."
            raise InputError("--require", f"{text!r} is no condition. {mend}")
        if row_of(found[1])[0] not in METRICS.values():
            raise InputError(
                "--require", f"there is no score {found[1]!r}. {suggestion(found[1], METRICS)}"
            )
        return Condition(found[1], found[2], float(found[3]))

    def check(self, scores: Scores) -> Requirement:
        """Check the condition against these scores. An undefined score does not meet it."""
        alike = get_close_matches(self.key, scores, 1, 0.8) if self.key not in scores else []
        reason = "these options give no such score" + "".join(f", but {key}" for key in alike)
        score = scores.get(self.key, undefined(reason))
        met = score.value is not None and _SIGNS[self.sign](score.value, self.limit)
        return Requirement(f"{self.key}{self.sign}{self.limit:g}", score, met)
