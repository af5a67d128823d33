"""The word lists that define an attribute, and their rows in a vocabulary."""
