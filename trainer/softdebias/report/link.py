"""Build the address at which TensorBoard shows a run's verdict."""

import base64
import json
from pathlib import Path
from urllib.parse import quote

from softdebias.results import Results
from softdebias.store.folder import RunFolder
from softdebias.verdict.variant_runs import featured

# With more runs than this, most of TensorBoard's tabs start with none of them ticked.
MOST_RUNS_TICKED = 40


def tensorboard_place(results: Results) -> str:
    """Return the part of TensorBoard's address that follows the #.

    It opens the Text tab. For a large sweep, it also ticks the runs that matter most.
    """
    if len(results.variants) + len(results.noise_floor) + 2 <= MOST_RUNS_TICKED:
        return "text"
    folder = RunFolder(Path())
    runs = [
        folder.verdict,
        *(folder.variant(row.name, row.first.seed) for row in featured(results)),
    ]
    ticked = json.dumps(dict.fromkeys(map(str, runs), True), separators=(",", ":"))
    return f"text&runSelectionState={quote(base64.b64encode(ticked.encode()), safe='')}"
