"""A run's folder: its file names, and who may write there."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from filelock import FileLock, Timeout

from softdebias.errors import InputError, SoftdebiasError, printable
from softdebias.io.leftovers import remove_leftovers
from softdebias.io.scratch import scratch_folder
from softdebias.io.writing import write_bytes
from softdebias.methods.posthoc.chains import is_chain
from softdebias.notices import warn

_FIXED_NAMES = re.compile(
    r"(run|results|study)\.json|config\.toml|vectors\.bin(\.card\.(md|json))?|report\.html|"
    r"checkpoints|summary|verdict|model2vec|untouched|figures|tables|noise-floor(_.*)?"
)
_TRAINED = re.compile(r"lambda-\d.*")
_OF_A_BASELINE = re.compile(r"_[a-z-]+-\d.*")  # the end of a name such as hard_dim-50
_LOCK = ".lock"
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_WRITTEN_FOLDERS = (
    "checkpoints",
    "figures",
    "tables",
    "summary",
    "summary/projector",
    "model2vec",
    "*/seed-*",
    "*/seed-*/model2vec",
)
# Earlier releases wrote beside the file, and so did safetensors for them.
_UNLOCKED_PARTIAL = re.compile(r"\..+\.\d+\.partial")
_OF_SAFETENSORS = ("checkpoints/.tmp??????", "lambda-*/seed-*/.tmp??????")


class RunFolder:
    """The paths in a run's output folder, and the guards against overwriting what is there."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.identity = root / "run.json"
        self.config = root / "config.toml"
        self.pending = root / ".options.toml"  # until there is a run.json
        self.results = root / "results.json"
        self.study = root / "study.json"
        self.product = root / "vectors.bin"
        self.model = root / "model2vec"
        self.report = root / "report.html"
        self.summary = root / "summary"
        self.verdict = root / "verdict"
        self.checkpoints = root / "checkpoints"

    @staticmethod
    def holding(vectors: Path) -> "RunFolder | None":
        """Return the run that wrote this file, as its product or a variant's vectors, or None."""
        roots = vectors.parents[:3:2] if vectors.name == "vectors.bin" else ()
        return next((run for run in map(RunFolder, roots) if run.identity.is_file()), None)

    def figure(self, name: str, suffix: str) -> Path:
        """Return the path of one of the report's figures."""
        return self.root / "figures" / f"{name}.{suffix}"

    def table(self, name: str, suffix: str) -> Path:
        """Return the path of one of the report's tables."""
        return self.root / "tables" / f"{name}.{suffix}"

    def noise_floor(self, suffix: str, seed: int) -> Path:
        """Return the log folder of a baseline that is trained only to be compared with another."""
        return self.variant(f"noise-floor{suffix}", seed)

    def variant(self, name: str, seed: int) -> Path:
        """Return the folder of one seed of a variant, which is also its run in TensorBoard."""
        return self.root / name / f"seed-{seed}"

    def history(self, name: str, seed: int) -> Path:
        """Return the path of a training's record, which is written when it ends."""
        return self.variant(name, seed) / "training.json"

    def vectors(self, name: str, seed: int) -> Path:
        """Return the path of a variant's word vectors."""
        return self.variant(name, seed) / "vectors.bin"

    def variant_model(self, name: str, seed: int) -> Path:
        """Return the path of a variant's model2vec folder."""
        return self.variant(name, seed) / self.model.name

    def planted(self, name: str, seed: int) -> Path:
        """Return the path of the vectors of a variant's planted spellings."""
        return self.variant(name, seed) / "planted.safetensors"

    def baseline_note(self, name: str, baseline: str, seed: int) -> Path:
        """Return the path of an array that a baseline leaves for a lever."""
        return self.variant(baseline, seed) / f"{name}.safetensors"

    def checkpoint(self, name: str, seed: int) -> Path:
        """Return the path of the saved state of a warm-up or an unfinished training."""
        return self.checkpoints / f"{name}.seed-{seed}.safetensors"

    def sizes(self) -> tuple[int, int, int]:
        """Return the bytes taken by all files, the checkpoints, and the variants' vectors."""
        every, checkpoints, vectors = (
            sum(path.stat().st_size for path in self.root.glob(pattern) if path.is_file())
            for pattern in ("**/*", "checkpoints/*", "*/seed-*/vectors.bin")
        )
        return every, checkpoints, vectors

    def set_aside(self) -> Path:
        """Move the run into a folder within, and return that one. run.json stays, as a copy.

        The copy comes last and marks that folder as whole, so a stopped move can go on.
        """
        names = chain(["before-upgrade"], (f"before-upgrade-{number}" for number in count(2)))
        folders = (RunFolder(self.root / name) for name in names)
        aside = next(one for one in folders if not one.identity.exists())
        aside.root.mkdir(exist_ok=True)
        for path in list(self.root.iterdir()):
            if _is_own(path.name) and path != self.identity:
                path.rename(aside.root / path.name)
        write_bytes(aside.identity, self.identity.read_bytes())
        return aside.root

    @staticmethod
    def is_reserved(name: str) -> bool:
        """Return whether the folder uses this name itself, so that no variant may have it."""
        return bool(_FIXED_NAMES.fullmatch(name.lower()))

    def require_unused(self) -> None:
        """Refuse a folder that cannot be written, or that holds files a run would overwrite.

        Other files, such as a log, may be there.
        """
        if printable(self.root.absolute()) != str(self.root.absolute()):
            problem = "this path has control codes or is not UTF-8. Give --out another."
            raise InputError(self.root, problem)
        existing = next(
            path for path in (self.root, *self.root.absolute().parents) if path.exists()
        )
        if not existing.is_dir():
            raise InputError(existing, "this is a file. Give --out a folder.")
        if not os.access(existing, os.W_OK):
            raise InputError(existing, "you may not write here. Give --out another folder.")
        names = sorted(path.name for path in self.root.glob("*") if _is_own(path.name))
        if self.identity.name in names:
            mend = "Give --out a new folder, or pass --resume to go on with that run."
            raise InputError(self.root, f"this folder holds another run. {mend}")
        if names:
            mend = "Give --out a new folder."
            raise InputError(self.root, f"`{names[0]}` is here and would be overwritten. {mend}")

    @contextmanager
    def keeping_options(self, toml: str) -> Iterator[None]:
        """Save a new run's options, so that it can be resumed if it is stopped in this block.

        If the block raises a `SoftdebiasError`, whatever this call created is removed.
        """
        if self.identity.exists():
            yield
            return
        was_stopped = self.pending.exists()
        made = [path for path in (self.root, *self.root.parents) if not path.exists()]
        write_bytes(self.pending, toml.encode())
        try:
            yield
        except SoftdebiasError:
            if not was_stopped:
                self.pending.unlink(missing_ok=True)
            for path in made:
                with suppress(OSError):
                    path.rmdir()
            raise

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Lock the folder for the block, and require that it is unused before any work.

        On a `SoftdebiasError`, the lock file and the empty folders that this call made are removed.
        """
        made = [path for path in (self.root, *self.root.parents) if not path.exists()]
        with self.locked():
            try:
                self.require_unused()
                yield
            except SoftdebiasError:
                with suppress(OSError):
                    (self.root / _LOCK).unlink()
                    for path in made:
                        path.rmdir()
                raise

    @contextmanager
    def all_at_once(self) -> Iterator["RunFolder"]:
        """Yield a draft folder, whose files move into this one only if the block succeeds."""
        with scratch_folder(self.root) as draft:
            yield RunFolder(draft)
            for path in list(draft.iterdir()):
                path.rename(self.root / path.name)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the folder against other processes, and delete the partial files of a killed one.

        The operating system frees the lock when its process ends, however that happens.
        """
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            problem = "another softdebias process is working in this folder"
            raise InputError(self.root, f"{problem}. Wait for it, or change --out.") from None
        except (NotImplementedError, OSError) as error:
            if getattr(error, "errno", errno.ENOSYS) not in _NO_LOCKS:
                raise
            warn(f"{self.root}: this file system has no locks. Run one command at a time here.")
        try:
            self._remove_leftovers()
            yield
        finally:
            lock.release()

    def _remove_leftovers(self) -> None:
        """Remove what killed processes left in the folders that a run writes."""
        files = [path for pattern in _OF_SAFETENSORS for path in self.root.glob(pattern)]
        for folder in chain([self.root], *map(self.root.glob, _WRITTEN_FOLDERS)):
            remove_leftovers(folder)
            files += [one for one in folder.glob(".*") if _UNLOCKED_PARTIAL.fullmatch(one.name)]
        for path in filter(Path.is_file, files):
            path.unlink()


def _is_own(name: str) -> bool:
    """Return whether a run may write a file or a folder of this name."""
    is_named = _FIXED_NAMES.fullmatch(name) or _TRAINED.fullmatch(name)
    return bool(is_named) or is_chain(_OF_A_BASELINE.sub("", name))
