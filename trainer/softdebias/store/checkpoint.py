"""Training state on disk: safetensors, with the rest as JSON in its header."""

import zlib
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from softdebias.geometry import Matrix
from softdebias.io.writing import atomic_path
from softdebias.results import History
from softdebias.skipgram.loop import Position, State
from softdebias.skipgram.step import Model
from softdebias.store.json_files import Versioned, damaged, decode_record
from softdebias.upgrade import records as upgrade

_EXTRA_ROWS = "riders"  # the stored name of the planted spellings


class _Header(Versioned, kw_only=True):
    checksums: dict[str, int] = msgspec.field(default_factory=dict)


Header = TypeVar("Header", bound=_Header)


class _CheckpointHeader(_Header):
    position: Position
    history: History


def save_checkpoint(path: Path, state: State, history: History) -> None:
    """Write a training's tables, position and history to `path`, atomically."""
    model = state.model
    tensors = {"inputs": model.word_vectors, "outputs": model.outputs}
    if len(model.extra_rows):
        tensors[_EXTRA_ROWS] = model.extra_rows
    _save(path, tensors, _CheckpointHeader(state.position, history))


def load_checkpoint(path: Path, device: torch.device) -> tuple[State, History]:
    """Read a training's state onto `device`, with its history. Refuse a damaged file."""
    header, tensors = _load(path, _CheckpointHeader, "inputs", "outputs")
    inputs = tensors.pop("inputs")
    if _EXTRA_ROWS in tensors:
        inputs = torch.from_numpy(np.concatenate([inputs.numpy(), tensors[_EXTRA_ROWS].numpy()]))
    return State(Model(inputs, tensors["outputs"]).to(device), header.position), header.history


def checkpoint_progress(path: Path) -> float:
    """Return the share of its training that a checkpoint has reached, or 0 if there is none."""
    return _load(path, _CheckpointHeader)[0].position.progress if path.exists() else 0.0


def save_note(path: Path, scores: Matrix) -> None:
    """Write one array as float32, such as what a lever needs to know of the baseline."""
    _save(path, {"scores": torch.from_numpy(scores).float().contiguous()}, _Header())


def load_note(path: Path) -> Matrix:
    """Read the array that `save_note` wrote."""
    return _load(path, _Header, "scores")[1]["scores"].numpy()


def _save(path: Path, tensors: dict[str, Tensor], header: _Header) -> None:
    tensors = {name: tensor.cpu() for name, tensor in tensors.items()}
    header.checksums = _checksums(tensors)
    metadata = {"softdebias": msgspec.json.encode(header).decode()}
    with atomic_path(path) as partial:
        try:
            safetensors.torch.save_file(tensors, partial, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(None, str(error), str(path)) from None


def _load(path: Path, kind: type[Header], *names: str) -> tuple[Header, dict[str, Tensor]]:
    """Read a file's header and, if `names` are given, all its tensors, which must include them."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            upgraded = upgrade.checkpoint if kind is _CheckpointHeader else dict
            header = decode_record(file.metadata()["softdebias"], kind, path, upgraded)
            # Copy, since training must not write into the mapped file. numpy copies get huge pages.
            wanted = {*names, *file.keys()} if names else set()
            tensors = {
                name: torch.from_numpy(file.get_tensor(name).numpy().copy()) for name in wanted
            }
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(path, error) from None
    if names and header.checksums and header.checksums != _checksums(tensors):
        raise damaged(path, "its checksum differs")
    return header, tensors


def _checksums(tensors: dict[str, Tensor]) -> dict[str, int]:
    return {name: zlib.crc32(tensor.numpy().data) for name, tensor in tensors.items()}
