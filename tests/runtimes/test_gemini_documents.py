"""Gemini CLI's older chats, each of which is one JSON document."""

import json

import pytest

from oversight.engine.sessions.membership import session_run_id
from oversight.runtimes.transcripts.counting import UNRECOGNISED
from tests.runtimes.test_import import calls, imports, outputs
from tests.runtimes.transcripts import Reader, append, gemini_response, stamp

RUN = session_run_id("gemini-cli", "s")
USE = {"id": "c", "name": "run_shell_command", "args": {"command": "ls"}}
MESSAGES = [
    {"type": "user", "id": "u", "timestamp": stamp(0), "content": "List it"},
    gemini_response(1, 8, toolCalls=[USE]),
    gemini_response(2, 98),
]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "chats").mkdir()
    return tmp_path / "chats" / "session-1.json"


def save(path, messages):
    path.write_text(json.dumps({"sessionId": "s", "messages": messages}, indent=2))


def test_it_is_imported_as_it_grows(office, path):
    save(path, MESSAGES[:2])
    [run] = imports(office, path.parent, "gemini-cli")["runs"]
    assert (run["title"], run["calls"], run["usage"]["output"]) == ("List it", 1, 10)
    save(path, MESSAGES)
    assert imports(office, path.parent, "gemini-cli")["usage"]["output"] == 100
    assert imports(office, path.parent, "gemini-cli")["runs"] == []


@pytest.mark.parametrize("first", ["session-1.json", "session-1.jsonl", ""])
def test_a_chat_that_a_newer_version_has_copied_counts_once(office, path, first):
    save(path, MESSAGES)
    append(path.with_suffix(".jsonl"), {"sessionId": "s"}, *MESSAGES, gemini_response(3, 998))
    imports(office, path.parent / first, "gemini-cli")
    imports(office, path.parent, "gemini-cli")
    assert (outputs(office), len(calls(office, RUN))) == ({RUN: 1110}, 1)


def test_the_hook_counts_it_too(path):
    reader = Reader("gemini-cli", "s", path)
    added = []
    for count in (1, 2, 2, 3):
        save(path, MESSAGES[:count])
        added.append((reader.read()[3], reader.uncounted))
    assert added == [(0, ""), (10, ""), (0, ""), (100, "")]
    path.write_text("[]")
    reader.read()
    assert reader.uncounted == UNRECOGNISED


def test_damage_is_named(office, path):
    save(path, [7, *MESSAGES])
    append(path.with_name("session-2.json"), b'{"messages": [')
    damaged, torn = imports(office, path.parent, "gemini-cli")["problems"]
    assert (damaged["why"], outputs(office)) == ("message 1 is damaged", {RUN: 110})
    assert torn["why"].startswith("cannot be read: Expecting value")
