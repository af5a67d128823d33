"""Edits of finished vectors. `edit` has the contract, and `table` the list."""
