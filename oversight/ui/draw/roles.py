"""The row of a team's roles above a conversation."""

from oversight.api.model import RoleView, RunView
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.actions import ACTIONS
from oversight.ui.text.lines import BLANK, Line, cells, clip, gap, join, line, spread, styled


def strip(run: RunView, shown: RoleView | None, agent: str, width: int) -> Line:
    """As many as fit around the one on show, and which of its sessions that is."""
    roles = [role for role in run.roles if role.sessions]
    right = _session(shown, agent) if shown else BLANK
    names = [_name(role, is_shown=role == shown) for role in roles]
    first, last, index = 0, len(names), roles.index(shown) if shown else 0

    def drawn() -> Line:
        before = line("‹", "muted", ("previous_file",)) if first else BLANK
        after = line("›", "muted", ("next_file",)) if names[last:] else BLANK
        return join([before, *names[first:last], after], gap(2))

    while last - first > 1 and cells(drawn() + right) >= width:
        first, last = (first + 1, last) if index - first >= last - index else (first, last - 1)
    return spread(drawn(), right, width) if right else clip(drawn(), width)


def _name(role: RoleView, *, is_shown: bool) -> Line:
    dot = "● " if role.is_at_work else ""
    name = line(f" {dot}{tr(role.name)} ", "chip accent")
    if not is_shown:
        name = line(dot, "good") + line(role.name, "" if dot else "muted")
    return styled(name, target=("read", role.id))


def _session(role: RoleView, agent: str) -> Line:
    names = [each.name for each in role.sessions]
    if len(names) < 2:
        return BLANK
    number = names.index(agent.partition("/")[0]) + 1
    back, on = (line(ACTIONS[n].key, "bold accent", (n,)) for n in ("previous_turn", "next_turn"))
    return join([back, line(msg("session {0}/{1}", number, len(names)), "muted"), on], gap())


def keys() -> Line:
    back, on = (line(ACTIONS[n].key, "bold accent", (n,)) for n in ("previous_file", "next_file"))
    return join([back, on, line(msg("role"), "muted")], gap())
