"""Holding a resumed run against what it was started with."""

import msgspec

from softdebias.config import Config
from softdebias.config.loading import config_values, version_1_values
from softdebias.config.options import OPTIONS
from softdebias.errors import InputError
from softdebias.runs.plans import Plan, thorough_plans, varied_plans
from softdebias.runs.setup import MARKERS
from softdebias.store.folder import RunFolder
from softdebias.store.records import Identity, read_json


def stored_config(folder: RunFolder) -> Config:
    identity = read_json(folder.identity, Identity)
    values = version_1_values(identity.config) if identity.format_version == 1 else identity.config
    return msgspec.convert(values, Config)


def widened(config: Config, earlier: Config, folder: RunFolder) -> Config:
    """A resumed sweep keeps every variant that it has finished."""

    def finished(plans: list[Plan]) -> list[Config]:
        return [p.config for p in plans if folder.history(p.name, p.seed).exists()]

    done = finished([plan for plan in varied_plans(earlier) if not plan.is_baseline])
    thorough = finished(thorough_plans(earlier))
    return msgspec.structs.replace(
        config,
        lambdas=tuple(sorted({*config.lambdas, *(variant.lambda_ for variant in done)})),
        seeds=max([config.seeds, *(one.seed - earlier.seed + 1 for one in done + thorough)]),
        add_thorough=config.add_thorough or bool(thorough),
        vary={
            key: tuple(sorted({*values, *(getattr(variant, key) for variant in done)}))
            for key, values in (earlier.vary | config.vary).items()
        },
    )


def require_same_run(folder: RunFolder, now: Identity) -> None:
    before = read_json(folder.identity, Identity)
    if before.command != now.command:
        differences = [f"it was started by `{before.command}`, not `{now.command}`"]
    else:
        old = config_values(stored_config(folder), now.command)
        differences = [
            f"{key} was {old.get(key)!r} and is now {now.config.get(key)!r}"
            for key, option in OPTIONS.items()
            if not (option.may_change or option.is_path) and old.get(key) != now.config.get(key)
        ]
    if before.format_version == 1:  # its word sets had no markers
        before.fingerprints[MARKERS] = now.fingerprints[MARKERS]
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
