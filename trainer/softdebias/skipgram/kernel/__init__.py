"""The skip-gram step for a CPU, compiled by numba."""
