"""Drives `codex exec`, and reads its rollouts."""

import glob
import os

from oversight.runtimes.codex.connection import HOOKS, chooses_sandbox
from oversight.runtimes.codex.history import call_in
from oversight.runtimes.codex.rollout import Rollout, thread_in
from oversight.runtimes.headless import (
    Agent,
    HeadlessTask,
    Session,
    Use,
    all_text,
    by_beginning,
    first_text,
    follow,
    home_folder,
    records_in,
)
from oversight.runtimes.transcripts.history import table_of, tables_in
from oversight.runtimes.transcripts.tally import Record, text_of, time_of

HELP = ("exec", "--help")
NEEDS = ("--json", "--sandbox", "--skip-git-repo-check", "--add-dir")
DELEGATING = (
    "Start each sub-task with spawn_agent, with none of your history (fork_turns none), and wait "
    "for its final answer."
)

# They run only if their user has trusted them, which we never do in the user's place.
hook_files = HOOKS.files_for


def _home() -> str:
    return home_folder("CODEX_HOME", "~/.codex")


def arguments(task: HeadlessTask) -> list[str]:
    words = ["exec", "--json", "--skip-git-repo-check"]
    configs = (f"{_home()}/config.toml", f"{task.root}/.codex/config.toml")
    # -s would replace a sandbox that the user chose, which may be stricter.
    if task.may_write and not any(map(chooses_sandbox, configs)):
        words += ("--sandbox", "workspace-write")
    for folder in task.also_writes:
        words += ("--add-dir", folder)
    return [*words, task.prompt]


def stopping(task: HeadlessTask) -> list[str]:
    return []


def errors(task: HeadlessTask) -> list[str]:
    return [
        text_of(table_of(line.get("error", line)).get("message"))
        for line in records_in(task.output)
        if line.get("type") in ("error", "turn.failed")
    ]


def _rollout_of(thread: str) -> str | None:
    pattern = f"{glob.escape(_home())}/sessions/*/*/*/rollout-*-{glob.escape(thread)}.jsonl"
    return next(glob.iglob(pattern), None) if os.sep not in thread else None


def session(task: HeadlessTask) -> Session | None:
    name = first_text(task.output, "thread_id")
    if not name or not (transcript := _rollout_of(name)):
        return None
    threads, agents = [name], []
    for thread in threads:  # grows as threads tell of their sub-agents
        reader = _Thread(thread)
        follow(records_in(_rollout_of(thread) or ""), reader.take)
        agents.append(reader.agent)
        threads += (child for child in reader.rollout.children if child not in threads)
    return Session(name, transcript, agents[0], by_beginning(agents[1:]))


class _Thread:
    def __init__(self, thread: str) -> None:
        self.agent, self.rollout = Agent(thread), Rollout(thread)
        self._cwd = ""

    def take(self, record: Record) -> None:
        agent, payload, at = self.agent, table_of(record.get("payload")), time_of(record)
        kind, is_ours = payload.get("type"), payload.get("thread_id") == agent.id
        if thread_in(record) == agent.id:
            agent.began, self._cwd = at, text_of(payload.get("cwd"))
            agent.inherits = bool(payload.get("forked_from_id"))
        elif (response := self.rollout.response_in(record)) and is_ours:
            agent.acted(at, response.model)
        elif kind == "item_completed" and is_ours:
            if call := call_in(item := payload["item"], self._cwd):
                call = call._replace(input=call.input or table_of(item.get("changes")))
                agent.uses[item["id"]] = Use(at, call, item.get("status") != "completed")
        elif kind == "task_complete" and agent.outputs and payload.get("last_agent_message"):
            agent.answered(at, payload["last_agent_message"])
        elif kind == "task_started":
            agent.is_finished = False
        elif record.get("type") == "response_item" and payload.get("role") != "assistant":
            kinds = (part.get("type") for part in tables_in(payload.get("content")))
            agent.is_told_in_cipher |= "encrypted_content" in kinds
            agent.told.append(all_text([payload.get("content"), payload.get("output")]))
