"""Random actions, judged by a model that is kept apart from the rules."""

import json
import random

import pytest

from oversight.core.errors import Refusal
from oversight.core.fold import RunFold
from oversight.core.holds import holds_of, open_requests
from oversight.core.mechanism import Dependencies, mechanisms_of
from oversight.core.pipeline import stage_ids
from oversight.core.reopening import steps_before_reopening
from oversight.engine.briefing import due_tasks
from oversight.engine.features import MECHANISMS
from oversight.engine.pipelines import load_pipeline

FILE = {"sha256": "x", "size": 1, "stamp": "x"}
LOOP = ["file", "rule", "review", "confirm"]
REPORT = {"conclusion": "c", "risks": "r", "options": ["a", "b"], "recommend": 1}
PACKET = dict.fromkeys(("goal", "input", "output", "stop_loss", "owner"), "x") | {"budget": 9}


class Walk:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.fold = RunFold(
            "R", Dependencies(MECHANISMS, lambda _, by: "boss" if by == "boss" else None)
        )
        self.state, self.seq = self.fold.blank(), 0
        first = {"workspace": "w", "place": "p", "run": "R", "title": "", "order": None}
        first["rules"] = 1 + seed % 2
        rest = {"pipeline": load_pipeline("ministries"), "limits": {}, "stall": 0, "all_halts": 0}
        assert self.submit("start", first | rest)
        self.stages = stage_ids(self.state["pipeline"])
        self.signed, self.steps, self.reached = {}, [], set()
        self.is_halted = self.is_failed = self.needs_rollback = self.has_snapshot = False

    def submit(self, kind, data):
        self.seq += 1
        event = {"seq": self.seq, "at": self.seq, "awake": self.seq, "hash": f"{self.seq:08}"}
        event |= {"kind": kind, "data": data}
        try:
            self.fold.admit(self.state, event)
        except Refusal as refusal:
            if kind not in ("decision", "limit", "altered"):
                about = {"actor": data["actor"], "action": kind, "summary": "call", "id": "c"}
                about |= {"rule": refusal.rule, "why": refusal.why, "request": None}
                self.submit("blocked" if kind == "call" else "refused", about)
            return False
        self.fold.apply(self.state, event)
        return True

    def any_action(self):
        pick, state = self.random.choice, self.state
        roles = list(state["pipeline"]["roles"])
        verb = pick(["step"] * 6 + ["case", "decision"] * 3 + list(KINDS))
        words, role = [verb, "R", pick(self.stages)], pick(roles)
        if (tasks := due_tasks(state)) and self.random.random() < 0.75:
            role, words = (task := pick(tasks)).role, task.command.split()[1:]
        actor = role if self.random.random() < 0.97 else pick(roles)
        if words[0] == "decision":
            return "decision", self.any_decision()
        kind, data = self.completed(words, role)
        return kind, {"actor": actor, "role": role, "note": "n", "evidence": [], **data}

    def completed(self, words, role):
        pick, verb = self.random.choice, words[0]
        if verb == "step":
            evidence = [{"path": f"org/{words[2]}.md", **FILE}]
            report = {"report": REPORT} if words[2] == "report" else {}
            return verb, {"stage": words[2], "evidence": evidence, "snapshot": "s", **report}
        if verb == "packet" and words[1] != "R":
            return ("packet", PACKET | {"to": words[3]}) if words[1] == "send" else ("ack", {})
        if verb == "case":
            step = words[1] if words[1] in LOOP else pick(LOOP)
            ruling = pick(["allow"] * 9 + ["forbid"])
            return verb, {
                "step": step,
                "ruling": ruling,
                "responsible": role,
                "remedy": "r",
                "trigger": "",
            }
        if verb == "rollback":
            verb = pick(["previewed", "rollback", "restored"])
        if verb == "submit" and words[2] not in self.stages:
            return verb, {"record": words[2], "evidence": [{"path": "org/again.md", **FILE}]}
        return verb, KINDS[verb](pick)

    def any_decision(self):
        pick, state = self.random.choice, self.state
        verb = pick(["approve", "reopen"] * 8 + ["deny", "halt", "halt", "close"])
        request = pick(open_requests(state) or [{"id": "R.0", "digest": "", "choice": None}])
        is_answer = verb in ("approve", "deny")
        document = {"id": f"{self.seq}", "workspace": "w", "place": "p", "run": "R", "verb": verb}
        document |= {"answers": request["id"], "seen": {}, "note": pick(["", "why"])}
        document["digest"] = request["digest"] if is_answer else state["hold_digest"]
        document["stage"] = pick([None, None, *self.stages[::2]]) if verb == "reopen" else None
        document["choice"] = request["choice"] if verb == "approve" else None
        document["override"] = self.random.random() < 0.1
        return {"document": json.dumps(document), "signature": pick(["boss"] * 4 + ["", "other"])}

    def step(self):
        kind, data = self.any_action()
        was_locked = self.state["lock"] is not None
        if self.submit(kind, data):
            self.follow(kind, data)
        if self.state["lock"] is not None and not was_locked and not self.is_failed:
            self.is_failed, self.steps, self.needs_rollback = True, [], self.has_snapshot
        if self.state["stage"] <= self.stages.index("guardian-sign") and not self.is_failed:
            self.has_snapshot = False
        holds = holds_of(self.state)
        assert ("halted" in holds) >= self.is_halted
        assert ("failed_locked" in holds or bool(self.state["outcome"])) >= self.is_failed
        if holds == ["failed_locked"] and steps_before_reopening(self.state, MECHANISMS):
            assert due_tasks(self.state), "a team with no leader would stand still"

    def follow(self, kind, data):
        is_work = kind == "call" and "org/build.py" in data["writes"]
        if kind in ("step", "packet", "ack", "submit", "reject") or is_work:
            assert not self.is_halted
            assert not self.is_failed
        if is_work or (kind == "step" and data["stage"] == "execute"):
            assert len({self.signed["audit"], self.signed["guardian-sign"]}) == 2
            self.reached.add("execution")
        if kind == "step":
            self.signed[data["stage"]] = data["actor"]
            self.has_snapshot |= data["stage"] == "guardian-sign"
            self.reached.add(data["stage"])
        elif (kind == "altered" and data["path"] == "org/draft.md") or (
            kind == "reject" and self.state["stage"] <= 1
        ):
            self.signed.clear()
        elif kind == "rollback":
            self.needs_rollback, self.is_undo = True, data["undo"]
            self.steps = self.steps[:2]
        elif kind == "restored":
            self.needs_rollback = self.is_undo and self.has_snapshot
        elif kind == "case":
            self.steps.append(data["step"] if data["step"] != "rule" else data["ruling"])
        elif kind == "decision":
            self.follow_decision(json.loads(data["document"]), data["signature"])

    def follow_decision(self, document, signature):
        assert document["verb"] == "halt" or signature == "boss"
        is_lifting_a_halt = self.state["decisions"][-1]["subject"].startswith("after a halt")
        if document["verb"] == "halt":
            self.is_halted = True
        elif document["verb"] == "close" or (document["verb"] == "reopen" and is_lifting_a_halt):
            self.is_halted = False
        elif document["verb"] == "reopen" and self.is_failed and self.state["lock"] is None:
            is_whole = self.steps == ["file", "allow", *LOOP[2:]] and not self.needs_rollback
            assert is_whole or (document["override"] and document["note"])
            self.is_failed = False
            self.reached.add("loop" if is_whole else "override")


KINDS = {
    "reject": lambda pick: {},
    "fail": lambda pick: {},
    "ack": lambda pick: {},
    "packet": lambda pick: PACKET | {"to": "works"},
    "submit": lambda pick: {"record": pick(["budget-log", "signoff"])},
    "spend": lambda pick: {"tokens": 4000},
    "limit": lambda pick: {"budget": pick(["tokens", "retries", "recovery"])},
    "previewed": lambda pick: {"digest": "d"},
    "rollback": lambda pick: {"digest": "d", "replaced": "r", "undo": pick([False] * 5 + [True])},
    "restored": lambda pick: {"changed": 1, "left": 0},
    "altered": lambda pick: {
        "path": pick(["org/draft.md", "org/execute.md", "org/none.md", "org/none.md"]),
        "sha256": "x",
        "status": pick(["grown", "vanished"]),
    },
    "call": lambda pick: {
        "id": "c",
        "summary": "call",
        "lone": False,
        "grant": None,
        "opaque": False,
        "writes": [pick(["org/build.py", "org/notes.md", "org/notes.md"])],
    },
}


@pytest.mark.parametrize("seeds", [range(start, start + 30) for start in (0, 30)])
def test_no_path_skips_the_signatures_or_leaves_a_hold_without_its_steps(seeds):
    reached = set()
    for seed in seeds:
        walk = Walk(seed)
        for number in range(700):
            walk.step()
            if number % 50 == 0:
                for mechanism in mechanisms_of(walk.state, MECHANISMS):
                    json.dumps([mechanism.sheets(), mechanism.checklists(), mechanism.alarms()])
        reached |= walk.reached
    assert reached >= {"execution", "archive", "loop", "override"}
