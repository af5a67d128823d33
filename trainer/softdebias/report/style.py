"""Define the layout and file formats that all figures share."""

import io
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any

from softdebias.io.turns import taking_turns
from softdebias.report.plotting import Axes, Figure, style_context

_STYLING = threading.RLock()
# Each file format maps to the metadata that keeps the date out of its files.
FORMATS: dict[str, Any] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


def literal(text: str) -> str:
    """Escape a label so that Matplotlib shows it as written.

    Matplotlib reads text between dollar signs as maths, and hides labels that start with _.
    """
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def panels(count: int, columns: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """Create a figure with a grid of `count` panels, each of about `size` inches."""
    columns = min(columns, count)
    rows = ceil(count / columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows + 0.6), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.2)
    return figure, axes


def shared_legend(figure: Figure, columns: int) -> None:
    """Add one legend below the figure for all of its panels, with each label once."""
    entries = {
        label: handle
        for panel in figure.axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        columnspacing=1,
        handlelength=1.5,
        handletextpad=0.4,
    )


def dodge(index: int, count: int, room: float = 0.4) -> float:
    """Return a shift that sets series side by side, so that equal values stay visible."""
    return room * ((index + 0.5) / count - 0.5)


@contextmanager
def own_style() -> Iterator[None]:
    """Apply this package's Matplotlib settings within the block.

    The settings belong to the whole process, so overlapping calls take turns.
    """
    # Publishers refuse Type 3 fonts, and the salt makes an SVG the same each time.
    with _STYLING, style_context(["default", {"pdf.fonttype": 42, "svg.hashsalt": "softdebias"}]):
        yield


def rendered(figure: Figure, suffixes: Iterable[str] = FORMATS) -> dict[str, bytes]:
    """Render a figure and return the content of its files, by suffix."""
    files = {}
    dpi = max(110, figure.dpi)
    for suffix in suffixes:
        with taking_turns(), warnings.catch_warnings(), io.BytesIO() as stream:
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            figure.savefig(stream, format=suffix, dpi=dpi, metadata=FORMATS[suffix])
            files[suffix] = stream.getvalue()
        figure.set_layout_engine(None)  # laying it out once is enough
    return files
