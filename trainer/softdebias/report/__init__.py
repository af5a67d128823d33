"""Show stored results as terminal tables, figures, TensorBoard logs, CSV and HTML."""
