"""Our hook as a line for the shell: written, recognised, and compared with what it should be."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes.connecting.plans import Scope, hook_words
from oversight.runtimes.payloads import WAKES
from oversight.store.user_state.left_results import DECLINED, results_prefix

UNPINNED = msg(
    "An older release wrote its hook, which misses your decisions if the runtime has another "
    "XDG_CONFIG_HOME or XDG_STATE_HOME than this desk."
)

_HOMES = {"--config-home": "XDG_CONFIG_HOME", "--state-home": "XDG_STATE_HOME"}
# Part of the hook's line, which is the same in every language.
_FAILED = (
    "The oversight hook failed, so the answer is no. Its user can find out why with: oversight "
    "doctor"
)


def gate_line(runtime: str, scope: Scope, file: str) -> str:
    """Only exit status 2 refuses, and Gemini CLI wants a reason with it."""
    advice = (
        f"{_FAILED}. If oversight was uninstalled, its user can remove the hook: in {file}, "
        "delete each entry under hooks whose command names oversight."
    )
    # Through /bin/sh, because Codex uses the user's shell, and every shell reads this form.
    refuse = ["/bin/sh", "-c", f"echo {shlex.quote(advice)} >&2; exit 2"]
    return f"{_command(runtime, scope)} || {_joined(refuse)}"


def report_line(runtime: str, scope: Scope) -> str:
    """Python exits with 2 when its script is gone, which at a turn's end means "keep going"."""
    return f"{_command(runtime, scope)} || exit 1"


def result_line(runtime: str, scope: Scope) -> str:
    """Leaves the payload for the session's next hook, which takes a shell a few milliseconds. If
    none comes in a second, one starts for it. If it cannot be left, or is declined, it is reported
    at once."""
    prefix = results_of(runtime, scope)
    folder = _joined([os.path.dirname(prefix)])
    # With -p, or a program that an agent put on PATH would run outside its sandbox.
    leave = f'[ -d {folder} ] || command -p mkdir -p {folder}; command -p cat >"$f"'
    is_installed = '[ -x "$1" ] && [ -f "$3" ]'  # or no hook would ever take it away
    is_wanted = f'[ ! -e {_joined([prefix + DECLINED])}"$CLAUDE_PID" ] && ' if scope.is_user else ""
    later = 'command -p sleep 1; [ -e "$f" ] && exec "$@" --results <"$f"'
    return (
        f"{_command(runtime, scope, 'set -- ')} ; f={_joined([prefix])}$$; "
        f"if {is_wanted}{is_installed} && (umask 077; set -C; {leave}) 2>/dev/null; "
        f'then ({later}) >/dev/null 2>&1 & else "$@" || exit 1; fi'
    )


def results_of(runtime: str, scope: Scope) -> str:
    """How the paths of the files that its `result_line` leaves begin."""
    return results_prefix(runtime, _guarded(scope))


def leaves_results(line: str) -> bool:
    return " --results <" in line


def listener_line(runtime: str, scope: Scope, only_if: str) -> str:
    """Exit status 2 wakes the agent, and a hook that merely fails must not."""
    command = _command(runtime, scope, f"{only_if} || exit 0; ")
    return f"{command} --listen; [ $? = {WAKES} ] && exit 2; exit 0"


def is_listener(line: str) -> bool:
    return " --listen;" in line


def _command(runtime: str, scope: Scope, first: str = "") -> str:
    command = first + _joined(hook_words(runtime, _guarded(scope)))
    if not scope.above:
        return command
    # Claude Code runs this one anywhere in the repository, and it is for the workspace alone.
    start = 'at="${CLAUDE_PROJECT_DIR:-$PWD}/"; case ${at#' + shlex.quote(scope.above) + "}"
    return f"{start}{_condition(scope)} {command}"


def _guarded(scope: Scope) -> str | None:
    # Spelt apart from the workspace's own line, so that the two count as twins and judge once.
    return os.path.join(scope.path, "") if scope.above else scope.root


def _condition(scope: Scope) -> str:
    below = shlex.quote(f"/{os.path.relpath(scope.path, scope.above)}/")
    return f" in *{below}*) ;; *) exit 0;; esac;"


def is_for_another_folder(line: str, scope: Scope) -> bool:
    """The settings at a repository's top may serve several workspaces."""
    return _condition(scope) not in line if scope.above else line.startswith('at="$')


def unpinned_gate_line(runtime: str, root: str | None) -> str:
    """As the first release wrote it."""
    refuse = f"/bin/sh -c 'echo {_FAILED} >&2; exit 2'"
    return f"{_joined(unpinned(hook_words(runtime, root)))} || {refuse}"


def unpinned(words: list[str]) -> list[str]:
    return words[: -2 * len(_HOMES)]


def _joined(words: Sequence[str]) -> str:
    # A dollar sign stands apart, because Gemini CLI expands $NAME even inside quotes.
    return shlex.join(words).replace("$", "'\\$'")


def is_ours(line: str, runtime: str) -> bool:
    return bool(re.search(rf"oversight(/__main__\.py)?'? hook {runtime}\b", line))


def is_same(line: str, wanted: str) -> bool:
    """One install's interpreter goes by several names."""
    one, other = (re.sub(r"/python[\d.]*(?='? -)", "/python", s, count=1) for s in (line, wanted))
    return one == other


def words_of(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return []


def option_of(words: Sequence[str], name: str) -> str | None:
    return next((value for word, value in pairwise(words) if word == name), None)


def difference(file: str, found: Sequence[str], wanted: Sequence[str]) -> OversightError:
    """Why the hook in a file is not the one that `connect` would write."""
    theirs, ours = ((option_of(words, "-C") or "").rstrip(os.sep) for words in (found, wanted))
    if theirs and ours and theirs != ours:
        why = msg(
            "The hook in {0} names another folder, {1}: this project was copied or moved.",
            file,
            theirs,
        )
        return OversightError(why)
    for option, variable in _HOMES.items():
        theirs, ours = (option_of(words, option) or "" for words in (found, wanted))
        if theirs and theirs != ours:
            why = msg(
                "The hook in {0} has {1} as its {2}, and this desk has {3}, so decisions made "
                "here do not reach it.",
                file,
                theirs,
                variable,
                ours,
            )
            return OversightError(why)
    return OversightError(msg("The hook in {0} was edited, or is for another install.", file))
