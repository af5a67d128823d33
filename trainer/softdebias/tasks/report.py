"""`report`: the views of a finished run, from its stored record."""

from softdebias.errors import InputError
from softdebias.results import Results, Study
from softdebias.store.folder import RunFolder
from softdebias.store.publishing import publish
from softdebias.store.records import not_as_written, read_json


def report(folder: RunFolder) -> None:
    path = folder.results if folder.results.exists() else folder.study
    if not path.exists():
        raise InputError(
            folder.root,
            f"there is no {folder.results.name} or {folder.study.name} here. Give the --out folder "
            "of a finished run; an unfinished one needs --resume first.",
        )
    record = read_json(path, Results) if path == folder.results else read_json(path, Study)
    try:
        publish(folder, record)
    except (LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise not_as_written(path, repr(error)) from None
