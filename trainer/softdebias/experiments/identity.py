"""run.json: what a run was started with, so that a resume can be held against it."""

from typing import Any

import msgspec

from softdebias.config import Config
from softdebias.config.loading import COMMAND_KEYS, OPTIONS, PATH_KEYS, config_values
from softdebias.errors import InputError
from softdebias.experiments.folder import RunFolder
from softdebias.experiments.plans import sweep_plans
from softdebias.results import read_json

FORMAT_VERSION = 1
# These change what is trained or shown in addition, never what is already there.
_MAY_CHANGE = {"lambdas", "seeds", "vary", "threads", "pca_ks", "quality_budget", "sembias"}


class Identity(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    command: str
    config: dict[str, Any]
    fingerprints: dict[str, str]  # of the corpus, the word set and the reference
    processes: int = 1  # that share each training


def stored_identity(folder: RunFolder) -> Identity | None:
    if not folder.identity.exists():
        return None
    return read_json(folder.identity, Identity, FORMAT_VERSION)


def stored_config(folder: RunFolder) -> Config:
    identity = stored_identity(folder)
    return msgspec.convert(identity.config, Config) if identity else Config()


def widened(config: Config, earlier: Config, folder: RunFolder) -> Config:
    """A resumed sweep keeps every variant that it has finished."""
    done = [p.config for p in sweep_plans(earlier) if folder.history(p.name, p.seed).exists()]
    debiased = [variant for variant in done if variant.lambda_ or variant.levers]
    return msgspec.structs.replace(
        config,
        lambdas=tuple(sorted({*config.lambdas, *(variant.lambda_ for variant in debiased)})),
        seeds=max([config.seeds, *(variant.seed - earlier.seed + 1 for variant in debiased)]),
        vary={
            key: tuple(sorted({*values, *(getattr(variant, key) for variant in debiased)}))
            for key, values in (earlier.vary | config.vary).items()
        },
    )


def require_same_run(folder: RunFolder, now: Identity) -> None:
    before = stored_identity(folder)
    if before is None:
        folder.require_unused()
        return
    if before.command != now.command:
        differences = [f"it was started by `{before.command}`, not `{now.command}`"]
    else:
        old = config_values(stored_config(folder), COMMAND_KEYS[now.command])
        differences = [
            f"{key} was {old.get(key)!r} and is now {now.config.get(key)!r}"
            for key in OPTIONS
            if key not in (*_MAY_CHANGE, *PATH_KEYS) and old.get(key) != now.config.get(key)
        ]
    differences += [
        f"the {name} has other content"
        for name in before.fingerprints | now.fingerprints
        if before.fingerprints.get(name) != now.fingerprints.get(name)
    ]
    if before.processes != now.processes:
        differences.append(f"it ran on {before.processes} processes, not {now.processes}")
    if differences:
        raise InputError(
            folder.root,
            f"cannot resume this run: {'; '.join(differences)}. Use what it was started with, or "
            "give --out a new folder.",
        )
