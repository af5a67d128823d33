"""`SkipGram.step` replayed as a CUDA graph: its kernels take longer to launch than to run."""

import torch

from softdebias.training.batches import Blocks
from softdebias.training.skipgram import Model, SkipGram


class _CapturedStep:
    def __init__(self, skipgram: SkipGram, model: Model, example: Blocks, damping: Model) -> None:
        self.model = model
        self._rate = model.inputs.new_zeros(())
        self._blocks = blocks = Blocks(
            example.centres.clone(), example.outputs.clone(), example.documents.clone(), 0
        )
        self._graph = torch.cuda.CUDAGraph()
        # At rate 0 this changes nothing. It lets cuBLAS set itself up, which a capture cannot.
        skipgram.step(model, blocks, self._rate, damping)
        with torch.cuda.graph(self._graph):
            skipgram.step(model, blocks, self._rate, damping)

    def replay(self, blocks: Blocks, learning_rate: float) -> None:
        self._blocks.centres.copy_(blocks.centres)
        self._blocks.outputs.copy_(blocks.outputs)
        self._blocks.documents.copy_(blocks.documents)
        self._rate.fill_(learning_rate)
        self._graph.replay()


class GraphedSkipGram(SkipGram):
    _captured: _CapturedStep | None = None

    def descend(self, model: Model, blocks: Blocks, learning_rate: float, damping: Model) -> None:
        with torch.cuda.device(model.inputs.device):
            for step in blocks.steps(self.blocks_per_step):
                if len(step) < self.blocks_per_step:
                    self.step(model, step, learning_rate, damping)
                    continue
                if self._captured is None or self._captured.model is not model:
                    self._captured = _CapturedStep(self, model, step, damping)
                self._captured.replay(step, learning_rate)
