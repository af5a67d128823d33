"""`SkipGram.step` replayed as a CUDA graph: its kernels take longer to launch than to run."""

import threading
from dataclasses import replace

import torch
from torch import Tensor

from softdebias.skipgram.batches import Blocks
from softdebias.skipgram.step import Model, SkipGram, most_load

_capturing = threading.Lock()  # PyTorch allows one capture at a time in a process


class _CapturedStep:
    """One step recorded as a CUDA graph, with the input tensors that each replay fills."""

    def __init__(
        self, skipgram: SkipGram, model: Model, example: Blocks, frozen: Tensor | None
    ) -> None:
        self._model = model
        self._frozen = frozen
        self._rate = model.inputs.new_zeros(())
        self._most_load = model.inputs.new_ones(())
        self._ratios = example.ratios
        self._copies = {
            name: getattr(example, name).clone()
            for name in ("centres", "outputs", "documents", "classes")
            if getattr(example, name) is not None
        }
        blocks = replace(example, **self._copies)
        self._graph = torch.cuda.CUDAGraph()
        # At rate 0 this changes nothing. It lets cuBLAS set itself up, which a capture cannot.
        skipgram.step(model, blocks, self._rate, self._most_load, frozen)
        # The default stream for captures belongs to the first GPU that had one.
        stream = torch.cuda.Stream(model.inputs.device)
        # In the default mode, a capture fails if any other thread allocates GPU memory meanwhile.
        capture = torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local")
        with _capturing, capture:
            skipgram.step(model, blocks, self._rate, self._most_load, frozen)

    def fits(self, model: Model, blocks: Blocks, frozen: Tensor | None) -> bool:
        """Return whether the graph can be replayed. It is bound to the memory of these tensors."""
        return self._model is model and self._ratios is blocks.ratios and self._frozen is frozen

    def replay(self, blocks: Blocks, learning_rate: float) -> None:
        """Run the recorded step on these blocks."""
        for name, copy in self._copies.items():
            copy.copy_(getattr(blocks, name))
        self._rate.fill_(learning_rate)
        self._most_load.fill_(most_load(learning_rate))
        self._graph.replay()


class GraphedSkipGram(SkipGram):
    """A `SkipGram` for a GPU, which records one step and replays it for the others."""

    _captured: _CapturedStep | None = None

    def descend(
        self, model: Model, blocks: Blocks, learning_rate: float, frozen: Tensor | None = None
    ) -> None:
        """Train on all the blocks. A short last step does not fit the graph, and runs directly."""
        with torch.cuda.device(model.inputs.device):
            for step in blocks.steps(self.blocks_per_step):
                if len(step) < self.blocks_per_step:
                    self.step(model, step, learning_rate, most_load(learning_rate), frozen)
                    continue
                last = self._captured
                if last is None or not last.fits(model, step, frozen):
                    last = self._captured = _CapturedStep(self, model, step, frozen)
                last.replay(step, learning_rate)
