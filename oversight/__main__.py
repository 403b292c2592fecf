"""The `oversight` command."""

import gc
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

# Most of what a command makes is modules and runs, which stay, so Python's 700 is work in vain.
_OBJECTS_PER_COLLECTION = 50_000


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


def main() -> None:
    argv = sys.argv[1:]
    sys.meta_path.insert(0, _OwnModuleFinder)  # type: ignore[arg-type]
    if argv[:1] == ["hook"]:
        from oversight.cli.hook import hook_process, read_line

        # The forms that `connect` writes run before every tool call, so they skip the parser.
        if line := read_line(argv[1:]):
            hook_process(line)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    from oversight.cli.main import run

    status = run(argv)
    gc.freeze()  # or leaving would walk them all once more
    sys.exit(status)


if __name__ == "__main__":
    main()
