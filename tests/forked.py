"""Real processes that start at once, since they are forked from one that has imported torch."""

import gc
import importlib
import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path

COMMAND = "import sys; from softdebias.cli import main; sys.exit(main(sys.argv[1:]))"
# For the start of a script. The collector would take a fifth of the time of its imports.
SELDOM_COLLECTING = "import gc; gc.set_threshold(500_000); "

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["softdebias.cli.commands", "softdebias.experiment.run", "softdebias.skipgram.kernel.step"]
)


def _run(script, arguments, environment, logs):
    gc.freeze()  # or else the collector touches, and so copies, all that was imported
    for number, name in enumerate(("out", "err"), 1):
        os.dup2(os.open(Path(logs, name), os.O_WRONLY | os.O_CREAT), number)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.argv = ["-c", *arguments]
    importlib.import_module("unpainted")
    importlib.import_module("softdebias.experiment.scheduler").LEAST_SECONDS_APART = 0
    exec(script, {"__name__": "__main__"})


class Forked:
    """As `python -c SCRIPT ARGUMENTS`."""

    def __init__(self, script, *arguments, environment=None):
        self._logs = tempfile.TemporaryDirectory()
        given = script, list(map(str, arguments)), dict(environment or os.environ), self._logs.name
        self._process = _CONTEXT.Process(target=_run, args=given, daemon=True)
        self._process.start()

    @property
    def is_running(self):
        return self._process.is_alive()

    def send_signal(self, number):
        os.kill(self._process.pid, number)

    def finish(self, timeout=120):
        """Its exit code, its output and its errors."""
        self._process.join(timeout)
        self._process.kill()
        with self._logs as logs:
            return self._process.exitcode, *(
                Path(logs, name).read_text() for name in ("out", "err")
            )
