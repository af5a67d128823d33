"""Writing the views of stored results into a run's folder."""

from collections.abc import Mapping
from pathlib import Path

from softdebias.errors import InputError
from softdebias.experiments.folder import RunFolder
from softdebias.files.writing import write_bytes
from softdebias.reporting.csv_tables import run_csv, study_csv
from softdebias.reporting.figures import run_figures
from softdebias.reporting.html import run_html, study_html
from softdebias.reporting.study_views import study_figures
from softdebias.results import Results, Study, read_json


def publish(folder: RunFolder, record: Results | Study) -> dict[str, bytes]:
    """Writes the figures, the CSV tables and the report. Returns the figures."""
    tables: Mapping[str, bytes]
    if isinstance(record, Results):
        figures, tables = run_figures(record), run_csv(record)
        page = run_html(record, figures)
    else:
        figures, tables = study_figures(record), study_csv(record)
        page = study_html(record, figures)
    for name, image in figures.items():
        write_bytes(folder.figure(name), image)
    for name, table in tables.items():
        write_bytes(folder.table(name), table)
    write_bytes(folder.report, page.encode())
    return figures


def rebuild_report(root: Path) -> Path:
    folder = RunFolder(root)
    if folder.results.exists():
        publish(folder, read_json(folder.results, Results))
    elif folder.study.exists():
        publish(folder, read_json(folder.study, Study))
    else:
        raise InputError(
            root,
            "there is no results.json or study.json here. Give the --out folder of a finished run; "
            "an unfinished one needs --resume first.",
        )
    return folder.report
