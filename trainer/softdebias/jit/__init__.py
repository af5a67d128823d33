"""Compiling functions with numba, and keeping their machine code."""
