"""Directions in an embedding."""
