"""Counts how often real sessions would interrupt the boss, here and in another checkout.

Run from the checkout: python -m bench.interruptions FOLDER [OTHER_CHECKOUT] [--list]

FOLDER has a folder for each GitHub repository, named OWNER+NAME, with transcripts (*.jsonl) at any
depth: Claude Code's, and for their shell calls Codex's and Copilot's. A call that several of them
repeat counts once. Each call is only judged, in a scratch repository that has that origin and is
on the branch that the transcript names.

At each hold the boss takes one grant. "intent": for the session, feature branches for a push and
otherwise the widest class on offer. "narrowest": for the session, the first on offer. "always": the
same for the project. `--list` prints the holds that "intent" leaves.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from importlib import import_module
from pathlib import Path

# How long a grant lasts, and which of the classes on offer the boss takes.
WAYS = {"intent": ("session", -1), "narrowest": ("session", 0), "always": ("project", 0)}


def _calls_in(record: dict, about: dict) -> list[tuple[str, str, dict]]:
    """Each one's id, tool and input. `about` follows the session, its folder and its branch."""
    kind, data = record["type"], record.get("payload") or record.get("data")
    if kind == "assistant":  # Claude Code
        about.update(session=record["sessionId"], cwd=record["cwd"], branch=record["gitBranch"])
        blocks = record["message"]["content"]
        return [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
    if kind == "session_meta":  # Codex
        about.update(session=data["id"], top=data["cwd"], branch=data["git"]["branch"])
    elif kind == "response_item" and data["name"] == "exec_command":
        given = json.loads(data["arguments"])
        about["cwd"] = os.path.join(about["top"], given.get("workdir") or about["top"])
        return [(data["call_id"], "Bash", {"command": given["cmd"]})]
    elif kind == "session.start":  # Copilot
        place = data["context"]
        about.update(session=data["sessionId"], cwd=place["cwd"], branch=place["branch"])
    elif kind == "tool.execution_start" and data["toolName"] == "bash":
        return [(data["toolCallId"], "Bash", data["arguments"])]
    return []


def read_calls(folder: Path) -> list[dict]:
    calls, roots = {}, {}
    for path in sorted(folder.glob("*+*/**/*.jsonl")):
        about = {"project": path.relative_to(folder).parts[0]}
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):
                for name, tool, given in _calls_in(record := json.loads(line), about):
                    root = roots.setdefault(about["session"], about.get("top", about["cwd"]))
                    call = {"root": root, "at": record["timestamp"], "tool": tool, "in": given}
                    calls.setdefault(name, about | call)
    return sorted(calls.values(), key=lambda call: call["at"])


def _git(root: Path, *words: str) -> None:
    identity = "-c", "user.name=a", "-c", "user.email=a@example.com"
    subprocess.run(["git", "-C", root, *identity, *words], check=True, capture_output=True)


def _make_repository(root: Path) -> None:
    root.mkdir()
    _git(root, "init", "-b", "main")
    _git(root, "commit", "--allow-empty", "-m", "Begin")
    _git(root, "remote", "add", "origin", f"git@github.com:{root.name.replace('+', '/')}.git")
    _git(root, "update-ref", "refs/remotes/origin/main", "HEAD")
    _git(root, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")


def _set_branches(root: Path, current: str, command: str) -> None:
    """A transcript lists no branches, so one that a push names is taken to exist."""
    _git(root, "checkout", *(["--detach"] if current in ("", "HEAD") else ["-B", current]))
    for name in re.findall(r"push (?:-u )?origin (?!v\d|HEAD)([\w/.-]+)", command):
        with suppress(subprocess.CalledProcessError):
            _git(root, "branch", name)


def _classes(calls, verdict):
    """The classes on offer, and a test of whether some grants cover the call."""
    addresses = calls.destinations(verdict)
    if not Path(calls.__file__).with_name("classes.py").exists():  # a release with one class
        covers = calls.grant_class(verdict, addresses)
        return [covers] if covers else [], lambda grants: covers in grants
    from oversight.engine.hook.classes import classes_for
    from oversight.engine.previews import Previewer

    classes = classes_for(verdict, addresses, Previewer(verdict).pushes)
    return classes.offered, lambda grants: bool(
        classes.covering([{"covers": each} for each in grants])
    )


def replay(calls: list[dict], scratch: Path) -> list[dict]:
    """Each hold, with whether it interrupts in each of the `WAYS`."""
    from oversight.guard.judge import judge
    from oversight.runtimes.claude_code.tools import call_of

    try:
        hook = import_module("oversight.engine.hook.calls")
    except ModuleNotFoundError:  # where release 5b64b4d has it
        hook = import_module("oversight.workspace.guarding")
    holds, granted = [], defaultdict(set)
    for past in calls:
        if not (root := scratch / past["project"]).exists():
            _make_repository(root)
        moved = json.dumps([past["in"], past["cwd"]]).replace(past["root"], str(root))
        given, cwd = json.loads(moved)
        home = "/".join(past["root"].split("/")[:3])
        try:
            call = call_of(past["tool"], given, cwd)
        except Exception:  # the client refuses a malformed call before any hook
            continue
        verdict = judge(call, hook.setting_for(str(root))._replace(home=home))
        if verdict.verdict != "ask":
            continue
        if verdict.pushes:
            _set_branches(root, past["branch"], call.command)
        offered, is_covered = _classes(hook, verdict)
        hold = {"id": past["session"], "text": call.command or call.tool, "why": verdict.why}
        hold["class"] = next(iter(offered), None)
        for name, (scope, pick) in WAYS.items():
            hold[name] = not is_covered(grants := granted[name, past[scope]])
            if hold[name] and offered:
                grants.add(offered[0 if verdict.pushes else pick])
        holds.append(hold)
    return holds


def _replay_in(checkout: Path, calls: list[dict]) -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "PYTHONPATH": str(checkout)}
        words = [checkout / ".venv/bin/python", "-P", __file__, "--replay", scratch]
        output = subprocess.check_output(words, input=json.dumps(calls), text=True, env=env)
    return json.loads(output)


def main(folder: str, *others: str) -> None:
    calls = read_calls(Path(folder))
    shell = sum(call["tool"] == "Bash" for call in calls)
    sessions = len({call["session"] for call in calls})
    print(f"{sessions:,} sessions, {len(calls):,} calls, {shell:,} of them shell calls")
    print(*(f"{name:>10}" for name in ("", "no grants", *WAYS, "worst")))
    checkouts = [Path(each).resolve() for each in others if each != "--list"]
    for checkout in (*checkouts, Path(__file__).resolve().parent.parent):
        holds = _replay_in(checkout, calls)
        worst = max(Counter(hold["id"] for hold in holds if hold["intent"]).values(), default=0)
        left = [sum(hold[name] for hold in holds) for name in WAYS]
        print(*(f"{each:>10}" for each in (checkout.name, len(holds), *left, worst)))
    for hold in holds if "--list" in others else ():
        if hold["intent"]:
            print(json.dumps(hold))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--replay"]:
        json.dump(replay(json.load(sys.stdin), Path(sys.argv[2]).resolve()), sys.stdout)
    else:
        main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
