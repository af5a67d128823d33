"""Views of stored results: terminal tables, figures, TensorBoard, CSV and HTML."""
