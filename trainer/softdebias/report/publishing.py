"""Write the views of stored results into a run's folder."""

from softdebias.io.forks import in_forks
from softdebias.io.writing import write_bytes
from softdebias.report.csv_tables import run_csv, study_csv
from softdebias.report.figures import run_figures
from softdebias.report.html import run_html, study_html
from softdebias.report.latex import latex_table
from softdebias.report.plotting import Figure
from softdebias.report.run_tables import run_tables
from softdebias.report.study_views import study_figures, study_tables
from softdebias.report.style import FORMATS, own_style, rendered
from softdebias.results import Results, Study
from softdebias.store.folder import RunFolder
from softdebias.threads import thread_count


def publish(folder: RunFolder, record: Results | Study) -> dict[str, bytes]:
    """Write the figures, the tables and the report, and return the figures as PNG by name."""
    with own_style():
        figures = run_figures(record) if isinstance(record, Results) else study_figures(record)
        files = _rendered_side_by_side(figures)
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


def _rendered_side_by_side(figures: dict[str, Figure]) -> dict[str, dict[str, bytes]]:
    """Render each figure in every format."""
    # A layout is found once, and serves all formats. The large grid has none, so it can be split.
    whole = [name for name, figure in figures.items() if figure.get_layout_engine()]
    jobs = [(name, [suffix]) for name in figures if name not in whole for suffix in FORMATS]
    jobs += [(name, list(FORMATS)) for name in whole]
    done = in_forks(lambda job: rendered(figures[job[0]], job[1]), jobs, thread_count())
    files: dict[str, dict[str, bytes]] = {name: {} for name in figures}
    for (name, _), formats in zip(jobs, done, strict=True):
        files[name] |= formats
    return files
