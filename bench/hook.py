"""Measures our hooks, started as `connect` has a runtime start them.

Run from the checkout: python -m bench.hook [speed] [history] [held] [budget] [count]

`speed` needs `cc-safety-net` on PATH: npm install --prefix DIR cc-safety-net, then add
DIR/node_modules/.bin. `count` needs valgrind. The commands that the hooks judge never run.
"""

import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from bench.big_workspace import Sitting, use
from oversight.api.warm.client import is_served
from oversight.engine.sessions.membership import session_run_id
from oversight.runtimes.connecting.plans import hook_words
from oversight.store.folders import config_folder
from oversight.ui.safety.keyboard import QUIET_AFTER, REPEAT_GAP
from tests.session import MODEL, Session, heard, until
from tests.support import OVERSIGHT, Office
from tests.ui.terminal import Terminal
from tests.ui.test_terminal import is_armed

ROUNDS = 100
EVENTS_OF_A_CALL = ("PreToolUse", "PostToolUse", "PostToolBatch")
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
PRESSES = 20
PAST_RUNS = 1000
EVENTS = 100_000
TRANSCRIPT_BYTES = 200_000_000
ALLOWED = (
    "git status --short",
    "pytest -q tests/ 2>&1 | tail -20",
    "cd src && grep -rn 'def main' . | head",
    "npm run build",
    "sed -n 1,80p src/app.py",
)


class Took(NamedTuple):
    wall: float
    cpu: float


Timed = Callable[[str], Took]


def start(words: list[str], session: Session, command: str) -> subprocess.Popen[str]:
    process = subprocess.Popen(words, cwd=session.office.root, text=True, **PIPES)
    process.stdin.write(json.dumps(session.payload("PreToolUse", **session.fields(command))))
    process.stdin.close()
    process.stdin = None
    return process


def action_of(process: subprocess.Popen[str]) -> str:
    return heard(*process.communicate(), process.returncode).action


def cpu() -> float:
    """Of the processes that have ended, and so not of a server's workers."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def time_process(words: list[str], session: Session, command: str) -> Took:
    wall_before, cpu_before = time.perf_counter(), cpu()
    action = action_of(start(words, session, command))
    took = Took(time.perf_counter() - wall_before, cpu() - cpu_before)
    if action != "pass":
        raise SystemExit(f"{words[0]} answered {action} to {command}")
    return took


def exchange() -> str:
    """A model's response and a tool's result, as two lines of a transcript."""
    mark = uuid.uuid4().hex
    usage = {"input_tokens": 3, "cache_read_input_tokens": 20_000, "output_tokens": 200}
    message = {"id": f"msg_{mark}", "model": MODEL, "role": "assistant", "usage": usage}
    when = {"timestamp": datetime.now(UTC).isoformat(), "requestId": mark}
    lines = (
        {"type": "assistant", "message": message, **when},
        {"type": "user", "message": {"role": "user", "content": "a line of output\n" * 500}},
    )
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)


def our_hook(session: Session, *before: str) -> Timed:
    """As in a real session, each call follows a response that has to be counted and priced."""
    words = [*before, *hook_words("claude-code", str(session.office.root))]

    def timed(command: str) -> Took:
        with session.transcript.open("a") as file:
            file.write(exchange())
        took = time_process(words, session, command)
        session.finish_call()
        return took

    return timed


def compare(**cases: Timed) -> None:
    """Takes turns at the cases, and gives each one's median against the first one's."""
    times: dict[str, list[Took]] = {name: [] for name in cases}
    for _, command in zip(range(len(ALLOWED) + ROUNDS), cycle(ALLOWED), strict=False):
        for name, timed in cases.items():
            times[name].append(timed(command))
    medians = {
        name: Took(*map(statistics.median, zip(*took[len(ALLOWED) :], strict=True)))
        for name, took in times.items()
    }
    first = next(iter(medians.values()))
    for name, (wall, cpu) in medians.items():
        print(
            f"  {name:16} {wall * 1000:6.1f} ms  {wall / first.wall:.2f}×    "
            f"CPU {cpu * 1000:6.1f} ms  {cpu / first.cpu:.2f}×"
        )


def whole_call(session: Session, hooks: dict[str, list[dict]]) -> Timed:
    """Runs the `hooks` of a settings file as Claude Code does: an event's all at once, each in a
    shell, and the next event's when those that it waits for have ended and closed their output."""
    environment = os.environ | {"CLAUDE_PID": str(os.getpid())}
    background: list[subprocess.Popen[str]] = []

    def fire(event: str, payload: dict[str, object]) -> None:
        awaited = []
        for handler in (each for group in hooks.get(event, ()) for each in group["hooks"]):
            options = {"cwd": session.office.root, "env": environment, "text": True, **PIPES}
            process = subprocess.Popen(["/bin/sh", "-c", handler["command"]], **options)
            process.stdin.write(json.dumps(payload))
            process.stdin.close()
            process.stdin = None
            is_async = handler.get("async") or handler.get("asyncRewake")
            (background if is_async else awaited).append(process)
        if objections := {*map(action_of, awaited)} - {"pass"}:
            raise SystemExit(f"{event} got {objections} for {payload}")

    def timed(command: str) -> Took:
        with session.transcript.open("a") as file:
            file.write(exchange())
        call = session.fields(command)
        result = call | {"tool_response": {"stdout": "a line of output\n" * 500, "stderr": ""}}
        payloads = call, result, {"tool_calls": [result]}
        wall_before, cpu_before = time.perf_counter(), cpu()
        for event, fields in zip(EVENTS_OF_A_CALL, payloads, strict=True):
            fire(event, session.payload(event, **fields))
        wall = time.perf_counter() - wall_before
        while background:  # or they would slow the next case
            background.pop().communicate()
        return Took(wall, cpu() - cpu_before)

    return timed


def connected(office: Office) -> dict[str, list[dict]]:
    """Makes it a git repository with one commit. Returns the hooks that `connect` writes there."""
    office.write("src/app.py", "print('hello')\n")
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for words in (["init"], ["add", "src"], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *words], cwd=office.root, capture_output=True, check=True)
    office.ok("connect", "claude-code")
    return json.loads((office.root / ".claude/settings.local.json").read_text())["hooks"]


def speed(office: Office) -> None:
    if not (program := shutil.which("cc-safety-net")):
        raise SystemExit(__doc__)
    ours, session, words = connected(office), Session(office), [program, "hook", "--claude-code"]
    if action_of(start(words, session, "git reset --hard")) != "deny":
        raise SystemExit("cc-safety-net is not judging these calls.")
    theirs = {"PreToolUse": [{"hooks": [{"command": shlex.join(words)}]}]}
    cases = {
        "cc_safety_net": whole_call(Session(office, "theirs"), theirs),
        "oversight": whole_call(session, ours),
        "bare_python": lambda command: time_process([sys.executable, "-Ic", ""], session, command),
    }
    print("all hooks that an allowed shell call waits for, with nothing running")
    compare(**cases)
    watch = [*OVERSIGHT, "-C", str(office.root), "watch"]
    with subprocess.Popen(watch, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        try:
            until(is_served, 120)
            print("the same with `watch`, whose own CPU time is not counted")
            compare(**cases)
        finally:
            process.terminate()
    steps = [e["kind"] for e in office.events(session.run) if e["kind"] in ("call", "result")]
    if steps != ["call", "result"] * 2 * (len(ALLOWED) + ROUNDS):
        raise SystemExit("The journal does not have each call and its result, once and in order.")


def size(office: Office) -> None:
    """The instructions of each Python process that a call waits for, with nothing running."""
    if not shutil.which("valgrind"):
        raise SystemExit(__doc__)
    hooks, out = connected(office), office.root.parent / "callgrind.out"
    session = Session(office)
    whole_call(session, hooks)(ALLOWED[0])  # fills the caches
    for event in ("PreToolUse", "PostToolBatch"):
        line = f"{shlex.join(counting(out))} {hooks[event][0]['hooks'][0]['command']}"
        # No hook is to take the result meanwhile, as one would a second later.
        others = json.loads(json.dumps(hooks).replace("command -p sleep 1", "exit"))
        call = whole_call(session, others | {event: [{"hooks": [{"command": line}]}]})
        print(f"  {event:16} {instructions(call, out) / 1e6:6.1f}M instructions")


def counting(out: Path) -> list[str]:
    return ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={out}"]


def history(office: Office) -> None:
    run_id = session_run_id("claude-code", "long")
    Sitting(str(office.root), run_id, time.time() - EVENTS * 3, 1).play(EVENTS, ends=False)
    talkative = Session(office, "talkative")
    with talkative.transcript.open("a") as file:
        while file.tell() < TRANSCRIPT_BYTES:
            file.write(exchange())
    first = our_hook(talkative)(ALLOWED[0])
    print(f"with a long past (the transcript's first reading took {first.wall:.1f} s)")
    compare(
        new_session=our_hook(Session(office, "new")),
        events_100k=our_hook(Session(office, "long")),
        transcript_200mb=our_hook(talkative),
    )


def budget(office: Office) -> None:
    """The same session with no budget, the workspace's, and the user's as well."""
    # All of today, which is the most that a tally ever has to hold.
    for number in range(PAST_RUNS):
        run_id = session_run_id("claude-code", str(number))
        Sitting(str(office.root), run_id, time.time() - 300, number).play(20, ends=True)
    limits = "[budget]\nusd_per_day = 9000\nusd_per_week = 9000\ntokens_per_day = 900000000\n"
    files = office.root / ".oversight/config.toml", Path(config_folder(), "config.toml")
    session = Session(office)

    def under(count: int, timed: Timed) -> Timed:
        def with_settings(command: str) -> Took:
            for number, file in enumerate(files):
                file.write_text(limits if number < count else "")
            session.prompt("Go on")  # parses the new settings, which a hook does once an edit
            return timed(command)

        return with_settings

    names = ("no_budget", "workspace", "and_user")
    print(f"with {PAST_RUNS:,} past runs")
    compare(**{name: under(count, our_hook(session)) for count, name in enumerate(names)})
    if not shutil.which("valgrind"):
        return
    out = office.root.parent / "callgrind.out"
    hook = our_hook(session, *counting(out))
    counted = [instructions(under(count, hook), out) for count in range(len(names))]
    for name, count in zip(names, counted, strict=True):
        print(f"  {name:16} {count / 1e6:6.1f}M instructions  {count / counted[0]:.3f}×")


def instructions(timed: Timed, out: Path) -> float:
    """The median of three. Unlike time, it does not depend on the machine's load."""
    counts = []
    for command in ALLOWED[:1] * 3:
        timed(command)
        counts.append(int(out.read_text().partition("\nsummary: ")[2].split()[0]))
    return statistics.median(counts)


def held(office: Office) -> None:
    """From the key reaching a real dashboard's terminal until the waiting hook has exited.

    That includes the quiet that the dashboard waits for after the key.
    """
    session, delays = Session(office), []
    words = hook_words("claude-code", str(office.root))
    with Terminal([*OVERSIGHT, "-C", str(office.root)]) as terminal:
        for number in range(PRESSES):
            terminal.until(lambda: "nothing needs you" in terminal.text)
            time.sleep(REPEAT_GAP)  # or the next press would pass for a key held down
            process = start(words, session, f"git push origin topic-{number}")
            terminal.until(lambda: is_armed(terminal))
            pressed = time.perf_counter()
            terminal.send("a")
            action = action_of(process)
            delays.append(time.perf_counter() - pressed)
            if action != "allow":
                raise SystemExit(f"The held call got {action}.")
            session.finish_call()
    print(
        f"key to a held call going on: median {statistics.median(delays) * 1000:.0f} ms, "
        f"slowest of {PRESSES} {max(delays) * 1000:.0f} ms, "
        f"of which {QUIET_AFTER * 1000:.0f} ms are the quiet after the key"
    )


def main() -> None:
    measures = {"speed": speed, "history": history, "held": held, "budget": budget, "count": size}
    chosen = sys.argv[1:] or list(measures)
    if not set(chosen) <= set(measures):
        raise SystemExit(__doc__)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed program has its bytecode
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for name in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            measures[name](Office(use(Path(scratch))))


if __name__ == "__main__":
    main()
