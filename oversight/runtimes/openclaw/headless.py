"""Drives `openclaw agent` through its user's Gateway, and reads the agent's database."""

import json
import os
import shlex
from contextlib import suppress

from oversight.i18n.message import msg
from oversight.runtimes.headless import (
    Agent,
    HeadlessTask,
    Session,
    all_text,
    by_start_time,
    where_we_are,
)
from oversight.runtimes.openclaw import locations
from oversight.runtimes.openclaw.database import NAME, Database, databases
from oversight.runtimes.openclaw.json5_settings import Json5Settings
from oversight.runtimes.openclaw.transcript import Reader
from oversight.runtimes.transcripts.counting import DAMAGE, text_of
from oversight.runtimes.transcripts.model import table_of
from oversight.store.files import read_bytes
from oversight.store.folders import is_within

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


def _agent_for(root: str) -> tuple[str, str]:
    """The configured agent that works in this workspace, if there is one, and its folder."""
    config = table_of(Json5Settings(locations.config_path()).get(["agents"]))
    agents, defaults = table_of(config.get("entries")), table_of(config.get("defaults"))

    def folder_of(agent: str) -> str:
        entry = table_of(agents.get(agent))
        is_default = entry.get("default") is True or agent == "main"
        workspace = entry.get("workspace") or (is_default and defaults.get("workspace"))
        named = text_of(entry.get("cwd") or defaults.get("cwd") or workspace)
        usual = f"{locations.state_folder()}/workspace{'' if is_default else f'-{agent}'}"
        return os.path.realpath(os.path.expanduser(named or usual))

    def fit(agent: str) -> tuple[bool, ...]:
        folder, is_default = folder_of(agent), table_of(agents[agent]).get("default") is True
        return folder == root, is_within(folder, root), is_default, agent == "main"

    best = max(agents, key=fit, default="main")
    return best, folder_of(best)


def _key(task: HeadlessTask) -> str:
    """A new session's. Our hook reads the run from it."""
    return f"agent:{_agent_for(task.root)[0]}:oversight-{task.name}.{task.run}".lower()


def arguments(task: HeadlessTask) -> list[str]:
    words = ["agent", "--session-key", _key(task), "--json", "--timeout", "0"]
    if task.model:
        words.append(f"--model={task.model}")
    if task.is_piped:  # it reads no standard input, but the same text is in this file
        return [*words, "--message-file", task.record("prompt.txt")]
    return [*words, "--message", task.prompt]


def piped(task: HeadlessTask) -> str:
    """Its commands run in the Gateway's environment, and in the folder of its agent."""
    is_here = _agent_for(task.root)[1] == task.folder
    place = (
        f"Work in {shlex.quote(task.folder)}: run each command there, and read paths from there.\n"
    )
    return task.prompt + where_we_are() + ("" if is_here else place)


def caveats(root: str) -> list[str]:
    agent, folder = _agent_for(root)
    elsewhere = msg(
        "No OpenClaw agent works in this workspace, so our plugin may not guard its roles. {0} "
        "works in {1}. Set an agent's `cwd` to {2} in {3}.",
        agent,
        folder,
        root,
        locations.config_path(),
    )
    wide = msg(
        "OpenClaw takes no allowances: each role has the tools of its agent {0}. Only the guard "
        "and the pipeline's rules narrow that.",
        agent,
    )
    return [wide] if is_within(folder, root) else [elsewhere, wide]


def denied(task: HeadlessTask, session: Session) -> list[str]:
    return session.refused(r"[Ee]xec denied.*|Path escapes .*|Tool \S+ not found")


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
    path = f"{locations.state_folder()}/agents/{locations.agent_of(key)}/agent/{NAME}"
    keys, agents, broken = [key], [], set()
    with databases() as held:
        if not (home := held.at(path)) or not (window := next(iter(home.windows.get(key, ())), "")):
            return None
        for each in keys:  # grows as transcripts tell of their sub-agents
            agents.append(agent := Agent(each))
            if database := held.holding(each, home):
                broken |= {each} if database.has_failed(each) else set()
                keys += (child for child in _read(agent, database) if child not in keys)
    main, *children = agents
    # The command returns as soon as the main agent yields, and a child's report wakes that again.
    is_over = main.is_finished and all(
        child.ended <= main.ended and (child.is_finished or child.id in broken)
        for child in children
    )
    problems = [error for agent in agents for error in agent.errors]
    goes_on = not (is_over or key in broken)
    return Session(f"{key}#{window}", path, main, by_start_time(children), goes_on, problems)


def _read(agent: Agent, database: Database) -> list[str]:
    """Gives the keys of its sub-agents."""
    children: list[str] = []
    for name in database.windows.get(agent.id, ()):
        agent.read(reader := Reader(name), database.records(name))
        children += (*reader.window.children, *database.children(agent.id, name))
    return children
