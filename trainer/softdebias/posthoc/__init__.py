"""Debiasing finished vectors: vectors in, vectors out."""
