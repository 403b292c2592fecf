"""Connects Gemini CLI, through the user's settings or a project's."""

import os

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes import HOOK_TIMEOUT
from oversight.runtimes.connecting.command_hooks import CommandHooks
from oversight.runtimes.connecting.plans import Plan, Reach, Scope
from oversight.runtimes.gemini_cli.hooks import KINDS
from oversight.store.folders import checkouts_of
from oversight.store.signing.keys import key_path


def user_file() -> str:
    home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    return os.path.abspath(os.path.join(home, ".gemini", "settings.json"))


_NAME = "oversight"
_GATES = ("BeforeAgent", "BeforeModel", "BeforeTool")
HOOKS = CommandHooks(
    "gemini-cli",
    ".gemini/settings.json",
    user_file,
    {event: {"name": _NAME, "timeout": HOOK_TIMEOUT * 1000} for event in _GATES},
    {event: {"name": _NAME} for event in KINDS if event not in _GATES},
    {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"},
    allows_comments=True,
)


def if_silent(scope: Scope) -> str:
    if scope.is_user:
        return msg("Start `gemini` anew, and trust the folder if it asks.")
    return msg("Start `gemini` anew in this very folder, and trust the folder if it asks.")


def reach(root: str) -> Reach:
    gap = msg(
        "Gemini CLI runs without these hooks when it starts in a folder below this one, or in a "
        "worktree that is added later."
    )
    return Reach([*map(Scope, checkouts_of(root))], gap=gap)


def connect(scope: Scope, protect: bool) -> Plan:
    plan = HOOKS.connect(scope, {("security", "toolSandboxing"): True} if protect else {})
    warnings = list(plan.warnings)
    if protect:
        warnings.append(
            msg(
                "Gemini CLI's tool sandbox makes your oversight folders read-only, but cannot "
                "hide your key. Make sure that it has a passphrase: ssh-keygen -p -f {0}",
                key_path(),
            )
        )
    return Plan(plan.edits, [if_silent(scope)], warnings)


def disconnect(scope: Scope, everything: bool) -> Plan:
    steps = [msg("Restart Gemini CLI: a running session keeps the hooks that it started with.")]
    return HOOKS.disconnect(scope, everything)._replace(steps=steps)


has_hook = HOOKS.has_hook


def check(scope: Scope) -> list[str]:
    _require_on(scope, *([Scope(user_file(), is_user=True)] if scope.root else []))
    return HOOKS.check(scope)


def check_switches(root: str) -> None:
    _require_on(Scope(root))


def _require_on(*scopes: Scope) -> None:
    """The first that sets `enabled` decides, and the lists of disabled hooks add up."""
    is_on = None
    for settings in map(HOOKS.settings, scopes):
        is_on = settings.get(["hooksConfig", "enabled"]) if is_on is None else is_on
        if is_on is False or _NAME in settings.listed(["hooksConfig", "disabled"]):
            raise OversightError(msg("{0} turns our hooks off under hooksConfig.", settings.path))
