"""Stands in for `claude`: does what plan.json beside it says, and keeps a transcript as that does.

The plan maps a gate to the name of a function here, and its arguments.
"""

import json
import os
import re
import sys
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

SESSION = str(uuid.uuid4())
TRANSCRIPTS = Path.home() / ".claude/projects/fake"
HELP = "Usage: claude --print --output-format --allowedTools"


class Agent:
    def __init__(self, path, prompt):
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self.hear(prompt)

    def _write(self, kind, **message):
        time.sleep(0.001)  # so that no two lines have one time
        record = {"type": kind, "timestamp": datetime.now(UTC).isoformat(), "cwd": os.getcwd()}
        with self.path.open("a") as file:
            print(json.dumps(record | {"message": message}), file=file)

    def _respond(self, part):
        usage = {"input_tokens": 90, "output_tokens": 10}
        self._write("assistant", id=uuid.uuid4().hex, model="fake", usage=usage, content=[part])

    def hear(self, text):
        self._write("user", content=text)

    def say(self, text):
        self._respond({"type": "text", "text": text})

    def call(self, tool, **given):
        self._respond({"type": "tool_use", "id": uuid.uuid4().hex, "name": tool, "input": given})

    def write(self, name, content):
        self.call("Write", file_path=str(Path(name).absolute()), content=content)
        Path(name).write_bytes(content.encode())

    def start(self, prompt="Speak.", kind="general-purpose"):
        self.call("Agent", prompt=prompt)
        path = TRANSCRIPTS / SESSION / f"subagents/agent-{uuid.uuid4().hex[:8]}.jsonl"
        child = Agent(path, prompt)
        path.with_suffix(".meta.json").write_text(json.dumps({"agentType": kind}))
        return child


def answers(main, text, command=None):
    if command:
        main.call("Bash", command=command)
    main.say(text)


def fails(main, error):
    """The client words its own error as a model's message."""
    main._write("assistant", model="<synthetic>", content=[{"type": "text", "text": error}])
    print(json.dumps({"type": "result", "is_error": True, "result": error}))
    sys.exit(1)


def keeps_silent(main, status=None):
    """It is never short of chatter of its own."""
    Path("pid").write_text(str(os.getpid()))
    print("Using your API key.\n    at run (error.js:404:1)", file=sys.stderr, flush=True)
    line = {"subtype": "api_retry", "error_status": status, "error": "rate_limit"}
    while True:
        print(json.dumps(line if status else {"type": "system"}), flush=True)
        time.sleep(0.1)


def floods(main):
    while True:
        print("retrying\n" * 100_000)


def stalls(main):
    main.call("Read", file_path="x")
    keeps_silent(main)


def leaves_no_record(main):
    main.path.unlink()


def delegates(main, text, *, waits=True, kind="general-purpose"):
    child = main.start(kind=kind)
    for agent in (child, main) if waits else (main, child):
        agent.say(text)


def writes(main, content, by="main"):
    if by == "nobody":
        Path("ladder.txt").write_bytes(content.encode())
    else:
        (main if by == "main" else main.start()).write("ladder.txt", content)
    main.say("Written.")


def holds_speeches(main, speeches, result, *, overlap=False, pause=0, kind="general-purpose"):
    early = [main.start(kind=kind) for _ in speeches[: 2 * overlap]]
    for speech in speeches:
        time.sleep(pause)
        (early.pop(0) if early else main.start(kind=kind)).say(speech)
    if result is not None:
        main.write("result.json", json.dumps(result))
    main.say("Done.")


def wakes_on_the_second_attempt(main, **given):
    return holds_speeches(main, **given) if Path.cwd().name == "g4-2" else keeps_silent(main)


def holds_our_hearing(main, by_clerk=None, stops_at=None, extra=None):
    """`extra` is added to each role's prompt."""
    import contextlib
    import shlex

    from oversight.cli.main import run
    from tests.hearing.script import SHORTEST, Clerk

    def shell(agent, line):
        line = line.replace("RUN", os.environ["OVERSIGHT_RUN"])
        agent.call("Bash", command=f"oversight {line}")
        with contextlib.redirect_stdout(sys.stderr):
            assert run(shlex.split(line)) == 0

    for number, step in enumerate(SHORTEST[1:stops_at], 1):
        if isinstance(step, Clerk):
            shell(main, step.line)
            continue
        shell(main, step.dispatch)
        speaker = main if number == by_clerk else main.start(extra or "Speak.")
        shell(speaker, step.packet)
        shell(speaker, step.speak)
        speaker.say("done")
    main.say("Delivered.")


def follows_the_skill(main, turns, *, by_clerk=None, told="Speak.", edits=None, delivers=True):
    from tests.sources.records import Clerk

    [case] = Path("case").iterdir()
    documents = json.loads(case.read_text("utf-8-sig"))["documents"]
    clerk, last = Clerk(Path("hearing/run"), documents, max_turns=40), []
    for number, (role, stage, text) in enumerate(turns, 1):
        clerk.dispatch(role, stage, last)
        speaker = main if number == by_clerk else main.start(told)
        speaker.write("draft.json", json.dumps({"body": text}))
        last = [clerk.commit(text)]
    clerk.close()
    clerk.render()
    if delivers:
        Path("hearing/review.md").write_text("# 争点攻防复盘\n")
        Path("hearing/actions.md").write_text("# 庭前补强清单\n")
    if edits:
        Path(edits).write_text("Improved.\n")
    main.say("Delivered.")


def act(folder):
    plan, words = json.loads(Path(folder, "plan.json").read_text()), sys.argv[1:]
    if words in (["--version"], ["--help"]):
        print(plan["version"] if words == ["--version"] else plan.get("help", HELP))
        return
    gate = re.search(r"G\d", words[1])[0]
    with Path(folder, "calls.jsonl").open("a") as calls:
        print(json.dumps({"gate": gate, "words": words, "cwd": os.getcwd()}), file=calls)
    print(json.dumps({"type": "system", "session_id": SESSION}), flush=True)
    name, given = plan[gate]
    globals()[name](Agent(TRANSCRIPTS / f"{SESSION}.jsonl", words[1]), **given)
