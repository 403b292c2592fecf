"""What the server loads before its first fork. A worker imports anything else as a hook would."""

import pkgutil
import sys
from importlib import import_module

from oversight.api.warm.wire import fixed_at_start
from oversight.core.hashing import sha256
from oversight.engine.hook.calls import agent_commands, runtime_facts
from oversight.guard.call import Call, Setting
from oversight.guard.judge import judge
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.store.signing.sshsig import warm_up

_PACKAGES = ("guard", "engine.hook", "engine.sessions", "store.user_state")
_MODULES = (
    *("engine.budget", "engine.decisions.trust_problems", "engine.previews", "i18n.translation"),
    *("runtimes.transcripts.turns", "store.config.language", "store.config.prices"),
    *("store.masking", "store.snapshots.undo_lock"),
)
_NOWHERE = "/nonexistent"
_SAMPLE = "cd src && git status -s | grep -v 'x' > out.txt 2>&1; sed -n 1,9p a.py; npm test"


def preload() -> None:
    for name in _MODULES:
        import_module(f"oversight.{name}")
    for name in _PACKAGES:
        package = import_module(f"oversight.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    for name in ("ctypes", "psutil") if sys.platform == "darwin" else ():
        import_module(name)
    for runtime in map(runtime_named, RUNTIMES):
        _ = runtime.hooks, runtime.usage, runtime.prompts
    # Each of these loads something at its first use.
    warm_up()
    sha256(b"")
    fixed_at_start()
    _rehearse()


def _rehearse() -> None:
    """Judges a made-up call, which loads the grammar and compiles patterns."""
    root = f"{_NOWHERE}/project"
    config, state = (f"{_NOWHERE}/{name}/oversight" for name in ("config", "state"))
    setting = Setting(root, _NOWHERE, config, state, {}, {}, runtime_facts, agent_commands)
    judge(Call("shell", "Bash", {"command": _SAMPLE}, root, _SAMPLE), setting)
