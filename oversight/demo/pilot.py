"""The ministries' pilot: from a task order to the archive, through one failure drill."""

import time

from oversight.demo.agent import Agent

PILOT = "PILOT-001"

_ORDER_FILE, _LOG = "org/PILOT_TASK_ORDER.md", "org/PILOT_EXECUTION_LOG.md"
_ORDER = f"""\
# Publish the price list

Task ID: {PILOT}

Give our partner the winter prices, and ask the boss before sending anything.

| item | old | new |
|---|--:|--:|
| Jasmine tea 茉莉花茶 | 4.20 | 4.50 |
| Oolong 乌龙茶 | 5.00 | 5.40 |

## Scope
- Includes one failure drill through justice.

## Stop-losses
- Stop after 40 minutes.
- Stop above 30,000 tokens or 2 retries.

## Estimates
- Intake to Dispatch: 8k-12k tokens
- Execute/Verify: 6k-10k tokens
- Report/Archive: 2k-4k tokens
"""
_PACKETS = {
    "works": ("Export and send the prices", "the execution log", "8k"),
    "revenue": ("Check spend against the estimates", "the budget log", "2k"),
    "justice": ("Take over any failure", "a case", "3k"),
    "rites": ("Check the list's wording", "a comment", "1k"),
    "personnel": ("Give each role its own agent", "a comment", "1k"),
}
_SEND = "curl -X POST https://partner.example/prices -d @org/prices.json"
_PACE = 2.0  # seconds between steps, so that they can be followed


def pilot() -> None:
    Agent.write(_ORDER_FILE, _ORDER)
    Agent.write("org/prices.json", '{"jasmine": 4.5, "oolong": 5.4}\n')
    team = Agent(PILOT, "ministries", "--order", _ORDER_FILE)
    team.step("intake", "state-affairs")
    team.spend("secretariat", 9_400)
    team.step("draft", "secretariat")
    team.step("audit", "chancellery")
    team.step("guardian-sign", "war")
    _dispatch(team)
    result = "Sent the prices." if team.ask("works", "external", _SEND) else "Nothing was sent."
    team.note("works", result)
    _drill(team)
    _dispatch(team)
    _finish(team, result)


def _dispatch(team: Agent) -> None:
    for role, (goal, output, budget) in _PACKETS.items():
        terms = ("--goal", goal, "--input", _ORDER_FILE, "--output", output, "--budget", budget)
        team.work("packet send", "state-affairs", role, *terms, "--stop-loss", "Any failure")
    team.step("dispatch", "state-affairs")
    for role in _PACKETS:
        team.work("packet ack", role)


def _drill(team: Agent) -> None:
    time.sleep(_PACE * 3)
    team.spend("works", 3_900)
    team.write("org/prices.json", '{"jasmine": 450')
    team.work("fail", "works", "--note", "Drill: the export broke off half-way")
    filing = ("--responsible", "works", "--remedy", "Export to a new file, then rename it")
    for verb, role, *words in (
        ("rollback", "justice"),
        ("rollback", "justice", "--yes"),
        ("case file", "justice", *filing, "--note", "org/prices.json was left cut short"),
        ("case rule", "justice", "--ruling", "allow"),
        ("case review", "chancellery"),
        ("case confirm", "state-affairs"),
    ):
        time.sleep(_PACE)
        team.work(verb, role, *words)
    team.await_permission("state-affairs")


def _finish(team: Agent, result: str) -> None:
    team.spend("works", 4_100)
    team.step("execute", "works", _LOG, f"# Execution log\n\n{result}\n")
    team.work("submit", "revenue", "budget-log")
    for role in ("chancellery", "state-affairs"):
        time.sleep(_PACE)
        team.spend(role, 900)
        team.step("verify", role)
    report = (
        *("--conclusion", f"The procedure held through a failure. {result}", "--evidence", _LOG),
        *("--risks", "The partner has not confirmed receipt", "--recommend", "1"),
        *("--option", "Use it for every price change", "--option", "Repeat the pilot once more"),
    )
    team.spend("state-affairs", 2_600)
    while True:
        team.work("step", "state-affairs", "report", *report)
        if team.await_permission("state-affairs")["stage"] != "report":
            break
        team.note("state-affairs", "Sent back; reporting again")
    team.step("archive", "state-affairs")
