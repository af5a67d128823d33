"""What the scores mean: intervals, a ranking, and a recommendation."""
