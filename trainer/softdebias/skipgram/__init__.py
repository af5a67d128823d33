"""Skip-gram with negative sampling, and hooks for the levers. Nothing here does I/O.

On a GPU the loop imports only torch and numpy, so that it can be measured on a bare image.
"""
