"""Writes moot-court records as their clerk does."""

import json
import uuid
from datetime import UTC, datetime
from hashlib import sha256

SECRET = "Our own stock count was never signed, and the storeman has since left the firm."
PROMPT = "Press the weak spot that only we know about."
DOCUMENTS = [
    {"id": "D-1", "title": "Order", "text": "Forty crates, by June.", "visible_to": ["all"]},
    {"id": "P-1", "title": "Worries memo", "text": SECRET, "visible_to": ["plaintiff"]},
]


def manifest(documents):
    return {"documents": [{"locator": "drawer nine", **document} for document in documents]}


class Clerk:
    def __init__(self, folder, documents=DOCUMENTS, *, max_turns=16, case_type="civil", clock=None):
        self.folder, self.clock, self.events = folder, clock, []
        self.run_id = str(uuid.uuid4())
        (folder / "events").mkdir(parents=True)
        (folder / "submissions").mkdir()
        (folder / ".clerk.lock").touch()
        head = {"schema_version": 1, "run_id": self.run_id, "case_type": case_type}
        self.append("init", **head, max_turns=max_turns, manifest=manifest(documents))

    def path(self, seq):
        return self.folder / f"events/{seq:06d}.json"

    def append(self, kind, **payload):
        at = datetime.fromtimestamp(self.clock.at, UTC) if self.clock else datetime.now(UTC)
        event = {
            "seq": len(self.events) + 1,
            "kind": kind,
            "at": at.isoformat(),
            "prev_hash": self.events[-1]["hash"] if self.events else None,
            "payload": payload,
        }
        text = json.dumps(event, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
        event["hash"] = sha256(text.encode()).hexdigest()
        self.events.append(event)
        draft = self.folder / "events/.pending-x"
        draft.write_text(json.dumps(event, ensure_ascii=False, indent=2) + "\n", "utf-8")
        draft.rename(self.path(event["seq"]))
        return event["seq"]

    def _count(self, kind):
        return sum(event["kind"] == kind for event in self.events)

    def dispatch(self, role, stage="opening", responds_to=(), issue="I-1"):
        self.turn = {
            "schema_version": 1,
            "run_id": self.run_id,
            "turn_id": f"T-{self._count('dispatch') + 1:04d}",
            "role": role,
            "material_version": self._count("materials") + 1,
            "read_through": len(self.events),
            "responds_to": list(responds_to),
        }
        return self.append("dispatch", **self.turn, issue=issue, stage=stage, prompt=PROMPT)

    def draft(self, body, citations=()):
        speech = {**self.turn, "body": body, "citations": list(citations)}
        name = f"submissions/{speech['role']}-{speech['turn_id']}.json"
        (self.folder / name).write_text(json.dumps(speech))
        return speech

    def commit(self, body, citations=(), **changes):
        return self.append("speech", **self.draft(body, citations) | changes)

    def speak(self, role, stage="opening", body="As filed.", responds_to=()):
        self.dispatch(role, stage, responds_to)
        return self.commit(body)

    def cancel(self, reason="No answer."):
        self.append("cancel", turn_id=self.turn["turn_id"], reason=reason)

    def revise(self, documents):
        self.append("materials", manifest=manifest(documents))

    def close(self, status="closed", reason="All heard."):
        self.append("close", status=status, reason=reason)

    def render(self):
        bodies = [e["payload"]["body"] for e in self.events if e["kind"] == "speech"]
        (self.folder / "transcript.md").write_text(
            "\n\n".join(["# 模拟庭审记录", *bodies]), "utf-8"
        )
        (self.folder / "state.json").write_text(json.dumps({"last_seq": len(self.events)}))

    def cut_back(self, to):
        """Remove the last events and their drafts, which leaves a chain that still verifies."""
        while len(self.events) > to:
            self.path(len(self.events)).unlink()
            if (event := self.events.pop())["kind"] == "speech":
                (
                    self.folder / "submissions/{role}-{turn_id}.json".format(**event["payload"])
                ).unlink()
