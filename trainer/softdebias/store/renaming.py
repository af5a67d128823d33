"""Giving the variants in an earlier release's folder the names that they have today."""

from softdebias import upgrade
from softdebias.notices import tell
from softdebias.results import Results
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import Identity, read_json, write_json


def rename_old_variants(folder: RunFolder) -> None:
    """Otherwise they would pass for today's preset. After a stop, it can run again."""
    identity = read_json(folder.identity, Identity) if folder.identity.exists() else None
    if not (identity and identity.has_old_names):
        return
    with folder.locked():
        # Those with the preset's name go first, since another may get that name.
        for old in sorted(folder.trained_names(), key=lambda name: "thorough" not in name):
            if (new := upgrade.variant_name(old)) != old:
                folder.rename_variant(old, new)
                tell(f"{folder.root / old} is now {new}, since thorough means another method.")
        if folder.results.exists():
            write_json(folder.results, read_json(folder.results, Results))
        identity.has_old_names = False
        write_json(folder.identity, identity)
