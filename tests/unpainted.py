"""On import, a run's figures are still built, but not painted, which would take seconds."""

from softdebias.report import publishing
from softdebias.report.plotting import Figure
from softdebias.report.style import rendered

BLANK = rendered(Figure(figsize=(1, 1)), ["png"])
publishing.rendered = lambda figure: BLANK
