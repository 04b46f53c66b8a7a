"""The package's names that a caller does without. They are imported when one is first used."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .directory import *
    from .engine import *
    from .server import *
    from .skills.server import *
else:
    __all__ = ["__dir__", "__getattr__"]

    def _names():
        names = vars(sys.modules[__package__])
        for path in (".directory", ".engine", ".server", ".skills.server"):
            module = import_module(path, __package__)
            names.update((name, getattr(module, name)) for name in module.__all__)
        return names

    def __dir__():
        return list(_names())

    def __getattr__(name):
        if name.isidentifier() and find_spec(f".{name}", __package__):
            return import_module(f".{name}", __package__)
        # `import *` asks for `__all__`, and without one takes the names that are there.
        if (name == "__all__" or not name.startswith("_")) and name in (names := _names()):
            return names[name]
        raise AttributeError(f"module {__package__!r} has no attribute {name!r}")
