"""Whose conversation is on show: the one that the boss chose, or else that of whoever works."""

from oversight.api.model import AgentView, RoleView, RunView


def speakers(run: RunView) -> list[AgentView]:
    """The agents that may have a conversation: sessions and their sub-agents."""
    return [agent for agent in run.agents if agent.status or agent.depth or agent.has_transcript]


def role_of(run: RunView, agent: str) -> RoleView | None:
    session = agent.partition("/")[0]
    return next((r for r in run.roles if any(each.name == session for each in r.sessions)), None)


def _latest(agents: list[AgentView]) -> str:
    latest = max(agents, key=lambda agent: (-agent.depth, agent.last_at or 0), default=None)
    return latest.name if latest else ""


class Speaker:
    def __init__(self) -> None:
        self._chosen: dict[str, str] = {}  # by a run's key: an agent's name, or a role's id
        self._shown = ("", "")  # a run's key and an agent

    def is_chosen(self, run: RunView) -> bool:
        return bool(self._chosen.get(run.key))

    def choose(self, run: RunView, name: str) -> None:
        """A role stands for its latest session, and no name for whoever is at work."""
        self._chosen[run.key], self._shown = name, ("", "")

    def of(self, run: RunView, *, is_reading: bool = False) -> str:
        """While the boss `is_reading` back, a team's next session does not take the page away."""
        chosen, (key, shown) = self._chosen.get(run.key), self._shown
        role = next((r for r in run.roles if r.id == chosen and r.sessions), None)
        names = [agent.name for agent in run.agents]
        working = [r.sessions[-1] for r in run.roles if r.is_at_work and r.sessions]
        if not role and chosen in names:
            shown = str(chosen)
        elif not (run.roles and is_reading and key == run.key and shown in names):
            if role:
                shown = role.sessions[-1].name
            elif key != run.key or all(agent.name != shown for agent in working):
                # Roles that work at once would otherwise take turns at each call.
                shown = _latest(working or speakers(run))
        self._shown = run.key, shown
        return shown

    def step_role(self, run: RunView, step: int) -> None:
        roles, role = [r for r in run.roles if r.sessions], role_of(run, self._shown[1])
        if roles:
            self.choose(run, roles[(roles.index(role) + step) % len(roles) if role else 0].id)

    def step_session(self, run: RunView, step: int) -> None:
        if role := role_of(run, self._shown[1]):
            names = [agent.name for agent in role.sessions]
            index = max(0, names.index(self._shown[1].partition("/")[0]) + step)
            self.choose(run, names[index] if index < len(names) - 1 else role.id)
