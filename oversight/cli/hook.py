"""`hook`: one payload in, one answer out. Whatever goes wrong here, the answer is no."""

import gc
import os
import sys
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from oversight.api.commands.dispatch import Context

_REFUSES_IN_EVERY_RUNTIME = 2
_WITH_VALUE = {"-C": "folder", "--config-home": "config_home", "--state-home": "state_home"}


def read_line(words: list[str]) -> dict[str, Any] | None:
    """The words after `hook`, or None if they are for the parser, such as --help."""
    if not words or words[0].startswith("-"):
        return None
    given: dict[str, Any] = {"runtime": words[0]}
    rest = iter(words[1:])
    for word in rest:
        if word in ("--user", "--listen"):
            given[word[2:]] = True
        elif word in _WITH_VALUE and (value := next(rest, None)) is not None:
            given[_WITH_VALUE[word]] = value
        else:
            return None
    return given


def from_arguments(context: "Context", **arguments: Any) -> NoReturn:
    hook_process({**arguments, "folder": context.folder})


def hook_process(arguments: dict[str, Any]) -> NoReturn:
    gc.disable()  # the process is brief, and nearly all that it makes is modules, which stay
    status = _REFUSES_IN_EVERY_RUNTIME
    try:
        from oversight.api.hook import LARGEST_PAYLOAD, HookLine, answer_for

        line = HookLine(**arguments)
        homes = {"XDG_CONFIG_HOME": line.config_home, "XDG_STATE_HOME": line.state_home}
        os.environ.update({name: os.path.abspath(home) for name, home in homes.items() if home})
        out, err, answered = answer_for(line, sys.stdin.buffer.read(LARGEST_PAYLOAD + 1))
        for stream, text in ((sys.stdout, out), (sys.stderr, err)):
            stream.buffer.write(text.encode(errors="backslashreplace"))
            stream.buffer.flush()
        status = answered
    except BaseException as error:
        # In English, since what failed may be the loading of any module of ours.
        print(f"oversight failed, so the answer is no: {error!r}", file=sys.stderr, flush=True)
    finally:
        os._exit(status)  # everything is synced, and tearing Python down takes milliseconds
