"""Keys that cannot be written as they were read: repeats, odd bytes, spaces and non-strings."""

from pathlib import Path
from typing import Literal

from softdebias.errors import InputError
from softdebias.notices import warn

# Scoring mends such keys as well as it can. Writing refuses them, unless it may drop their rows.
OddKeyRule = Literal["mend", "refuse", "drop"]
_SHOWN = 10


def printable_key(key: str) -> str:
    """Spell undecodable bytes as \\xNN, so that a key cut inside a character equals no word."""
    if key.isascii():
        return key
    return key.encode(errors="surrogateescape").decode(errors="backslashreplace")


def report_odd_keys(
    source: str | Path, keys: dict[int, str], fault: str, rule: OddKeyRule, mend: str = ""
) -> None:
    """Refuse the source for these keys, or say that their rows are dropped if `rule` allows that.

    `keys` are by row, from 0. `fault` is said of one key, and `mend` is a way to keep the rows.
    """
    rows = list(keys)[:_SHOWN]
    quoted = [f"'{printable_key(keys[row])[:40]}'" for row in rows]
    more = f" and {len(keys) - _SHOWN:,} more" if len(keys) > _SHOWN else ""
    if rule == "drop":
        count = "1 row" if len(keys) == 1 else f"{len(keys):,} rows"
        dropped = f"{source}: dropped {count} whose key {fault}, so later rows move up."
        warn(dropped, f"Keys: {', '.join(quoted)}{more}.")
        return
    others = ", ".join(str(row + 1) for row in rows[1:])
    sentences = [
        f"the key of row {rows[0] + 1}, {quoted[0]}, {fault}.",
        others and f"Other such rows: {others}{more}.",
        mend,
        "To drop such rows, which moves later rows up, add --drop-odd-keys.",
    ]
    raise InputError(source, " ".join(filter(None, sentences)))
