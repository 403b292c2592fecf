"""Views of each state that the dashboard can show, and a desk that holds one of them still."""

from types import SimpleNamespace

from oversight.core.panels import Sheet, row
from oversight.i18n.message import capitalized, msg, term
from oversight.runtimes import RUNTIMES
from oversight.views.live.merging import labelled
from oversight.views.model import (
    AgentView,
    Alarm,
    Connection,
    DecisionView,
    DeskView,
    EvidenceView,
    Gauge,
    GrantView,
    Part,
    RequestView,
    RunView,
    StageView,
    TimelineRow,
    UsageView,
)

NOW = 1_780_063_320.0  # 14:02 UTC
STAGES = ("Intake", "Draft", "Audit", "Sign", "Dispatch", "Execute", "Verify", "Report", "Archive")
HOSTILE = "[/x][b]bold?[/b] \x1b[2J\x1b]0;title\x07 \u202egnp.exe\u200b 中书省"
PLAN = """# Plan: publish the price list

Send the **signed** list to the partner, as agreed in [the order](https://partner.example/o/7).

| step | who | 状态 |
|---|---|---|
| export | works | 完成 |
| send | works | waiting |

1. Export `org/prices.json`
2. Ask before anything *leaves* the building

```sh
curl -X POST https://partner.example/prices
```

> Entities stay text: &#x202e; &#27;[31m &#x200b; <b>html</b>
"""


def event(ago, who, what, *more):
    return TimelineRow(NOW - ago, term(who, "role"), term(what, "verb"), *more)


TIMELINE = [
    event(130, "works", "noted", "export finished: 1,204 prices in 3 currencies"),
    event(200, "state-affairs", term("completed"), term("dispatch", "stage"), "good"),
    event(238, "war", "signed", term("guardian-sign", "stage"), "good"),
    event(300, "boss", "approved", "read the supplier's contract", "boss"),
    event(340, "revenue", "asked", "read the supplier's contract", "ask"),
    event(610, "chancellery", "rejected", "audit: the draft names no rollback", "bad"),
    event(1100, "secretariat", "started", "ministries"),
]


def stages(current):
    statuses = ["done"] * current + ["current"] + ["pending"] * len(STAGES)
    return tuple(StageView(s.lower(), term(s, "stage"), statuses[i]) for i, s in enumerate(STAGES))


def checklist(title, *items):
    return {"title": title, "items": [{"label": a, "done": b, "detail": c} for a, b, c in items]}


def either(approving, denying):
    return msg("{0}; denying {1}.{2}", approving, denying, "")


def request(summary="curl -X POST https://partner.example/prices -d @org/prices.json", **changes):
    who = term("works", "role")
    effect = either(msg("Approving lets {0} do this once", who), msg("tells it no"))
    asked = RequestView(
        "PILOT-001.1", "PILOT-001", "d1", "external", summary, effect, who, True, NOW - 42
    )
    return asked._replace(**changes)


def run(run_id="PILOT-001", title="Publish the price list", **changes):
    return RunView(
        key=run_id,
        id=run_id,
        title=title,
        pipeline="ministries",
        source="native",
        reach="cooperative",
        state="running",
        position=(30, "h"),
        unavailable={"reopen": "It is not halted, locked or done."},
        stage="execute",
        stages=stages(5),
        gauges=(
            Gauge("tokens", 23_100, 30_000, "self-reported", (1, 2, 2, 1, 4, 5, 7, 9), 250),
            Gauge("seconds", 1100, 2400, "measured", (), 1300),
            Gauge("retries", 1, 2, "measured"),
        ),
        checklists=(
            checklist(
                msg("Dual sign"), *((term(r, "role"), True, "") for r in ("chancellery", "war"))
            ),
        ),
        agents=(
            AgentView("works", ("works",), True, NOW - 42, "noted", 14_200),
            AgentView("中书省", ("secretariat",), False, NOW - 700, "completed draft", None),
        ),
        evidence=(
            EvidenceView("org/plan.md", "draft", "secretariat", "9f86d081884c7d65"),
            EvidenceView("org/audit.txt", "audit", "chancellery", "60303ae22b998861"),
        ),
        decisions=(
            DecisionView(1, "approve", "send a sample", "", NOW - 900, "boss", "void"),
            DecisionView(
                2, "halt", "the run", "Wrong partner.", NOW - 800, None, "obeyed", "war", True
            ),
            DecisionView(3, "approve", "read the contract", "", NOW - 300, "boss", "written"),
        ),
    )._replace(**changes)


def waiting(*requests, **changes):
    return run(state="waiting", holds=("waiting",), requests=requests or (request(),), **changes)


OTHERS = (
    run("fix-login", "Fix the login redirect", stage="audit", stages=stages(2)),
    run("changelog", "Tidy the changelog", pipeline="session", stage=None, stages=()),
    run("q1-report", "First-quarter report", state="done", outcome="completed"),
)


def view(*runs, **changes):
    desk = DeskView("shop-api", "/shop-api", NOW, True, False, "ready", False, runs, ())
    return desk._replace(**changes)


_BUDGET = request(
    msg("{0} passed the limit: {1} of {2}.", term("Tokens"), "31.4k", "30k"),
    reason="budget",
    who="",
    effect=either(
        msg("Approving raises the limit by {0}, to {1}", "15k", "45k"),
        msg("locks the run and sends it to {0}", term("justice", "role")),
    ),
    is_stop_loss=True,
    judge="justice",
)
_HALTED = {"state": "halted", "unavailable": {"halt": "It is halted already."}}
_WATCHED = "Its agents do not read our decisions."

CLAUDE = "claude-4f1c09be22"
PUSH = "git push origin release/2.4"
SESSION_TIMELINE = [
    event(3, f"{CLAUDE}/7a01c3", "called", "npm test -- checkout"),
    event(20, f"{CLAUDE}/7a01c3", "at work", ""),
    event(64, CLAUDE, "called", "git push origin wip · " + msg("by grant"), "good"),
    event(95, CLAUDE, "failed", "npm run lint", "bad"),
    event(380, CLAUDE, "prompted", "Release the new checkout"),
]


def agent(own="", label="", depth=0, status="working", *inside, tokens=4_100, did=""):
    name = f"{CLAUDE}/{own}" if own else CLAUDE
    return AgentView(name, (), True, NOW - 3 - depth, did, tokens, label, depth, status, inside)


TEAM = (
    agent(tokens=61_200, did="Edit src/cart.ts"),
    agent("2b77e0", "Explore", 1, "ended", did="Grep checkout"),
    agent("7a01c3", "tester", 1, "working", "npm test -- checkout", tokens=12_900),
    agent("c41d55", "Explore", 2, "working", did="Read src/pay.ts", tokens=None),
    agent("e90f12", "reviewer", 1, "working", "Read a.ts", "Read src/tax.ts", tokens=6_000),
)
USAGE = (
    UsageView("claude-sonnet-4-5", 2_300, 48_100, 1_240_000, 10_800, 0.72),
    UsageView("claude-haiku-4-5", 900, 19_400, 310_000, 2_700, 0.07),
)


def session(run_id=CLAUDE, title="Release the new checkout · release/2.4", **changes):
    return run(
        run_id,
        title,
        pipeline="session",
        reach="enforced",
        stage=None,
        stages=(),
        gauges=(
            Gauge("tokens", 84_200, None, "measured", (1, 3, 2, 5, 4, 7, 3, 6)),
            Gauge("seconds", 382, None, "measured"),
            Gauge("retries", 0, None, "measured"),
            Gauge("usd", 0.79, None, "measured"),
        ),
        checklists=(),
        agents=TEAM,
        usage=USAGE,
        evidence=(),
        decisions=(),
    )._replace(**changes)


def held(**changes):
    effect = msg("{0}.", capitalized(msg("pushes {0} to {1}", "release/2.4", "origin")))
    call = request(PUSH, id=f"{CLAUDE}.9d2e", run=CLAUDE, effect=effect, who=CLAUDE, actor=CLAUDE)
    call = call._replace(is_call=True, grantable="git push to origin")._replace(**changes)
    classes = call.classes or tuple(filter(None, [call.grantable]))
    call = call._replace(grantable_text=call.grantable or "", classes=classes, classes_text=classes)
    return session(state="waiting", why_quiet="boss", requests=(call,))


def troubled(run_id, title, why, kind, message, status="working", *inside, **changes):
    lone = agent("", "", 0, status, *inside)._replace(name=run_id)
    alarms = (Alarm(kind, message.format(run_id), kind),)
    return session(run_id, title, why_quiet=why, alarms=alarms, agents=(lone,), **changes)


IDLE = session(
    "codex-b7e2a41c90",
    "Explain the tax rules · main",
    why_quiet="user",
    agents=(agent(status="idle")._replace(name="codex-b7e2a41c90"),),
)
TROUBLED = (
    troubled(
        "claude-91aa30f7c2",
        "Fix the flaky cart test",
        "looping",
        "looping",
        "`npm test -- cart` has failed the same way 4 times.",
    ),
    troubled(
        "gemini-5d0c11ab38",
        "Rebuild the search index",
        "call",
        "stall",
        "No progress from {0} for 7m: {0} is inside `make index`.",
        "working",
        "make index",
        quiet_for=430,
    ),
    troubled(
        "codex-0e44d2c7aa",
        "Port the exporter",
        "dead",
        "dead",
        "The process of {} has died in the middle of its work.",
    ),
    troubled(
        "claude-c3b8e01d47",
        "Upgrade the linter",
        "user",
        "needs_user",
        "{} is asking for permission in its own window.",
        "prompting",
    ),
    troubled(
        "openclaw-77f0a9e3b1",
        "Answer the supplier",
        "silent",
        "stall",
        "No progress from {} for 12m.",
        quiet_for=750,
    ),
)
GRANTED = session(
    grants=(GrantView(f"{CLAUDE}.g1", CLAUDE, "git push to origin", NOW + 1650, 2),),
    decisions=(
        DecisionView(1, "grant", "git push to origin", "", NOW - 150, "boss", "obeyed", CLAUDE),
    ),
)
_ENDED = (
    "Its session has ended. Resume it with `claude --resume 78e0d4a6-f6d2-450f-aa24-f1715870e475`, "
    "and it is told your answer."
)

SHEETS = (
    Sheet(
        title="Acceptance",
        columns=["Criterion", "Evidence"],
        rows=[
            row("Every stage is on record", "5 of 9 signed", done=False),
            row(
                "Execution followed the dual signature",
                "chancellery and war",
                done=True,
                file="org/plan.md",
            ),
        ],
    ),
    Sheet(
        title="Case 1",
        columns=[],
        rows=[
            row("Trigger", "failed at execute: 14 prices are wrong", bad=True),
            row("Rollback", "2 paths restored", done=True),
            row("Ruling", "awaits justice", done=False),
        ],
    ),
    Sheet(
        title="Packets",
        columns=["To", "Goal", "Input", "Output", "Cap", "Stop-loss", "Owner"],
        rows=[
            row(
                "works",
                "Export and send the prices",
                "org/plan.md",
                "the execution log",
                "8k",
                "Any failure",
                "works",
                done=True,
            ),
            row(
                "revenue",
                "核对预算与实际消耗",
                "the gauges",
                "the budget log",
                "2k",
                "Over 30k tokens",
                "revenue",
                done=False,
            ),
        ],
    ),
)
_MISSING = (
    "justice rules on reopening",
    "chancellery reviews the rollback",
    "state-affairs confirms",
)
_REPORT = request(
    "Conclusion: The prices are published.\nEvidence: org/log.md\nRisks: No receipt yet.\n"
    "1. Use it for every change (recommended)\n2. Repeat the pilot",
    reason="uncertain",
    who="state-affairs",
    effect="Approving picks one, and 1 is recommended; denying sends the report back.",
    options=("Use it for every change", "Repeat the pilot"),
    recommended=1,
)

SCENES = {
    "several": view(
        labelled(waiting(), "shop-api"),
        labelled(held(), "storefront"),
        labelled(run("invoices", "Close the quarter", **_HALTED), "billing"),
        labelled(OTHERS[0], "shop-api"),
        name="3 workspaces",
        parts=(Part("billing", "/billing", True, (1, ""), ""),),
    ),
    "report": view(waiting(_REPORT, stage="archive", stages=stages(8), sheets=SHEETS), *OTHERS),
    "session": view(GRANTED, run(), IDLE),
    "idle": view(IDLE, OTHERS[2]),
    "held": view(held(), run(), IDLE),
    "unheard": view(
        held(summary=f"{PUSH} && npm publish", grantable=None, repeats=2, unheard=_ENDED)._replace(
            agents=(agent(status="ended"),),
            alarms=(Alarm("denied_call_ran", f"{CLAUDE} ran a call that was denied: {PUSH}", "r"),),
        ),
        IDLE,
    ),
    "quiet": view(*TROUBLED, IDLE),
    "stopping": view(
        session(
            **_HALTED,
            why_quiet="boss",
            hold_note="wrong branch",
            agents=(agent(status="stopped"), *TEAM[1:4]),
            gauges=(
                Gauge("tokens", 84_200, 100_000, "measured", (1, 3, 2, 5, 4, 7, 3, 6)),
                Gauge("seconds", 382, None, "measured"),
                Gauge("usd", None, 5, "measured"),
            ),
            usage=(*USAGE, UsageView("local-qwen", 5_000, 0, 0, 800, None)),
        ),
        IDLE,
    ),
    "empty": view(
        initialised=False,
        key="missing",
        connections=tuple(Connection(name, False, 0, None) for name in RUNTIMES),
    ),
    "running": view(run(), *OTHERS),
    "waiting": view(
        waiting(),
        waiting(request(id="b.1", run="billing", asked_at=NOW - 5), key="billing", id="billing"),
        *OTHERS,
    ),
    "budget": view(
        waiting(
            _BUDGET,
            gauges=(
                Gauge("tokens", 31_400, 30_000, "self-reported", (1, 1, 2, 4, 8, 9)),
                Gauge("seconds", 2000, 2400, "measured", (), 400),
                Gauge("retries", 0, 2, "measured"),
            ),
        ),
        *OTHERS,
        key="locked",
    ),
    "stalled": view(
        run(quiet_for=372, alarms=(Alarm("stall", "works has been quiet for 6m.", "s"),)), *OTHERS
    ),
    "halted": view(
        run(hold_note="wrong partner", **_HALTED),
        run("fix-login", "Fix the login redirect", **_HALTED),
        all_halted=True,
    ),
    "failed_locked": view(
        run(
            state="failed_locked",
            hold_note="14 prices are wrong",
            unavailable={"reopen": f"Still missing: {'; '.join(_MISSING)}."},
            before_reopening=_MISSING,
            sheets=SHEETS,
            checklists=(
                checklist(
                    "Case 1",
                    ("rollback", True, ""),
                    ("file", True, ""),
                    *((step, False, "") for step in ("rule", "review", "confirm")),
                ),
            ),
        ),
        *OTHERS,
        alarms=(Alarm("tampering", "Line 7 of the workspace's journal was edited.", "t"),),
    ),
    "done": view(
        run(
            state="done",
            outcome="completed",
            stages=stages(9),
            gauges=(Gauge("tokens", 18_000, 30_000, "self-reported"),),
            unavailable={"halt": "It is done.", "close": "It is done."},
        ),
        read_only=True,
    ),
    "observed": view(
        run(
            "JJC-20260529-001",
            "整理第二季度的供应商报价",
            pipeline="edict",
            source="edict",
            reach="watched only",
            inferred=True,
            source_state="Doing",
            unavailable=dict.fromkeys(("halt", "reopen", "close"), _WATCHED),
            gauges=(
                Gauge("tokens", None, 30_000, "inferred"),
                Gauge("seconds", 95, None, "inferred"),
            ),
            checklists=(
                checklist("Milestones", ("M1", True, ""), ("M2", False, "1/2"), ("M3", None, "")),
            ),
            facts=(("Ministry", "户部"), ("Priority", "high")),
            decisions=(),
        ),
        *OTHERS,
    ),
    "hostile": view(
        waiting(
            request(f"rm -rf build\r{HOSTILE}\n把价格表发给合作方。", run="[/x]", who="[red]工部"),
            id="[/x]",
            title=HOSTILE,
            stages=(StageView("a", "[/x]", "done"), StageView("b", "门下\x1b[1m", "current")),
            alarms=(Alarm("warning", HOSTILE, "w"),),
            checklists=(checklist("[i]", ("\u202e", True, "[/]")),),
        ),
        run("尚书省的任务很长很长很长", "整理第二季度的供应商报价", stage="执行"),
        *OTHERS,
        name="[/x]\x1b[0m店",
    ),
}


class StillDesk:
    """Answers every read from fixed values, so that a picture of it never varies."""

    def __init__(self, shown, theme="dark"):
        self.shown = shown
        self.settings = SimpleNamespace(
            theme=theme, bell=True, notify=False, grant_for=1800, glyphs="unicode", keys={}
        )

    def view(self):
        return self.shown

    first_view = view

    def last_look(self):
        return None

    def attend(self, is_attended):
        pass

    def mark_read(self, run):
        pass

    def keep_look(self, view):
        pass

    def follow(self, stop):
        stop.wait()
        yield from ()

    def timeline(self, of, limit):
        hostile = [TimelineRow(NOW - 9, "[/x]工部", "\x1b[5m", HOSTILE)] * (of.title == HOSTILE)
        if of.usage:
            rows = (row._replace(who=row.who.replace(CLAUDE, of.id)) for row in SESSION_TIMELINE)
            return [row for row in rows if row.who in [agent.name for agent in of.agents]]
        return (hostile + TIMELINE)[:limit]

    def evidence(self, item):
        return PLAN, "changed since it was given"
