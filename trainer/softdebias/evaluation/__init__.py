"""Vectors in, numbers out."""
