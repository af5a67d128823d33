"""Giving the variants in an earlier release's folder the names that they have today."""

from softdebias import upgrade
from softdebias.notices import tell
from softdebias.results import Results
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, read_json, write_json


def rename_old_variants(folder: RunFolder) -> None:
    """Otherwise they would pass for today's preset. After a stop, it can run again."""
    identity = read_json(folder.identity, Identity) if folder.identity.exists() else None
    if identity and identity.has_old_names:
        with folder.locked():
            _rename(folder, [name for name in folder.trained_names() if "thorough" in name])
            if folder.results.exists():
                write_json(folder.results, read_json(folder.results, Results))
            identity.has_old_names = False
            write_json(folder.identity, identity)
    # Only now is the preset's name free for what it means today.
    _rename(folder, [name for name in folder.trained_names() if "thorough" not in name])


def _rename(folder: RunFolder, names: list[str]) -> None:
    for old in names:
        if (new := upgrade.variant_name(old)) != old:
            folder.rename_variant(old, new)
            tell(f"{folder.root / old} is now {new}, since the preset thorough has changed.")
