"""A team in the middle of its work, and a desk that holds it still."""

from oversight.api.boss import Receipt
from oversight.api.desks.team_choices import team_choices
from oversight.i18n.message import msg, term
from oversight.views.conversation import Entry, Overview, Page
from oversight.views.model import AgentView, Alarm, RoleView, TeamPlan
from tests.ui.scenes import NOW, OTHERS, StillDesk, run, view

SONNET, GPT = ("claude-code", "claude-sonnet-4-5"), ("codex", "gpt-5.5")
# Each role's client, status, sessions and tokens.
CAST = {
    "state-affairs": (SONNET, "ended", 2, 61_300),
    "secretariat": (SONNET, "ended", 1, 29_800),
    "chancellery": (GPT, "ended", 1, 17_200),
    "war": (SONNET, "did nothing", 1, 22_900),
    "works": (SONNET, "working", 3, 88_400),
    "revenue": (GPT, "working", 1, 9_100),
    "justice": (("claude-code", ""), "", 0, None),
}
ENTRIES = (
    Entry("1", 1, NOW - 95, "prompt", text="You are works in the oversight run PILOT-001."),
    Entry("2", 2, NOW - 80, "call", "Read", "org/plan.md", result="# Plan\nExport them."),
    Entry("3", 3, NOW - 60, "reply", text="The plan asks for **three** currencies."),
    Entry("4", 4, NOW - 42, "call", "Bash", "make prices"),
)
PLAN = (
    "Starting ministries-4be1c2 (ministries): Publish the price list",
    "role         runtime      model        may write  may also run",
    "secretariat  claude-code  its default  org        -",
    "works        codex        gpt-5.5      org, data  make",
    "With no setback it takes about 14 sessions.",
)


def _role(index, role):
    (runtime, model), status, count, tokens = CAST[role]
    name = term(role, "role", "ministries")
    inside = ("make prices",) if role == "works" else ()
    agent = AgentView("", (name,), True, NOW - 42 - 60 * (not inside), "", None, seat=role)
    sessions = [
        agent._replace(name=f"claude-{index}{n}00aabbcc", status="ended", has_transcript=True)
        for n in range(count)
    ]
    sessions = [each._replace(last_at=each.last_at + n) for n, each in enumerate(sessions)]
    if status == "working":
        sessions[-1] = sessions[-1]._replace(status=status, inside=inside)
    usd = tokens and tokens * 4e-6
    hears = msg("at the agent's next step")
    return RoleView(role, name, runtime, model, status, tuple(sessions), count, tokens, usd, hears)


def team(**changes):
    roles = tuple(_role(*each) for each in enumerate(CAST))
    agents = tuple(agent for role in roles for agent in role.sessions)
    return run(reach="enforced", roles=roles, agents=agents, team_words=("ministries",), **changes)


def stopped():
    why = msg("`oversight run` has died.")
    dead = team(team_stopped=why, why_quiet="dead", alarms=(Alarm("team_stopped", why, "k"),))
    return dead._replace(roles=tuple(role._replace(status="stopped") for role in dead.roles))


class TeamDesk(StillDesk):
    def __init__(self, shown=None):
        super().__init__(view(shown or team(), *OTHERS))
        self.started, self.planned = [], []

    def conversation(self, run, place):
        return Page(ENTRIES, 0, 5, 0, 5)

    def overview(self, run, agent, until=None):
        return Overview()

    def team_choices(self, workspace):
        return team_choices("/")._replace(runtimes=("claude-code", "codex"))

    def plan_team(self, workspace, words):
        self.planned.append(words)
        warning = "The limit of 30k tokens cannot hold: the first requests pass it."
        return TeamPlan("ministries-4be1c2", words, PLAN, (warning,))

    def decide(self, intent):
        return Receipt("Done.", None, True, ())

    def start_team(self, plan):
        self.started.append(plan.words)
