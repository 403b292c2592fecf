import os

from oversight.runtimes import HOOK_TIMEOUT
from oversight.runtimes.connecting.command_hooks import CommandHooks
from oversight.runtimes.connecting.plans import Reach, Scope


def user_file():
    return os.path.expanduser("~/.trial/hooks.json")


HOOKS = CommandHooks(
    "trial",
    ".trial/hooks.json",
    user_file,
    gates={"BeforeTool": {"timeout": HOOK_TIMEOUT}},
    reports={},
    shell_call={"hook_event_name": "BeforeTool", "tool_name": "shell"},
)
check, disconnect, has_hook = HOOKS.check, HOOKS.disconnect, HOOKS.has_hook


def connect(scope, protect):
    return HOOKS.connect(scope, {})


def reach(root):
    return Reach([Scope(root)])


def if_silent(scope):
    return "Start `trial` again."


def check_switches(root):
    """No setting turns its hooks off."""
