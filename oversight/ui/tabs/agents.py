"""A run's agents as a tree, and what its models have used."""

from collections.abc import Sequence

from oversight.api.model import AgentView, RunView, UsageView
from oversight.i18n.formats import show_amount, show_budget, show_span
from oversight.i18n.message import join, msg, term
from oversight.ui.draw.names import labels_of
from oversight.ui.draw.panels import Column, table
from oversight.ui.draw.status import unknown
from oversight.ui.tabs.base import Context, Tab
from oversight.ui.text.lines import BLANK, Line, fit, gap, line, spread, styled

_STATUSES = {
    "working": (msg("● working"), "good"),
    "prompting": (msg("◇ asks user"), "warn"),
    "idle": (msg("◌ idle"), "muted"),
    "stopped": (msg("■ stopped"), "bad"),
    "ended": (msg("✓ ended"), "muted"),
}
_DEEPEST_DRAWN = 6


class Agents(Tab):
    key, title, help = "2", msg("Agents"), msg("Show its agents and their usage")
    empty = msg("No agent has been heard from.")

    def count(self, run: RunView) -> int:
        return len(run.agents)

    def body(self, context: Context) -> list[Line]:
        run, now, width = context.run, context.now, context.width
        team = in_order(run.agents)
        is_alike = all(agent.attested and not agent.roles for agent in team)
        rows = table(
            [
                Column(msg("Agent"), tree(team, run), least=20),
                Column(msg("Status"), [_status(agent, run) for agent in team]),
                Column(msg("Roles"), [_roles(agent, run) for agent in team], least=10),
                Column(msg("Identity"), [] if is_alike else [_identity(agent) for agent in team]),
                Column(msg("Tokens"), [_amount(agent.tokens) for agent in team], right=True),
                Column(msg("Seen"), [seen(agent, now) for agent in team], right=True),
                Column(msg("Doing, or last did"), [doing(agent) for agent in team], least=18),
            ],
            width,
        )
        return [*rows, BLANK, *models(run.usage, width)] if run.usage else rows

    def summary(self, run: RunView, now: float, width: int) -> list[Line]:
        team = in_order(run.agents)
        return [
            spread(fit(name, 18) + gap() + doing(agent), styled(seen(agent, now), "muted"), width)
            for agent, name in zip(team, tree(team, run), strict=True)
        ]


TAB = Agents


def in_order(team: Sequence[AgentView]) -> list[AgentView]:
    """The same tree with the branches that have ended last, the most recent of them first."""
    branches: list[list[AgentView]] = []
    for agent in team:
        if agent.depth <= team[0].depth:
            branches.append([])
        branches[-1].append(agent)

    def rank(branch: list[AgentView]) -> tuple[bool, float]:
        has_ended = all(agent.status == "ended" for agent in branch)
        return has_ended, -(branch[0].last_at or 0) if has_ended else 0

    return [a for head, *below in sorted(branches, key=rank) for a in (head, *in_order(below))]


def tree(team: Sequence[AgentView], run: RunView) -> list[Line]:
    """Each agent's name, with the branches that join it to its parent."""
    rows, continuing, labels = [], set[int](), dict(labels_of(run))
    for agent in reversed(team):
        depth, label = agent.depth, labels[agent.name]
        stems = ["│ " if level in continuing else "  " for level in range(1, depth)]
        stems += [("├ " if depth in continuing else "└ ")] if depth else []
        continuing = {level for level in continuing if level < depth} | {depth}
        name = line(label, "muted" if agent.status == "ended" else "bold")
        rows.append(line("".join(stems[-_DEEPEST_DRAWN:]), "muted") + name)
    return rows[::-1]


def _status(agent: AgentView, run: RunView) -> Line:
    if agent.status == "working" and run.why_quiet == "dead":
        return line(msg("? unknown"), "warn")
    if any(r.is_call and not r.unheard and r.actor == agent.name for r in run.requests):
        return line(msg("◆ held"), "warn")
    return line(*_STATUSES[agent.status]) if agent.status in _STATUSES else BLANK


def _roles(agent: AgentView, run: RunView) -> Line:
    return line(join(", ", (term(role, "role", run.pipeline) for role in agent.roles)))


def _identity(agent: AgentView) -> Line:
    return line(msg("attested"), "good") if agent.attested else line(msg("declared"), "muted")


def _amount(amount: float | None, style: str = "") -> Line:
    return unknown() if amount is None else line(show_amount(amount), style)


def seen(agent: AgentView, now: float) -> Line:
    if agent.last_at is None:
        return unknown()
    return line(msg("{0} ago", show_span(now - agent.last_at)))


def doing(agent: AgentView) -> Line:
    if not agent.inside:
        return line(agent.last_did, "muted")
    more = line(f"+{len(agent.inside) - 1} ", "muted") if len(agent.inside) > 1 else BLANK
    return line("▸ ", "good") + more + line(agent.inside[-1])


def models(usage: Sequence[UsageView], width: int) -> list[Line]:
    costs = [unknown() if m.usd is None else line(show_budget("usd", m.usd)) for m in usage]
    return table(
        [
            Column(msg("Model"), [line(m.model, "bold") for m in usage]),
            Column(msg("Input"), [_amount(m.input) for m in usage], right=True),
            Column(msg("Cache write"), [_amount(m.cache_write) for m in usage], right=True),
            Column(msg("Output"), [_amount(m.output) for m in usage], right=True),
            Column(msg("Cache read"), [_amount(m.cache_read, "muted") for m in usage], right=True),
            Column(msg("Cost"), costs, right=True),
        ],
        width,
    )
