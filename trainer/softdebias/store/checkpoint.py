"""Training state on disk: safetensors, with the rest as JSON in its header."""

from pathlib import Path

import msgspec
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from softdebias.errors import InputError
from softdebias.files.writing import atomic_path
from softdebias.geometry.subspace import Matrix
from softdebias.store.records import History, Record, Versioned, decode_record
from softdebias.training.loop import Position, State
from softdebias.training.skipgram import Model


class _CheckpointHeader(Versioned):
    position: Position
    history: History


def save_checkpoint(path: Path, state: State, history: History) -> None:
    _save(path, state.model.tables(), _CheckpointHeader(state.position, history))


def load_checkpoint(path: Path, device: torch.device) -> tuple[State, History]:
    header, tensors = _load(path, _CheckpointHeader, "inputs", "outputs")
    return State(Model(**tensors).to(device), header.position), header.history


def checkpoint_progress(path: Path) -> float:
    return _load(path, _CheckpointHeader)[0].position.progress if path.exists() else 0.0


def save_note(path: Path, scores: Matrix) -> None:
    _save(path, {"scores": torch.from_numpy(scores).float().contiguous()}, Versioned())


def load_note(path: Path) -> Matrix:
    return _load(path, Versioned, "scores")[1]["scores"].numpy()


def _save(path: Path, tensors: dict[str, Tensor], header: Versioned) -> None:
    metadata = {"softdebias": msgspec.json.encode(header).decode()}
    with atomic_path(path) as partial:
        try:
            safetensors.torch.save_file(tensors, partial, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(None, str(error), str(path)) from None


def _load(path: Path, kind: type[Record], *names: str) -> tuple[Record, dict[str, Tensor]]:
    """With `names`, all of the tensors, which must include these."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = decode_record(file.metadata()["softdebias"], kind, path)
            # Cloned, since training must not write into the file's mapping.
            wanted = {*names, *file.keys()} if names else set()
            return header, {name: file.get_tensor(name).clone() for name in wanted}
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError, TypeError) as error:
        problem = f"the file is damaged ({error}). Delete it and resume: it is trained again."
        raise InputError(path, problem) from None
