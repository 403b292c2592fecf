"""The hook starts before every tool call, and most of its time is spent importing."""

import json
import subprocess
import sys

import pytest

from oversight.runtimes.connecting.plans import hook_words
from tests.session import Session, heard

HEAVY = {
    *("argparse", "asyncio", "cryptography", "dataclasses", "genai_prices", "inspect", "logging"),
    *("msgspec", "pathlib", "pydantic", "random", "rich", "shutil", "sqlite3", "subprocess"),
    *("tempfile", "textual", "threading", "tomllib", "urllib", "watchfiles", "tree_sitter_bash"),
    *("datetime", "hashlib", "shlex"),
    *("oversight.cli.main", "oversight.ui", "oversight.features.ladder", "oversight.sources"),
}


def imports_of(words, payload=None):
    python, *rest = words
    ran = subprocess.run(
        [python, "-X", "importtime", *rest],
        input=json.dumps(payload),
        capture_output=True,
        text=True,
    )
    assert heard(ran.stdout, "", ran.returncode).action == "pass"
    return {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Bash", {"command": "cd src && git status | grep -c x > out.txt; npm test"}),
        ("Edit", {"file_path": "src/app.py"}),
    ],
)
def test_an_allowed_call_loads_nothing_heavy(office, tool, given):
    session = Session(office)
    words = hook_words("claude-code", str(office.root))
    for _ in range(2):  # the first one fills the caches of settings and prices
        session.respond(100)
        loaded = imports_of(words, session.payload("PreToolUse", **session.fields(given, tool)))
    loaded -= imports_of([*words[:2], "-c", ""])
    assert not HEAVY & loaded
    assert ("tree_sitter" in loaded) == (tool == "Bash")


def test_no_type_in_quotes_starts_the_compiler():
    """As one does in a NamedTuple or a TypedDict."""
    modules = "oversight.api.hook, oversight.engine.hook.respond, oversight.engine.hook.routing"
    code = (
        "import typing; typing.ForwardRef.__init__ = lambda _, text, **__: exit(text); "
        f"import {modules}, oversight.runtimes.claude_code.usage, oversight.guard.shell.walker"
    )
    ran = subprocess.run([sys.executable, "-Ic", code], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
