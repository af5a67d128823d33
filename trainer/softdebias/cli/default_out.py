"""The folder of a command that was given no --out."""

from contextlib import suppress
from itertools import count
from pathlib import Path

RUNS = Path("runs")


def claim_folder(command: str) -> Path:
    """Create and return the first free folder of runs/COMMAND, runs/COMMAND-2 and so on.

    It is made at once, so that commands which start together each get their own.
    """
    RUNS.mkdir(exist_ok=True)
    for number in count(1):
        folder = RUNS / (command if number == 1 else f"{command}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def release_folder(folder: Path) -> None:
    """Remove the folder if it is empty, so that a refused command leaves nothing behind."""
    with suppress(OSError):
        folder.rmdir()
