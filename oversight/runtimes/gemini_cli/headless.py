"""Drives `gemini -p`, and reads its chats."""

import glob
import json

from oversight.runtimes.gemini_cli.connection import HOOKS
from oversight.runtimes.gemini_cli.tools import call_of
from oversight.runtimes.gemini_cli.usage import files_of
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

HELP = ("--help",)
NEEDS = ("--prompt", "--output-format", "--approval-mode", "--allowed-tools")
DELEGATING = "Start each sub-task with invoke_agent, with agent_name generalist."

hook_files = HOOKS.files_for


def arguments(task: HeadlessTask) -> list[str]:
    words = ["--prompt", task.prompt, "--output-format", "stream-json"]
    if task.may_write:  # its file tools cannot leave the folder that it was started in
        words += ("--approval-mode", "auto_edit")
    for command in task.may_run:
        words += ("--allowed-tools", f"run_shell_command({command})")
    return words


def stopping(task: HeadlessTask) -> list[str]:
    return []


def errors(task: HeadlessTask) -> list[str]:
    return [
        text_of(table_of(line.get("error", line)).get("message"))
        for line in records_in(task.output)
        if line.get("type") == "error" or (line.get("type") == "result" and line.get("error"))
    ]


def session(task: HeadlessTask) -> Session | None:
    name, home = first_text(task.output, "session_id"), home_folder("GEMINI_CLI_HOME", "~")
    pattern = f"{glob.escape(home)}/.gemini/tmp/*/chats/session-*-{name[:8]}.jsonl"
    paths = [path for path in glob.glob(pattern) if name and first_text(path, "sessionId") == name]
    if not paths:
        return None
    main, *subtasks = (
        _agent(child or name, path, task.folder) for _, path, child in files_of(paths[0], name)
    )
    return Session(name, paths[0], main, by_beginning(subtasks))


def _agent(name: str, path: str, folder: str) -> Agent:
    agent = Agent(name)
    # A message is written again as its calls proceed.
    messages = {text_of(r.get("id")): r for r in records_in(path) if r.get("type")}
    follow(iter(messages.values()), lambda message: _take(agent, message, folder))
    return agent


def _take(agent: Agent, message: Record, folder: str) -> None:
    at, uses = time_of(message), tables_in(message.get("toolCalls"))
    if message["type"] == "user" and not (agent.is_finished and "functionResponse" in str(message)):
        agent.heard(at, all_text(message.get("content")))
    elif message["type"] == "gemini":
        agent.acted(at, text_of(message.get("model")))
        if not uses and (text := all_text(message.get("content"))):
            agent.answered(at, text)
        for use in uses:
            given, failed = table_of(use.get("args")), use.get("status") != "success"
            agent.uses[use["id"]] = Use(at, call_of(use["name"], given, folder, {}), failed)
            if use["name"] == "complete_task" and not failed:
                agent.answered(at, _result_in(given))


def _result_in(given: Record) -> str:
    result = given.get("result", given)
    result = result.get("response", result) if isinstance(result, dict) else result
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
