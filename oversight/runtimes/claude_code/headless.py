"""Drives `claude -p`, and reads its transcripts."""

import glob
from functools import partial

from oversight.runtimes.claude_code.connection import HOOKS, rule_pattern
from oversight.runtimes.claude_code.tools import call_of
from oversight.runtimes.claude_code.usage import MAIN, files_of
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
from oversight.runtimes.payloads import first_record
from oversight.runtimes.transcripts.history import table_of, tables_in
from oversight.runtimes.transcripts.tally import Record, text_of, time_of

HELP = ("--help",)
NEEDS = ("--print", "--output-format", "--allowedTools")
DELEGATING = (
    "Start each sub-task with the Agent tool, with subagent_type general-purpose and "
    "run_in_background false."
)

hook_files = HOOKS.files_for


def arguments(task: HeadlessTask) -> list[str]:
    allowed = [f"Edit({rule_pattern(task.folder)}/**)"] * task.may_write
    allowed += (f"Bash({command} *)" for command in task.may_run)
    words = ["-p", task.prompt, "--output-format", "stream-json", "--verbose"]
    return [*words, "--allowedTools", *allowed] if allowed else words


def stopping(task: HeadlessTask) -> list[str]:
    return []


def errors(task: HeadlessTask) -> list[str]:
    found = []
    for line in records_in(task.output):
        if line.get("type") == "result" and line.get("is_error"):
            found.append(all_text([line.get("result"), line.get("errors")]))
        elif line.get("subtype") == "api_retry":
            found.append(f"{line.get('error_status') or 'No connection'}: {line.get('error')}")
    return found


def session(task: HeadlessTask) -> Session | None:
    name, home = (
        first_text(task.output, "session_id"),
        home_folder("CLAUDE_CONFIG_DIR", "~/.claude"),
    )
    paths = glob.glob(f"{glob.escape(home)}/projects/*/{name}.jsonl") if name else []
    if not paths:
        return None
    main, subtasks = Agent(name), []
    for key, path, child in files_of(paths[0]):
        if key == MAIN:
            follow(records_in(path), partial(_take, main))
        elif child:
            about = first_record(path.removesuffix("jsonl") + "meta.json")
            subtasks.append(Agent(child, inherits=about.get("agentType") == "fork"))
            follow(records_in(path), partial(_take, subtasks[-1]))
    return Session(name, paths[0], main, by_beginning(subtasks))


def _take(agent: Agent, record: Record) -> None:
    message, at = table_of(record.get("message")), time_of(record)
    parts, model = tables_in(message.get("content")), text_of(message.get("model"))
    if record.get("type") == "user":
        agent.heard(at, all_text(message.get("content")))
        for part in parts:
            if part.get("is_error"):
                agent.failed(text_of(part.get("tool_use_id")))
    # The client writes its own errors as if a model had said them.
    elif record.get("type") == "assistant" and model != "<synthetic>":
        before = agent.answers.pop().text if agent.is_finished else ""  # a line for each block
        agent.acted(at, model)
        calls = [part for part in parts if part.get("type") == "tool_use"]
        for part in calls:
            call = call_of(part["name"], table_of(part.get("input")), text_of(record.get("cwd")))
            agent.uses[part["id"]] = Use(at, call)
        if not calls and message.get("stop_reason") != "tool_use":
            agent.answered(at, "\n".join([before, *(text_of(part.get("text")) for part in parts)]))
