"""Training state on disk: safetensors, with the rest as JSON in its header."""

from pathlib import Path
from typing import TypeVar

import msgspec
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from softdebias.errors import InputError
from softdebias.experiments.history import History
from softdebias.files.writing import atomic_path
from softdebias.geometry.subspace import Matrix
from softdebias.training.loop import Position, State
from softdebias.training.skipgram import Model

FORMAT_VERSION = 1


class _Header(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION


class _CheckpointHeader(_Header):
    position: Position
    history: History


Header = TypeVar("Header", bound=_Header)


def save_checkpoint(path: Path, state: State, history: History) -> None:
    _save(path, vars(state.model), _CheckpointHeader(state.position, history))


def load_checkpoint(path: Path, device: torch.device) -> tuple[State, History]:
    header, tensors = _load(path, _CheckpointHeader, "inputs", "outputs")
    return State(Model(*tensors).to(device), header.position), header.history


def checkpoint_progress(path: Path) -> float:
    return _load(path, _CheckpointHeader)[0].position.progress if path.exists() else 0.0


def save_leanings(path: Path, scores: Matrix) -> None:
    _save(path, {"scores": torch.from_numpy(scores).float().contiguous()}, _Header())


def load_leanings(path: Path) -> Matrix:
    return _load(path, _Header, "scores")[1][0].numpy()


def _save(path: Path, tensors: dict[str, Tensor], header: _Header) -> None:
    metadata = {"softdebias": msgspec.json.encode(header).decode()}
    with atomic_path(path) as partial:
        try:
            safetensors.torch.save_file(tensors, partial, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(None, str(error), str(path)) from None


def _load(path: Path, kind: type[Header], *names: str) -> tuple[Header, list[Tensor]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            text = file.metadata()["softdebias"]
            if msgspec.json.decode(text, type=_Header).format_version > FORMAT_VERSION:
                raise InputError(path, "a newer softdebias wrote this file. Upgrade softdebias.")
            # Cloned, since training must not write into the file's mapping.
            return msgspec.json.decode(text, type=kind), [file.get_tensor(n).clone() for n in names]
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError, TypeError) as error:
        raise InputError(
            path, f"the file is damaged ({error}). Delete it and resume: it is trained again."
        ) from None
