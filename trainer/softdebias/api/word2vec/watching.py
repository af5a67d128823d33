"""What gensim's callbacks see of a training: its events, its loss and its learning rate."""

from collections.abc import Sequence
from typing import Any


class Watching:
    """Keeps a model's running loss and learning rate current, and calls its callbacks."""

    def __init__(self, model: Any, callbacks: Sequence[Any]) -> None:
        self._model = model
        self.callbacks = callbacks
        model.running_training_loss = 0.0
        model.min_alpha_yet_reached = model.alpha

    def on_stride(self, progress: float, tokens: int, loss: float) -> None:
        """Take note of a stride of so many tokens, with their mean loss."""
        model = self._model
        model.min_alpha_yet_reached = model.alpha - (model.alpha - model.min_alpha) * progress
        if model.compute_loss:  # it is added to, so that a callback can reset it
            model.running_training_loss += tokens * loss

    def between_epochs(self) -> None:
        """Tell the callbacks that one epoch has ended and the next begins."""
        self.tell("on_epoch_end", "on_epoch_begin")

    def tell(self, *events: str) -> None:
        """Call the callbacks' methods of these names."""
        self._model.wv.norms = None
        for event in events:
            for callback in self.callbacks:
                getattr(callback, event)(self._model)
