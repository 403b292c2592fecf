"""Connects Gemini CLI, through the project's settings."""

from oversight.core.errors import OversightError
from oversight.runtimes.command_hooks import CommandHooks
from oversight.runtimes.connecting import Plan
from oversight.runtimes.gemini_cli.hooks import KINDS
from oversight.runtimes.payloads import HOOK_TIMEOUT
from oversight.store.keys import key_path

TITLE = "Gemini CLI"
HALT = (
    "A halt refuses every call, prompt and model request of the agent and its sub-agents, which "
    "cannot be told apart. It cannot end a command that is already running."
)
IF_SILENT = (
    "Start `gemini` anew in this very folder, and trust the folder if it asks. Started in a "
    "folder below, it runs without the hooks."
)

_NAME = "oversight"
_GATES = ("BeforeAgent", "BeforeModel", "BeforeTool")
HOOKS = CommandHooks(
    "gemini-cli",
    ".gemini/settings.json",
    {event: {"name": _NAME, "timeout": HOOK_TIMEOUT * 1000} for event in _GATES},
    {event: {"name": _NAME} for event in KINDS if event not in _GATES},
    {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"},
    allows_comments=True,
)


def connect(root: str, protect: bool) -> Plan:
    plan = HOOKS.connect(root, {("security", "toolSandboxing"): True} if protect else {})
    warnings = list(plan.warnings)
    if protect:
        warnings.append(
            "Gemini CLI's tool sandbox makes your oversight folders read-only, but cannot hide "
            f"your key. Make sure that it has a passphrase: ssh-keygen -p -f {key_path()}"
        )
    return Plan(plan.edits, [IF_SILENT], warnings)


def disconnect(root: str) -> Plan:
    steps = ["Restart Gemini CLI: a running session keeps the hooks that it started with."]
    return HOOKS.disconnect(root)._replace(steps=steps)


def check(root: str) -> None:
    HOOKS.check(root)
    settings = HOOKS.settings(root)
    is_off = settings.get(["hooksConfig", "enabled"]) is False
    if is_off or _NAME in settings.listed(["hooksConfig", "disabled"]):
        raise OversightError(f"{settings.path} turns our hooks off under hooksConfig.")
