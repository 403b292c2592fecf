"""Drives `codex exec`, and reads its rollouts."""

import glob
import os
import re

from oversight.i18n.message import msg
from oversight.runtimes.codex.connection import HOOKS, chooses_sandbox, has_trusted_hooks, user_file
from oversight.runtimes.codex.transcript import Reader
from oversight.runtimes.headless import (
    Agent,
    HeadlessTask,
    Session,
    all_text,
    by_start_time,
    first_text,
    where_we_are,
)
from oversight.runtimes.transcripts.counting import text_of
from oversight.runtimes.transcripts.lines import records_in
from oversight.runtimes.transcripts.model import table_of

HELP = ("exec", "--help")
NEEDS = ("--json", "--sandbox", "--skip-git-repo-check", "--add-dir")
DELEGATING = (
    "Start each sub-task with spawn_agent, with none of your history (fork_turns none), and wait "
    "for its final answer."
)

# Its sandbox shows only as a command's own error, which may be inside JSON.
_REFUSAL = (
    r'patch rejected: .*|[^"\\\n]{0,160}(Read-only file system|Operation not permitted)'
    r"|.{0,160}(rejected: blocked by policy|approval required by policy)"
)

# They run only if their user has trusted them, which we never do in the user's place.
hook_files = HOOKS.files_for


def _home() -> str:
    return os.path.dirname(user_file())


def arguments(task: HeadlessTask) -> list[str]:
    words = ["exec", "--json", "--skip-git-repo-check"]
    configs = (f"{_home()}/config.toml", f"{task.root}/.codex/config.toml")
    # -s would replace a sandbox that the user chose, which may be stricter.
    if (task.may_write or task.also_writes) and not any(map(chooses_sandbox, configs)):
        words += ("--sandbox", "workspace-write")
    for folder in task.also_writes:
        words += ("--add-dir", folder)
    if task.model:
        words.append(f"--model={task.model}")
    return [*words, *(task.prompt_argument or ["-"])]


def piped(task: HeadlessTask) -> str:
    return task.prompt + where_we_are()  # it runs commands in a login shell


def caveats(root: str) -> list[str]:
    untrusted = msg(
        "Codex skips hooks that you have not trusted, and then no call of its roles is judged. "
        "Start `codex` here once, and trust them when it asks."
    )
    wide = msg(
        "Codex takes no narrower allowance than its sandbox, in which a role may run any command "
        "and write anywhere in the workspace. Only the guard and the pipeline's rules narrow that."
    )
    return [wide] if has_trusted_hooks(root) else [untrusted, wide]


def denied(task: HeadlessTask, session: Session) -> list[str]:
    """In its own words, since what it refuses at once is not always recorded as a call."""
    items = (table_of(record.get("payload")) for record in records_in(session.transcript))
    outputs = (all_text(item.get("output")) for item in items)
    return [found[0] for output in outputs if (found := re.search(_REFUSAL, output))]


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
        reader = Reader(_rollout_of(thread) or "")
        agents.append(Agent(thread).read(reader))
        agents[-1].began = reader.began
        threads += (child for child in reader.children if child not in threads)
    return Session(name, transcript, agents[0], by_start_time(agents[1:]))
