"""What each command does: when to train, score, log and save."""
