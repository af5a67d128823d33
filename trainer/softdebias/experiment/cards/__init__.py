"""The card that comes with written vectors: how they were made, and what was measured."""
