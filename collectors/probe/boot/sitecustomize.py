"""Lends protocov to this Python, then runs the `sitecustomize` that this one hides. Even Python 2 may read this."""

import os
import sys

if __name__ == "sitecustomize":
    if sys.version_info >= (3, 6):  # noqa: UP036
        __import__("_protocov_boot").boot()

    _here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _here]
    _this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", _this)
