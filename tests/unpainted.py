"""On import, a run's figures are still built, but not painted, which would take seconds."""

from softdebias.report import publishing, tensorboard_logs
from softdebias.report.plotting import Figure
from softdebias.report.style import rendered

BLANK = rendered(Figure(figsize=(1, 1)), ["png"])
publishing.rendered = tensorboard_logs.rendered = lambda *_: BLANK
