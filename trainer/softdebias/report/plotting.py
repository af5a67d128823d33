"""Import Matplotlib safely, whatever backend the host program or notebook has set."""

import os
import sys
from contextlib import suppress

# Jupyter names a backend that may not be installed here, and the import would fail on it.
_backend = os.environ.pop("MPLBACKEND", None)
_is_first_import = "matplotlib" not in sys.modules
try:
    import matplotlib
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.style import context as style_context
finally:
    if _backend is not None:
        os.environ["MPLBACKEND"] = _backend
if _backend and _is_first_import:
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = _backend

__all__ = ["Axes", "Figure", "style_context"]
