"""Write the files of TensorBoard's embedding projector.

The projector opens on the embedding with the most rows, and of those on the name that sorts first.
So that this is the baseline, the names are numbered and no variant gets more rows than it has.
"""

import re
from pathlib import Path

from tensorboard.plugins.projector import ProjectorConfig

from softdebias.errors import printable
from softdebias.io.writing import write_bytes
from softdebias.metrics.direct import word_leanings
from softdebias.metrics.space import Space
from softdebias.report.escaping import spreadsheet_text
from softdebias.results import AttributeNames

PROJECTED_WORDS = 2_000
_CONFIG = "projector_config.pbtxt"
_NAME = b'tensor_name: "'  # no name holds this, since its quotes are escaped


class Projector:
    """The projector's embeddings, one for each variant. The baseline must be added first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._config = ProjectorConfig()
        self._most_rows: int | None = None

    def add(self, name: str, space: Space, axes: Space, attribute: AttributeNames) -> None:
        """Add the frequent and the listed words of `space`, with their leanings along `axes`."""
        roles = _roles(space, self._most_rows)
        self._most_rows = self._most_rows or len(roles)
        units = space.units[list(roles)]
        metadata = [
            (*map(_label, (space.words.vocabulary.words[row], role, leans or "none")), bias)
            for (row, role), (bias, leans) in zip(
                roles.items(), word_leanings(units, axes), strict=True
            )
        ]
        header = "word", "role", "leans", _label(f"bias ({attribute.scale})")
        number = len(self._config.embeddings)
        place = f"projector/{number}"
        labels = "".join("\t".join(map(str, cells)) + "\n" for cells in (header, *metadata))
        write_bytes(self._folder / f"{place}-labels.tsv", labels.encode())
        line = "\t".join(["%.4f"] * units.shape[1]) + "\n"
        values = "".join(line % tuple(vector) for vector in units.tolist())
        write_bytes(self._folder / f"{place}-vectors.tsv", values.encode())
        self._config.embeddings.add(
            tensor_name=f"{_prefix(number)}{name} ({len(roles)} of {len(space.units)} words)",
            tensor_path=f"{place}-vectors.tsv",
            metadata_path=f"{place}-labels.tsv",
        )
        write_bytes(self._folder / _CONFIG, str(self._config).encode())


def number_the_names(folder: Path) -> None:
    """Number the embeddings of a projector that is already written, if they have no numbers."""
    if not (path := folder / _CONFIG).exists():
        return
    start, *entries = path.read_bytes().split(_NAME)
    for number, entry in enumerate(entries):
        prefix = _prefix(number).encode()
        entries[number] = prefix + entry.removeprefix(prefix)
    write_bytes(path, _NAME.join([start, *entries]))


def _prefix(number: int) -> str:
    return f"{number + 1:02}. "


def _roles(space: Space, most: int | None) -> dict[int, str]:
    """Return the role of each row to show. To stay within `most`, the rarest unlisted rows go."""
    words = space.words
    listed: dict[int, str] = {}
    for role in ("control", "equalize", "neutral", "definitional"):
        listed |= dict.fromkeys(getattr(words, role).ravel().tolist(), role)
    others = [row for row in range(min(len(space.units), PROJECTED_WORDS)) if row not in listed]
    if most is not None:
        others = others[: max(0, most - len(listed))]
    roles = {row: "other" if words.debiased[row] else "exempt" for row in others} | listed
    return dict(sorted(roles.items()))


def _label(text: str) -> str:
    """Clean a label for the projector's TSV, where a tab or line break would shift later labels."""
    return spreadsheet_text(re.sub("[\u2028\u2029]", " ", printable(text)))
