"""Drives `gemini -p`, and reads its chats."""

import glob
import os

from oversight.i18n.message import msg
from oversight.runtimes.gemini_cli.connection import HOOKS, user_file
from oversight.runtimes.gemini_cli.transcript import Reader
from oversight.runtimes.gemini_cli.usage import files_of
from oversight.runtimes.headless import Agent, HeadlessTask, Session, by_start_time, first_text
from oversight.runtimes.transcripts.counting import text_of
from oversight.runtimes.transcripts.lines import records_in
from oversight.runtimes.transcripts.model import table_of

HELP = ("--help",)
NEEDS = ("--prompt", "--output-format", "--approval-mode", "--allowed-tools")
DELEGATING = "Start each sub-task with invoke_agent, with agent_name generalist."

hook_files = HOOKS.files_for


def arguments(task: HeadlessTask) -> list[str]:
    words = ["--prompt", *(task.prompt_argument or [""]), "--output-format", "stream-json"]
    if task.model:
        words.append(f"--model={task.model}")
    if task.may_write:  # its file tools cannot leave the folder that it was started in
        words += ("--approval-mode", "auto_edit")
    for command in task.may_run:
        words += ("--allowed-tools", f"run_shell_command({command})")
    return words


def piped(task: HeadlessTask) -> str:
    """It would attach the file that a word such as @notes.md names, and ask no hook."""
    return task.prompt.replace("@", "\\@")


def caveats(root: str) -> list[str]:
    return [
        msg(
            "Gemini CLI lets a role that may write at all write anywhere in the workspace. Only "
            "the guard and the pipeline's rules narrow that."
        )
    ]


def denied(task: HeadlessTask, session: Session) -> list[str]:
    return session.refused(r"denied by policy|Path not in workspace|Tool \S+ not found")


def stopping(task: HeadlessTask) -> list[str]:
    return []


def errors(task: HeadlessTask) -> list[str]:
    return [
        text_of(table_of(line.get("error", line)).get("message"))
        for line in records_in(task.output)
        if line.get("type") == "error" or (line.get("type") == "result" and line.get("error"))
    ]


def session(task: HeadlessTask) -> Session | None:
    name, home = first_text(task.output, "session_id"), os.path.dirname(user_file())
    pattern = f"{glob.escape(home)}/tmp/*/chats/session-*-{name[:8]}.jsonl"
    paths = [path for path in glob.glob(pattern) if name and first_text(path, "sessionId") == name]
    if not paths:
        return None
    main, *subtasks = (
        _agent(child or name, path, task.folder) for _, path, child in files_of(paths[0], name)
    )
    return Session(name, paths[0], main, by_start_time(subtasks))


def _agent(name: str, path: str, folder: str) -> Agent:
    # A message is written again as its calls proceed.
    messages = {text_of(r.get("id")): r for r in records_in(path) if r.get("type")}
    return Agent(name).read(Reader(path, folder), messages.values())
