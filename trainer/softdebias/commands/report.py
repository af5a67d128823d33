"""`report`: the views of a finished run, from its stored record."""

from softdebias.config.loading import load_config
from softdebias.errors import InputError, printable
from softdebias.report.publishing import publish
from softdebias.results import Results, Study
from softdebias.store.folder import RunFolder
from softdebias.store.json_files import (
    Identity,
    not_as_written,
    read_json,
    upgrade_folder,
    write_json,
)
from softdebias.verdict.judging import judge


def report(folder: RunFolder, quality_budget: object = None) -> Results | Study:
    """Write the report of a finished run or study again, and return its record.

    A run is judged again. If its verdict changes, so do the JSON and TensorBoard's view.
    """
    path = folder.results if folder.results.exists() else folder.study
    if not path.exists():
        raise InputError(
            folder.root,
            f"there is no {folder.results.name} or {folder.study.name} here. Give the --out folder "
            "of a finished run; an unfinished one needs --resume first.",
        )
    upgrade_folder(folder)
    record = read_json(path, Results) if path == folder.results else read_json(path, Study)
    if quality_budget is not None:
        if "quality_budget" not in record.config:
            raise InputError(
                "--quality-budget", "only sweep and compare give a verdict. Remove it."
            )
        config = load_config(flags={"quality_budget": quality_budget})
        record.config["quality_budget"] = config.quality_budget
    stored = record.verdict if isinstance(record, Results) else None
    try:
        if isinstance(record, Results):
            record.folder = printable(folder.root)
            record.verdict = judge(record)
        images = publish(folder, record)
    except (LookupError, TypeError, ValueError, ArithmeticError, InputError) as error:
        raise not_as_written(path, repr(error)) from None
    if isinstance(record, Results) and record.verdict != stored:
        from softdebias.report.tensorboard_runs import log_results  # it imports torch

        with folder.locked():
            write_json(path, record)
            # Store the new budget, so that a resume judges by it too.
            if quality_budget is not None and folder.identity.exists():
                identity = read_json(folder.identity, Identity)
                identity.config["quality_budget"] = record.config["quality_budget"]
                write_json(folder.identity, identity)
            log_results(folder, record, images)
    return record
