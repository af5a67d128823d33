"""A run's folder: its file names, and who may write there."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from softdebias.errors import InputError
from softdebias.results import BASELINE

_OWN_NAMES = re.compile(
    r"(run|results|study)\.json|config\.toml|vectors\.bin|report\.html|"
    r"checkpoints|summary|figures|tables|hard(-names)?|pca-\d+|lambda-\d.*"
)
_WRITTEN_FOLDERS = (".", "checkpoints", "figures", "tables", "*/seed-*")
# safetensors writes through a temporary file of its own.
_LEFT_BY_A_KILL = (
    *(f"{folder}/.*.partial" for folder in _WRITTEN_FOLDERS),
    "checkpoints/.tmp??????",
    "lambda-0/seed-*/.tmp??????",
)


@dataclass(frozen=True)
class RunFolder:
    root: Path

    @property
    def identity(self) -> Path:
        return self.root / "run.json"

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def results(self) -> Path:
        return self.root / "results.json"

    @property
    def study(self) -> Path:
        return self.root / "study.json"

    @property
    def vectors(self) -> Path:
        return self.root / "vectors.bin"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def summary(self) -> Path:
        return self.root / "summary"

    @property
    def checkpoints(self) -> Path:
        return self.root / "checkpoints"

    def figure(self, name: str) -> Path:
        return self.root / "figures" / f"{name}.png"

    def table(self, name: str) -> Path:
        return self.root / "tables" / f"{name}.csv"

    def variant(self, name: str, seed: int) -> Path:
        """Also the variant's run name in TensorBoard."""
        return self.root / name / f"seed-{seed}"

    def history(self, name: str, seed: int) -> Path:
        return self.variant(name, seed) / "training.json"

    def leanings(self, seed: int) -> Path:
        return self.variant(BASELINE, seed) / "leanings.safetensors"

    def checkpoint(self, name: str, seed: int) -> Path:
        return self.checkpoints / f"{name}.seed-{seed}.safetensors"

    def require_unused(self) -> None:
        """Other files may be there, such as a log, as long as none would be overwritten."""
        existing = next(
            path for path in (self.root, *self.root.absolute().parents) if path.exists()
        )
        if not existing.is_dir():
            raise InputError(existing, "this is a file. Give --out a folder.")
        if not os.access(existing, os.W_OK):
            raise InputError(existing, "you may not write here. Give --out another folder.")
        names = sorted(path.name for path in self.root.glob("*") if _OWN_NAMES.fullmatch(path.name))
        if self.identity.name in names:
            raise InputError(
                self.root,
                "this folder holds another run. Give --out a new folder, or pass --resume to go "
                "on with that run.",
            )
        if names:
            raise InputError(
                self.root,
                f"`{names[0]}` is here and would be overwritten. Give --out a new folder.",
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The operating system frees the lock when its process ends, however that happens."""
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                self.root,
                "another softdebias process is working in this folder. Wait for it, or give --out "
                "a new folder.",
            ) from None
        try:
            for pattern in _LEFT_BY_A_KILL:
                for leftover in self.root.glob(pattern):
                    leftover.unlink()
            yield
        finally:
            lock.release()
