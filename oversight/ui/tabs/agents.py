"""A run's agents as a tree, and what its models have used."""

from collections.abc import Callable, Sequence

from oversight.api.model import AgentView, RoleView, RunView, UsageView
from oversight.i18n.formats import show_amount, show_budget, show_span
from oversight.i18n.message import join, msg, term
from oversight.ui.draw.frame import Frame
from oversight.ui.draw.names import labels_of
from oversight.ui.draw.panels import Column, table
from oversight.ui.draw.status import key_hint, unknown
from oversight.ui.state.speaker import role_of, speakers
from oversight.ui.tabs.base import Context, Tab
from oversight.ui.text.lines import BLANK, Line, fit, gap, line, spread, styled

_STATUSES = {
    "working": (msg("● working"), "good"),
    "prompting": (msg("◇ asks user"), "warn"),
    "idle": (msg("◌ idle"), "muted"),
    "stopped": (msg("■ stopped"), "bad"),
    "ended": (msg("✓ ended"), "muted"),
    "did nothing": (msg("! did nothing"), "warn"),
}
_DEEPEST_DRAWN = 6
_WIDE_FROM = 100  # cells


class Agents(Tab):
    key, title, help = "2", msg("Agents"), msg("Show its agents and their usage")
    empty = msg("No agent has been heard from.")

    def count(self, run: RunView) -> int:
        return len(run.roles) + len(_others(run))

    def body(self, context: Context) -> list[Line]:
        run, now, width = context.run, context.now, context.width
        team = in_order(_others(run))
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
        names = {agent.name for agent in speakers(run)}
        if len(rows) == len(team) + 1:
            rows[1:] = (
                styled(row, target=("read", agent.name) if agent.name in names else ())
                for agent, row in zip(team, rows[1:], strict=True)
            )
        tables = _role_table(run, width), rows, models(run.usage, width)
        return [row for each in tables if each for row in (BLANK, *each)][1:]

    def decorate(self, frame: Frame, context: Context) -> Frame:
        hint = key_hint("pick_agent", msg("read a role's conversation"))
        return frame._replace(hint=hint) if any(r.sessions for r in context.run.roles) else frame

    def summary(self, run: RunView, now: float, width: int) -> list[Line]:
        team = in_order(_others(run))
        roles = [
            fit(_role_name(role), 18) + gap() + (_role_doing(role) or _role_status(role, run))
            for role in run.roles
            if role.launches
        ]
        return roles + [
            spread(fit(name, 18) + gap() + doing(agent), styled(seen(agent, now), "muted"), width)
            for agent, name in zip(team, tree(team, run), strict=True)
        ]


TAB = Agents


def _others(run: RunView) -> list[AgentView]:
    """Those that no role's row stands for."""
    return [
        a
        for a in run.agents
        if not role_of(run, a.name) and not (run.roles and a.name == "oversight")
    ]


def _role_table(run: RunView, width: int) -> list[Line]:
    def column(
        heading: str, cell: Callable[[RoleView], Line], *, right: bool = False, least: int = 12
    ) -> Column:
        cells = [styled(cell(r), target=("read", r.id) if r.sessions else ()) for r in run.roles]
        return Column(heading, cells, right, least)

    is_wide = width >= _WIDE_FROM

    def model(role: RoleView) -> str:
        """Where room is short, without the maker's name that its runtime has already."""
        maker = role.runtime.partition("-")[0]
        return role.model if is_wide else role.model.removeprefix(f"{maker}-")

    columns = [
        column(msg("Role"), _role_name, least=20),
        column(msg("Status"), lambda r: _role_status(r, run), least=14),
        column(msg("Runtime"), lambda r: line(r.runtime, "" if r.launches else "muted")),
        column(msg("Model"), lambda r: line(model(r), "" if r.launches else "muted"), least=8),
        column(
            msg("Sessions") if width > 80 else "×",
            lambda r: line(str(r.launches or "")),
            right=True,
        ),
        column(msg("Tokens"), lambda r: _amount(r.tokens) if r.launches else BLANK, right=True),
        column(msg("Cost"), lambda r: _cost(r.usd) if r.launches else BLANK, right=True),
    ]
    last = [column(msg("Doing, or last did"), _role_doing, least=10)] if is_wide else []
    return table(columns + last, width)


def _role_name(role: RoleView) -> Line:
    return line(role.name, "bold" if role.is_at_work else "" if role.launches else "muted")


def _role_status(role: RoleView, run: RunView) -> Line:
    if any(r.actor == each.name for r in run.requests for each in role.sessions):
        return line(msg("◆ held"), "warn")
    return line(*_STATUSES.get(role.status, (msg("○ not started"), "muted")))


def _role_doing(role: RoleView) -> Line:
    return doing(role.sessions[-1]) if role.sessions else BLANK


def _cost(usd: float | None) -> Line:
    return unknown() if usd is None else line(show_budget("usd", usd))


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
    if agent.status == "working" and run.why_quiet in ("dead", "dormant"):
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
    return table(
        [
            Column(msg("Model"), [line(m.model, "bold") for m in usage]),
            Column(msg("Input"), [_amount(m.input) for m in usage], right=True),
            Column(msg("Cache write"), [_amount(m.cache_write) for m in usage], right=True),
            Column(msg("Output"), [_amount(m.output) for m in usage], right=True),
            Column(msg("Cache read"), [_amount(m.cache_read, "muted") for m in usage], right=True),
            Column(msg("Cost"), [_cost(m.usd) for m in usage], right=True),
        ],
        width,
    )
