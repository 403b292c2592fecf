"""`explain`: the guard's verdict on a shell command, which is not run."""

import os
import shlex

from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.engine.context import Context
from oversight.engine.hook.calls import destinations, setting_for, sparing
from oversight.engine.hook.classes import classes_for
from oversight.engine.previews import Previewer
from oversight.guard.call import Call
from oversight.guard.judge import judge
from oversight.i18n.message import msg, term


def explain(context: Context, command: list[str]) -> Result:
    root = context.workspace.root
    # One argument is a script. Several are a command's words, which the user's shell has split.
    if len(command) > 1 and len(command[0].split()) > 1 and not os.path.exists(command[0]):
        raise OversightError(msg("Give one command: either in one pair of quotes, or as words."))
    script = command[0] if len(command) == 1 else _joined(command)
    folder = root if context.folder else os.path.realpath(os.getcwd())
    verdict = judge(
        Call("shell", "shell", {"command": script}, folder, script), sparing(setting_for(root))
    )
    heading = term(verdict.verdict)
    if verdict.reason:
        heading = msg("{0} ({1})", heading, term(verdict.reason))
    as_json = {"verdict": verdict.verdict, "reason": verdict.reason, "why": verdict.why}
    lines = [msg("{0}: {1}", heading, verdict.why)]
    offered, plain, _ = classes_for(verdict, destinations(verdict), Previewer(verdict).pushes)
    if plain:
        lines.append(msg("A grant would cover: {0}", plain))
        place = offered.index(plain)
        lines += (msg("A narrower one would cover: {0}", each) for each in offered[:place])
        lines += (msg("A wider one would cover: {0}", each) for each in offered[place + 1 :])
    return Result(as_json, lines)


def _joined(words: list[str]) -> str:
    """Only a word with space in it was quoted as text; `~`, `$HOME` and `|` keep their meaning."""
    is_text = [len(word.split()) != 1 or bool(set(word) & set("'\"()#\\")) for word in words]
    return " ".join(shlex.quote(w) if quote else w for w, quote in zip(words, is_text, strict=True))
