"""Skip-gram with negative sampling under a projection penalty. Nothing here does I/O."""
