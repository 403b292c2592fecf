"""`hook`: one payload in, one answer out. Whatever goes wrong here, the answer is no."""

import gc
import json
import os
import sys
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from oversight.runtimes import RUNTIMES, part_of
from oversight.workspace.signals import Reply, Signal

if TYPE_CHECKING:
    from argparse import Namespace

LARGEST_PAYLOAD = 64 * 1024 * 1024

_REFUSES_IN_EVERY_RUNTIME = 2


class HookLine(NamedTuple):
    runtime: str
    folder: str | None = None
    user: bool = False
    # Those of the desk that connected it, whatever the runtime's own variables say.
    config_home: str | None = None
    state_home: str | None = None


_WITH_VALUE = {"-C": "folder", "--config-home": "config_home", "--state-home": "state_home"}


def read_line(words: list[str]) -> HookLine | None:
    """The words after `hook`, or None if they are for the parser, such as --help."""
    if not words or words[0].startswith("-"):
        return None
    given: dict[str, Any] = {}
    rest = iter(words[1:])
    for word in rest:
        if word == "--user":
            given["user"] = True
        elif word in _WITH_VALUE and (value := next(rest, None)) is not None:
            given[_WITH_VALUE[word]] = value
        else:
            return None
    return HookLine(words[0], **given)


def from_arguments(args: "Namespace") -> NoReturn:
    hook_process(HookLine(**{k: v for k, v in vars(args).items() if k in HookLine._fields}))


def hook_process(line: HookLine) -> NoReturn:
    gc.disable()  # the process is brief, and nearly all that it makes is modules, which stay
    status = _REFUSES_IN_EVERY_RUNTIME
    try:
        homes = {"XDG_CONFIG_HOME": line.config_home, "XDG_STATE_HOME": line.state_home}
        os.environ.update({name: os.path.abspath(home) for name, home in homes.items() if home})
        given = sys.stdin.buffer.read(LARGEST_PAYLOAD + 1)
        out, err, answered = answer(line.runtime, line.folder, given, for_user=line.user)
        for stream, text in ((sys.stdout, out), (sys.stderr, err)):
            stream.buffer.write(text.encode(errors="backslashreplace"))
            stream.buffer.flush()
        status = answered
    except BaseException as error:
        print(f"oversight failed, so the answer is no: {error!r}", file=sys.stderr, flush=True)
    finally:
        os._exit(status)  # everything is synced, and tearing Python down takes milliseconds


def answer(
    runtime: str, folder: str | None, given: bytes, *, for_user: bool = False
) -> tuple[str, str, int]:
    """What to print on standard output and on standard error, and the exit status."""
    if runtime not in RUNTIMES:
        raise ValueError(f"{runtime} is not one of {', '.join(RUNTIMES)}")
    hooks = part_of(runtime, "hooks")
    payload: dict[str, Any] = {}
    kind = "call"
    try:
        if len(given) > LARGEST_PAYLOAD:
            raise ValueError(f"the payload is larger than {LARGEST_PAYLOAD:,} bytes")
        payload = dict(json.loads(given))
        signal = hooks.read(payload)
        kind = signal.kind
        reply = _respond(runtime, hooks, signal, folder, for_user)
    except Exception as error:
        failure = f"oversight could not judge this, so the answer is no: {error}"
        if kind not in ("call", "prompt", "model", "unhook"):
            # It has happened already, and refusing a turn's end would make the agent go on.
            out, _, status = hooks.answer(payload, Reply("pass"))
            return out, f"oversight could not record this: {error}\n", status
        reply = Reply("halt" if kind in ("prompt", "model") else "deny", failure)
    result: tuple[str, str, int] = hooks.answer(payload, reply)
    return result


def _respond(name: str, hooks: Any, signal: Signal, folder: str | None, for_user: bool) -> Reply:
    from oversight.store.folders import find_root, project_of
    from oversight.workspace.hook import judge_call, respond
    from oversight.workspace.visit import Runtime
    from oversight.workspace.workspace import Workspace

    workspace = Workspace(project_of(folder) if folder else find_root(signal.cwd))
    runtime = Runtime(
        name,
        hooks.TELLS_AGENTS_APART,
        hooks.LONGEST_HOLD,
        hooks.CARRIES_CONTEXT,
        part_of(name, "usage").read_new,
    )
    if os.environ.get("OVERSIGHT_PROBE"):
        # `connect` tests the whole path. It only ever says no, so it is no way round the guard.
        if not for_user:
            workspace.require_initialised()
        if signal.call:
            judge_call(workspace.root, signal)
        return Reply("deny", "This is oversight's probe, and the hook works.")
    if folder is None and not workspace.own.is_present():
        return Reply("pass")  # a hook set up for every project, in one that nobody oversees
    reply = respond(workspace, runtime, signal, os.environ.get("OVERSIGHT_RUN"))
    if not reply.message:
        return reply
    from oversight.store.language import follow_settings_of, tr

    follow_settings_of(lambda: workspace.root)
    return reply._replace(message="\n".join(map(tr, reply.message.split("\n"))))
