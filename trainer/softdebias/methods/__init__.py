"""All that debiases: in training, and afterwards."""
