"""A scripted session whose client asks its own user, with the hook in a process of its own."""

import json
import subprocess

from tests.session import Session, until
from tests.support import OVERSIGHT


def question(text, *labels, multiple=False):
    options = [{"label": label, "description": f"All about {label}"} for label in labels]
    return {"question": text, "header": "Q", "options": options, "multiSelect": multiple}


DATABASE = question("Which database?", "Postgres", "SQLite")
EXTRAS = question("Which extras?", "Cache", "Search", "Mail", multiple=True)


class Asking(Session):
    def asks(self, given, tool="Bash", runtime="claude-code", line=()):
        self.call(given, tool)
        return self.asks_again(runtime, line)

    def asks_again(self, runtime="claude-code", line=()):
        fields = {key: self.last[key] for key in ("tool_name", "tool_input")}
        words = [*OVERSIGHT, "hook", runtime, *(line or ("-C", str(self.office.root)))]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        hook = subprocess.Popen(words, text=True, **pipes)
        hook.stdin.write(json.dumps(self.payload("PermissionRequest", **fields)))
        hook.stdin.close()
        hook.stdin = None
        return hook

    def card(self):
        return until(lambda: self.status()["requests"])[-1]


def decision_of(hook):
    """None if the hook left the prompt to the client's own user."""
    out, _ = hook.communicate(timeout=60)
    assert hook.returncode == 0
    return json.loads(out)["hookSpecificOutput"]["decision"] if out else None
