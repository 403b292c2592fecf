"""Finds our own modules more quickly than Python does."""

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader


class _OwnModuleFinder:
    """Goes straight to a file of ours. Python's finders list each folder and try every suffix,
    which for a hundred small modules is a twentieth of a command's work."""

    @staticmethod
    def find_spec(name: str, path: list[str], target: object = None) -> ModuleSpec | None:
        if not name.startswith("oversight."):
            return None
        stem = f"{path[0]}/{name.rpartition('.')[2]}"
        is_package = os.access(f"{stem}/__init__.py", os.F_OK)
        file = f"{stem}/__init__.py" if is_package else f"{stem}.py"
        if not (is_package or os.access(file, os.F_OK)):
            return None
        spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
        spec.submodule_search_locations, spec.has_location = [stem] if is_package else None, True
        return spec


def install_finder() -> None:
    sys.meta_path.insert(0, _OwnModuleFinder)  # type: ignore[arg-type]
