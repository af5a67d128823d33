"""The folder of a command that was given no --out."""

from contextlib import suppress
from itertools import count
from pathlib import Path

RUNS = Path("runs")


def claim_folder(command: str) -> Path:
    """It is made at once, so that commands which start together each get their own."""
    RUNS.mkdir(exist_ok=True)
    for number in count(1):
        folder = RUNS / (command if number == 1 else f"{command}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def release_folder(folder: Path) -> None:
    """A command that was refused leaves no empty folder."""
    with suppress(OSError):
        folder.rmdir()
