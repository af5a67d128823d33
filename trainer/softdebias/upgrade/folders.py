"""The migration of a run's folder on disk."""

import json
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from softdebias.io.writing import write_bytes
from softdebias.notices import tell
from softdebias.upgrade import records
from softdebias.upgrade.options import Values, has_first_thorough


def folder(root: Path, identity: Values, lock: AbstractContextManager[None]) -> None:
    """Rename the variants of the first `thorough`, which would otherwise pass for today's.

    `identity` is the folder's run.json as it is stored. That is rewritten last, so this runs
    again after a stop, and never once it has finished.
    """
    version = identity.get("format_version", 1)
    is_unmigrated = version < 3 and has_first_thorough(identity["config"], version)
    if not (is_unmigrated or identity.get("has_old_names")):  # 0.3.0 was stopped while renaming
        return
    paths = [*root.glob("lambda-*thorough*"), *root.glob("checkpoints/lambda-*thorough*")]
    if not paths:
        return
    with lock:
        # A missing or damaged file is for its reader to report.
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            results = json.loads((root / "results.json").read_bytes())
            _write(root / "results.json", records.results(results))
        for path in paths:
            old, dot, rest = path.name.partition(".seed-")
            new = path.with_name(records.name_without_first_thorough(old) + dot + rest)
            path.rename(new)
            tell(f"{path} is now {new.name}, since the preset thorough has changed.")
        _write(root / "run.json", records.run(identity))


def _write(path: Path, record: Values) -> None:
    write_bytes(path, json.dumps(record, indent=1).encode() + b"\n")
