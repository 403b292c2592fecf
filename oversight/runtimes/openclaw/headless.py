"""Drives `openclaw agent` through its user's Gateway, and reads the agent's database."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from oversight.runtimes.headless import (
    Agent,
    HeadlessTask,
    Session,
    Use,
    all_text,
    by_beginning,
    follow,
)
from oversight.runtimes.openclaw import whereabouts
from oversight.runtimes.openclaw.json5_settings import Json5Settings
from oversight.runtimes.openclaw.tools import call_of, is_envelope
from oversight.runtimes.openclaw.usage import Window
from oversight.runtimes.openclaw.usage_database import (
    NAME,
    Database,
    archived_lines,
    databases,
    unpacked,
)
from oversight.runtimes.transcripts.history import table_of, tables_in
from oversight.runtimes.transcripts.tally import DAMAGE, Record, text_of, time_of
from oversight.store.files import read_bytes

HELP = ("agent", "--help")
NEEDS = ("--session-key", "--message", "--json", "--timeout")
DELEGATING = (
    "Start each sub-task with sessions_spawn, with context isolated, then call sessions_yield "
    "until it reports back."
)

_LARGEST_OUTPUT = 16 * 1024 * 1024


def hook_files(root: str) -> dict[str, str]:
    """Its plugins are set in its one global config, which only `connect` may change."""
    return {}


def _key(task: HeadlessTask) -> str:
    """A new session, of the agent that works in this workspace if there is one."""
    agents = table_of(Json5Settings(whereabouts.config_path()).get(["agents", "entries"]))

    def fit(agent: str) -> tuple[bool, bool, bool]:
        entry = table_of(agents[agent])
        folder = os.path.expanduser(text_of(entry.get("cwd") or entry.get("workspace")) or "/")
        is_here = os.path.commonpath([task.root, os.path.realpath(folder)]) == task.root
        return is_here, entry.get("default") is True, agent == "main"

    return f"agent:{max(agents, key=fit, default='main')}:oversight-{task.name}".lower()


def arguments(task: HeadlessTask) -> list[str]:
    session = ["--session-key", _key(task)]
    return ["agent", *session, "--json", "--timeout", "0", "--message", task.prompt]


def stopping(task: HeadlessTask) -> list[str]:
    params = json.dumps({"key": _key(task), "clearQueued": True})
    return ["gateway", "call", "sessions.abort", "--params", params]


def errors(task: HeadlessTask) -> list[str]:
    with suppress(OSError, *DAMAGE):
        reply = json.loads(read_bytes(task.output, _LARGEST_OUTPUT))
        meta = table_of(table_of(reply.get("result")).get("meta"))
        return [text for text in map(all_text, (reply.get("error"), meta.get("error"))) if text]
    return []


def session(task: HeadlessTask) -> Session | None:
    key = _key(task)
    path = f"{whereabouts.state_folder()}/agents/{whereabouts.agent_of(key)}/agent/{NAME}"
    keys, threads = [key], []
    with databases() as held:
        if not (home := held.at(path)) or not (window := next(iter(home.windows.get(key, ())), "")):
            return None
        for each in keys:  # grows as transcripts tell of their sub-agents
            threads.append(thread := _Thread(each))
            if database := held.holding(each, home):
                keys += (child for child in thread.read(database) if child not in keys)
    main, *children = threads
    # The command returns as soon as the main agent yields, and a child's report wakes that again.
    last_report = max((child.agent.ended for child in children), default=0)
    is_over = main.agent.is_finished and main.agent.ended >= last_report
    is_over &= all(child.agent.is_finished or child.is_broken for child in children)
    subtasks = by_beginning([child.agent for child in children])
    problems = [error for thread in threads for error in thread.errors]
    goes_on = not (is_over or main.is_broken)
    return Session(f"{key}#{window}", path, main.agent, subtasks, goes_on, problems)


class _Thread:
    def __init__(self, key: str) -> None:
        self.agent = Agent(key)
        self.errors: list[str] = []
        self.is_broken = False  # it has failed or was aborted, and will not go on
        self._cwd = "/"

    def read(self, database: Database) -> list[str]:
        """Gives the keys of its sub-agents."""
        children: dict[str, str] = {}
        query = "SELECT status FROM session_nodes WHERE session_key = ?"
        statuses = database.connection.execute(query, (self.agent.id,))
        self.is_broken = any(status in ("failed", "killed", "timeout") for (status,) in statuses)
        for name in database.windows.get(self.agent.id, ()):
            window = Window()
            follow(_records(database, name), partial(self._take, window))
            children |= window.children | dict.fromkeys(database.children(self.agent.id, name), "")
        return list(children)

    def _take(self, window: Window, record: Record) -> None:
        window.response_in(record)
        agent, message, at = self.agent, table_of(record.get("message")), time_of(record)
        if record.get("type") == "session":
            agent.inherits, self._cwd = bool(window.began), text_of(record.get("cwd")) or self._cwd
        elif at < window.began:
            return
        elif message.get("role") in ("user", "toolResult"):
            agent.heard(at, all_text(message.get("content")))
            if message.get("isError"):
                agent.failed(text_of(message.get("toolCallId")))
        elif message.get("customType") == "openclaw.nested-tool.v1":
            use = message["details"]
            self._use(use["toolCallId"], at, use["toolName"], use.get("input"))
            if use.get("isError"):
                agent.failed(use["toolCallId"])
        elif message.get("role") == "assistant":
            self._take_response(message, at)

    def _take_response(self, message: Record, at: float) -> None:
        if message.get("stopReason") == "error":
            self.errors.append(text_of(message.get("errorMessage")))
        if message.get("stopReason") in ("error", "aborted"):  # yielding aborts, for a moment
            return
        self.agent.acted(at, text_of(message.get("model")))
        parts = tables_in(message.get("content"))
        calls = [part for part in parts if part.get("type") == "toolCall"]
        for part in calls:
            self._use(part["id"], at, part["name"], part.get("arguments"))
        if not calls:
            text, earlier = (
                "\n".join(text_of(part.get("text")) for part in parts),
                self.agent.answers,
            )
            # What it is told to say to a report that comes after its answer.
            self.agent.answered(at, earlier[-1].text if earlier and text == "NO_REPLY" else text)

    def _use(self, name: str, at: float, tool: str, given: object) -> None:
        if not is_envelope(tool, ""):
            self.agent.uses[name] = Use(at, call_of(tool, table_of(given), {}, {"cwd": self._cwd}))


def _records(database: Database, session: str) -> Iterator[Record]:
    lines: list[str | bytes] = []
    for archive in database.archives(session):
        with suppress(ValueError):
            lines += archived_lines(*archive)
    for _, content in database.rows(session, 0):
        with suppress(ValueError):
            lines.append(unpacked(content))
    for line in lines:
        with suppress(*DAMAGE):
            yield dict(json.loads(line))
