"""The debiasing methods: `training` acts during training, and `posthoc` on finished vectors."""
