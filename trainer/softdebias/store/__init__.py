"""A run's folder. No other code knows its file names."""
