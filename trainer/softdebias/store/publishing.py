"""Writing the views of stored results into a run's folder."""

from softdebias.files.writing import write_bytes
from softdebias.reporting.csv_tables import run_csv, study_csv
from softdebias.reporting.figures import run_figures
from softdebias.reporting.html import run_html, study_html
from softdebias.reporting.plotting import style_context
from softdebias.reporting.study_views import study_figures
from softdebias.results import Results, Study
from softdebias.store.folder import RunFolder


@style_context("default")
def publish(folder: RunFolder, record: Results | Study) -> dict[str, bytes]:
    """Writes the figures, the CSV tables and the report. Returns the figures."""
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
