"""`SkipGram.step` replayed as a CUDA graph: its kernels take longer to launch than to run."""

from dataclasses import replace

import torch

from softdebias.training.batches import Blocks
from softdebias.training.skipgram import Model, SkipGram


class _CapturedStep:
    def __init__(self, skipgram: SkipGram, model: Model, example: Blocks, damping: Model) -> None:
        self.model = model
        self._rate = model.inputs.new_zeros(())
        self.ratios = example.ratios
        self._copies = {
            name: getattr(example, name).clone()
            for name in ("centres", "outputs", "documents", "classes")
            if getattr(example, name) is not None
        }
        blocks = replace(example, **self._copies)
        self._graph = torch.cuda.CUDAGraph()
        # At rate 0 this changes nothing. It lets cuBLAS set itself up, which a capture cannot.
        skipgram.step(model, blocks, self._rate, damping)
        # The default stream for captures belongs to the first GPU that had one.
        with torch.cuda.graph(self._graph, stream=torch.cuda.Stream(model.inputs.device)):
            skipgram.step(model, blocks, self._rate, damping)

    def replay(self, blocks: Blocks, learning_rate: float) -> None:
        for name, copy in self._copies.items():
            copy.copy_(getattr(blocks, name))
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
                last = self._captured
                if last is None or last.model is not model or last.ratios is not step.ratios:
                    last = self._captured = _CapturedStep(self, model, step, damping)
                last.replay(step, learning_rate)
