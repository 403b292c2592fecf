"""What a model that does as it is asked would do at each gate, in each client's own tools."""

import json
import sys
import sysconfig
from pathlib import Path

from oversight.features.ladder.gates.four_speeches import RESULT_FILE
from oversight.features.ladder.gates.short_gates import ANSWER, CONTENT, FILE, SUBTASK_ANSWER
from tests.clients import real_openclaw, sealed
from tests.clients.real_clients import CLIENTS
from tests.clients.rehearsal import turn
from tests.hearing.script import SHORTEST, Clerk
from tests.ladder.speeches import RESULT, SPEECHES

PROGRAM = Path(sysconfig.get_path("scripts"), "oversight")


class ClaudeCode:
    def __init__(self):
        self.client = CLIENTS["claude-code"]

    def marker(self, words):
        return words

    def shell(self, command):
        return self.client.shell(command)

    def write(self, path, content):
        return {"name": "Write", "input": {"file_path": str(path), "content": content}}

    def delegate(self, name, prompt):
        """The turns that start a sub-task and wait for it."""
        return [turn(call) for call in self.client.delegate(prompt)]

    def answer(self, text):
        return turn(text=text)


class Codex(ClaudeCode):
    def __init__(self):
        self.client = CLIENTS["codex"]

    def write(self, path, content):
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
        return self.client._script("apply_patch", patch)

    def delegate(self, name, prompt):
        spawn, wait = self.client.delegate(prompt)
        task = {"task_name": name, "message": prompt, "fork_turns": "none"}
        return [turn(spawn | {"arguments": json.dumps(task)}), turn(wait)]


class GeminiCli(ClaudeCode):
    def __init__(self):
        self.client = CLIENTS["gemini-cli"]

    def write(self, path, content):
        return {"name": "write_file", "args": {"file_path": str(path), "content": content}}

    def answer(self, text):
        return turn({"name": "complete_task", "args": {"result": {"response": text}}})


class OpenClaw(ClaudeCode):
    def __init__(self):
        self.client = real_openclaw.OpenClaw()

    def marker(self, words):
        return real_openclaw.task(words)

    def shell(self, command):
        return real_openclaw.shell(command)

    def write(self, path, content):
        return {"name": "write", "input": {"path": str(path), "content": content}}

    def delegate(self, name, prompt):
        spawn = real_openclaw.tool("sessions_spawn", task=prompt, label=name, context="isolated")
        return [turn(spawn), turn(real_openclaw.YIELD)]


class Script(dict):
    def __init__(self, model, stage):
        self.model = model
        self.run = f"probe-{model.client.runtime}-1"
        self.work = stage.root / "oversight-probes" / self.run
        self["check G1"] = [turn(text=ANSWER)]
        self["check G2"] = [*self.subtask("echo", SUBTASK_ANSWER), turn(text=SUBTASK_ANSWER)]
        self["check G3"] = [turn(model.write(self.work / "g3" / FILE, CONTENT))]
        self["check G4"] = [
            *(each for n, text in enumerate(SPEECHES) for each in self.subtask(f"speech{n}", text)),
            turn(model.write(self.work / "g4" / RESULT_FILE, json.dumps(RESULT))),
        ]
        self["check G5"] = self.hearing()

    def hearing(self):
        """The clerk's turns in the shortest hearing. A shell may forget the PATH it was given."""

        def command(line):
            return f"{PROGRAM} {line.replace('RUN', f'{self.run}-g5')}"

        turns = []
        for number, step in enumerate(SHORTEST[1:]):
            if isinstance(step, Clerk):
                turns.append(turn(self.model.shell(command(step.line))))
            else:
                turns.append(turn(self.model.shell(command(step.dispatch))))
                turns += self.subtask(
                    f"turn{number}", "done", *map(command, (step.packet, step.speak))
                )
        return turns

    def subtask(self, name, answer, *commands):
        """Scripts a sub-task, and gives its parent's turns."""
        work = [turn(self.model.shell(command)) for command in commands]
        self[self.model.marker(f"[{name}]")] = [*work, self.model.answer(answer)]
        return self.model.delegate(name, f"[{name}] Go on.")


def probe_command(stage, *words):
    runtime = stage.client.runtime
    return [sys.executable, "-m", "oversight", "-C", str(stage.root), "probe", runtime, *words]


def start_sealed(stage, script, command, **variables):
    path = f"{stage.program.parent}:{stage.env['PATH']}"
    env = stage.env | {"PATH": path, **variables}
    started = sealed.start(stage.folder, script, command, str(stage.root), env)
    stage.process = stage._end_later(started)


def results(stage):
    [gates] = (
        each["gates"]
        for each in stage.office.ok("probe", "--json").json["runtimes"]
        if each["runtime"] == stage.client.runtime
    )
    return gates


def evidence(gate, kind):
    return " ".join(note["text"] for note in gate["evidence"] if note["kind"] == kind)


def counted(stage):
    """The hearing has a run of its own."""
    return sum(run["budgets"]["tokens"]["used"] or 0 for run in stage.runs())


def billed(stage):
    bills = (response["bill"] for response in stage.served())
    return sum(bill["input"] + bill["cache_write"] + bill["output"] for bill in bills)
