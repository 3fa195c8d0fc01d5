"""Keeps Dash out of the pytest runs of a project that has it only because protocov needs it.

Dash registers a pytest plugin, and loading that imports all of Dash. pytest loads plugins in the order of a folder
listing, so ours cannot be sure to come first and block it. Instead, protocov.pth imports this module into a Python
that is about to run pytest, and pytest then finds an empty plugin already loaded.

PYTEST_DONT_REWRITE: this is imported before pytest starts, which would otherwise warn.
"""

import sys
from importlib.machinery import PathFinder
from types import ModuleType

PLUGIN = "dash.testing.plugin"

# That module comes with `dash[testing]`, without which the plugin does nothing.
if not PathFinder.find_spec("dash_testing_stub"):
    sys.modules.setdefault(PLUGIN, ModuleType(PLUGIN))
