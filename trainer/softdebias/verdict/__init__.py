"""Turn a run's scores into intervals, a ranking and a recommendation."""
