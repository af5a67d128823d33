"""Write the views of stored results into a run's folder."""

from softdebias.io.writing import write_bytes
from softdebias.report.csv_tables import run_csv, study_csv
from softdebias.report.figures import run_figures
from softdebias.report.html import run_html, study_html
from softdebias.report.latex import latex_table
from softdebias.report.run_tables import run_tables
from softdebias.report.study_views import study_figures, study_tables
from softdebias.report.style import own_style, rendered
from softdebias.results import Results, Study
from softdebias.store.folder import RunFolder


def publish(folder: RunFolder, record: Results | Study) -> dict[str, bytes]:
    """Write the figures, the tables and the report, and return the figures as PNG by name."""
    with own_style():
        figures = run_figures(record) if isinstance(record, Results) else study_figures(record)
        files = {name: rendered(figure) for name, figure in figures.items()}
    images = {name: formats["png"] for name, formats in files.items()}
    if isinstance(record, Results):
        page = run_html(record, images)
        tables = run_tables(record)
        sheets = run_csv(record)
    else:
        page = study_html(record, images)
        tables = study_tables(record)
        sheets = study_csv(record)
    for name, formats in files.items():
        for suffix, content in formats.items():
            write_bytes(folder.figure(name, suffix), content)
    for name, sheet in sheets.items():
        write_bytes(folder.table(name, "csv"), sheet)
    for table in tables:
        write_bytes(folder.table(table.name, "tex"), latex_table(table).encode())
    write_bytes(folder.report, page.encode())
    return images
