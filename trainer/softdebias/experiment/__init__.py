"""The engine of `train`, `sweep` and `compare`: when to train, score, log and save."""
