"""Write TensorBoard events on the caller's thread.

PyTorch's own writer uses a background thread, where a full disk prints a traceback and can hang.
"""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import FileWriter, SummaryWriter

PREFIX = "events.out.tfevents."


class _DirectFileWriter(FileWriter):
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        # A running TensorBoard goes on to a new file only if its name sorts last.
        self._file = (folder / f"{PREFIX}{time.time_ns()}").open("wb")
        self.add_event(Event(file_version="brain.Event:2"))
        # A START event makes TensorBoard forget what it read from the run's earlier files.
        self.add_event(Event(session_log=SessionLog(status=SessionLog.START)))

    def get_logdir(self) -> str:
        return str(self._folder)

    def add_event(
        self, event: Event, step: int | None = None, walltime: float | None = None
    ) -> None:
        event.wall_time = walltime or time.time()
        event.step = step or 0
        RecordWriter(self._file).write(event.SerializeToString())

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()


class EventWriter(SummaryWriter):
    """A `SummaryWriter` that writes each event to its file on the caller's thread."""

    def __init__(self, folder: Path) -> None:
        self.events = _DirectFileWriter(folder)
        super().__init__(str(folder))

    def _get_file_writer(self) -> FileWriter:
        return self.events
