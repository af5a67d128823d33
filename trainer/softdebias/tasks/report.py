"""`report`: the views of a finished run, from its stored record."""

from softdebias.errors import InputError
from softdebias.results import Results, Study
from softdebias.store.folder import RunFolder
from softdebias.store.publishing import publish
from softdebias.store.records import read_json


def report(folder: RunFolder) -> None:
    if folder.results.exists():
        publish(folder, read_json(folder.results, Results))
    elif folder.study.exists():
        publish(folder, read_json(folder.study, Study))
    else:
        raise InputError(
            folder.root,
            f"there is no {folder.results.name} or {folder.study.name} here. Give the --out folder "
            "of a finished run; an unfinished one needs --resume first.",
        )
