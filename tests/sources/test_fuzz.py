"""Seeded damage to each source's files gives runs and alarms, and never a traceback."""

import copy
import json
import os
import random
import re

import pytest

from oversight.api.desks.workspace import WorkspaceDesk
from oversight.sources import SOURCES
from oversight.sources.harness import contracts
from oversight.views.run_json import run_json
from oversight.views.run_text import full_lines
from tests.sources.boards import flow, logged, report, task, write_board
from tests.sources.engine import RED, Engine
from tests.sources.orders import order_text, write
from tests.sources.records import Clerk

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 10**400, float("nan"), float("inf")),
    *("", " ", "\ud800", "\0", "\x1b[2J", "../..", "/", "x" * 5000, "all", "pass", "judge"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-12-25T16:48:45"),
    *([], [None], [[]], ["\ud800"], [{}], {}, {"id": []}, json.loads("[" * 300 + "]" * 300)),
]
ODD_BYTES = [
    b"\0",
    b"\xff",
    b"\r\n",
    b"\xef\xbb\xbf",
    b"[" * 5000,
    b"9" * 5000,
    b"```",
    b"\\",
    b"#",
]


def places(value):
    keys = value.keys() if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def with_odd_values(dice, value):
    value = copy.deepcopy(value)
    for holder, key in dice.sample(
        list(places(value)), 1 if len(value) < 2 else dice.randint(1, 2)
    ):
        if isinstance(holder, dict) and dice.random() < 0.2:
            del holder[key]
        else:
            holder[key] = dice.choice(ODD_VALUES)
    return value


def damaged(dice, content):
    found = re.search(rb"(?s)\A[\[{].*|(?<=```json\n).*(?=\n```)", content)
    if found and dice.random() < 0.7:
        odd = json.dumps(with_odd_values(dice, json.loads(found[0]))).encode()
        return content[: found.start()] + odd + content[found.end() :]
    start = dice.randrange(len(content) + 1)
    end = dice.choice([start, start + dice.randrange(40), len(content)])
    piece = dice.choice([b"", dice.choice(ODD_BYTES), content[dice.randrange(start + 1) : start]])
    return content[:start] + piece + content[end:]


def edict(root, home):
    hand_offs = [flow(1, "皇上", "太子", "下旨：count"), flow(5, "皇上", "户部", "⏸️ 叫停：wait")]
    row = task(
        flow_log=hand_offs,
        progress_log=[report(9, tokens=700, cost=0.1, elapsed=4)],
        todos=[{"title": "Count", "status": "completed"}],
        _scheduler={"retryCount": 1, "maxRetry": 2},
        output="out.md",
    )
    write_board(root, [row], [logged(3, "hubu", "state", "Assigned", "Doing")])


def org(root, home):
    write(root, "SHOP_TASK_ORDER_v1.md", order_text())


def harness(root, home):
    engine = Engine(root, home)
    engine.create()
    engine.scan(flags=[RED], files=[".env"])
    engine.verify()
    engine.gate()


def moot_court(root, home):
    clerk = Clerk(root / "hearing")
    answered = clerk.speak("plaintiff")
    clerk.dispatch("judge")
    clerk.cancel()
    clerk.revise([{"id": "D-2", "title": "Note", "text": "Ten were late.", "visible_to": ["all"]}])
    clerk.speak("defendant", responds_to=[answered])
    clerk.close("incomplete")
    clerk.render()
    return clerk


def look_closely(desk):
    view = desk.view()
    for run in view.runs:
        json.dumps(run_json(run), allow_nan=False)
        list(full_lines(run))
        desk.timeline(run, 20)
    return view


@pytest.mark.parametrize("build", [edict, org, harness, moot_court])
def test_damaged_files(root, home, build, monkeypatch):
    monkeypatch.setattr(contracts, "_SETTLES_IN", 0)
    build(root, home)
    files = [p for p in sorted([*root.rglob("*"), *home.rglob("*")]) if p.is_file()]
    files = [file for file in files if file.stat().st_size]
    dice, desk, alarmed = random.Random(7), WorkspaceDesk(str(root), SOURCES), set()
    (first,) = look_closely(desk).runs
    for round_ in range(ROUNDS):
        file = dice.choice(files)
        whole = file.read_bytes()
        file.write_bytes(damaged(dice, whole))
        view = look_closely(desk if round_ % 4 else WorkspaceDesk(str(root), SOURCES))
        assert view.runs or view.alarms or file.name == "tasks_source.json"
        alarmed |= {a.kind for holder in (view, *view.runs) for a in holder.alarms}
        file.write_bytes(whole)
    assert any(kind.startswith("unreadable") or kind == "chain_broken" for kind in alarmed)
    (last,) = look_closely(desk).runs
    assert (last.id, last.state, last.stages) == (first.id, first.state, first.stages)


def test_odd_events_under_a_sound_chain(root, home):
    """Damage alone stops at the hash, so here the chain is built again over it."""
    clerk = moot_court(root, home)
    sound = [{"kind": event["kind"], "payload": event["payload"]} for event in clerk.events]
    dice, desk, alarmed = random.Random(7), WorkspaceDesk(str(root), SOURCES), set()
    for _ in range(ROUNDS):
        clerk.events.clear()
        chosen = dice.randrange(len(sound))
        for number, event in enumerate(sound):
            payload = (
                with_odd_values(dice, event["payload"]) if number == chosen else event["payload"]
            )
            if "\\ud800" in json.dumps(payload):  # which the clerk cannot hash
                payload = event["payload"]
            clerk.append(event["kind"], **payload)
        view = look_closely(desk)
        assert view.runs or view.alarms
        alarmed |= {alarm.kind for run in view.runs for alarm in run.alarms}
    assert {"unreadable_event", "chain_rewritten"} <= alarmed
