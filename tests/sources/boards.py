"""Small Edict boards for tests."""

import json
from datetime import UTC, datetime

START = 1_800_000_000


def stamp(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat().replace("+00:00", "Z")


def task(state="Doing", **fields):
    return {"id": "JJC-1", "title": "Count the stock", "state": state, **fields}


def flow(second, sender, to, remark, **fields):
    return {"at": stamp(second), "from": sender, "to": to, "remark": remark, **fields}


def report(second, agent="hubu", **fields):
    return {"at": stamp(second), "agent": agent, "text": "counting", "state": "Doing", **fields}


def logged(second, agent, action, before=None, after=None, reason=""):
    entry = {"ts": stamp(second), "task": "JJC-1", "agent": agent, "action": action}
    return {**entry, "from": before, "to": after, "reason": reason}


def write_board(root, tasks, audit=None):
    (root / "data").mkdir(exist_ok=True)
    (root / "data/tasks_source.json").write_text(json.dumps(tasks))
    if audit is not None:
        (root / "data/audit_log.json").write_text(json.dumps(audit))
