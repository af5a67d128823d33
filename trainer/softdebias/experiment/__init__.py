"""The engine behind `train` and `sweep`: when to train, score, log and save."""
