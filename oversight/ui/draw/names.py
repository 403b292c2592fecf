"""What runs and agents are called on screen, where their ids were made by a machine."""

import re
from collections import Counter

from oversight.api.model import BUDGET_RUNS, SESSION_ID, RunView, short_id
from oversight.i18n.message import msg, term
from oversight.i18n.translation import tr

_AGENT = re.compile(rf"(?<![\w/-]){SESSION_ID}(/[0-9a-f]{{6}})?(?![\w/-]|\.\w)")

Labels = tuple[tuple[str, str], ...]  # each agent's name, and what to call it


def name_of(run_id: str, workspace: str, room: int = 200) -> str:
    """With its workspace's name on a desk of several, which gives way where room is short."""
    name = short_id(run_id)
    workspace = "" if run_id == BUDGET_RUNS["user"] else workspace  # it is of them all
    most = max(4, room - len(name) - 1)
    place = workspace if len(workspace) <= most else workspace[: most - 1] + "…"
    return f"{place}/{name}" if place else name


def stage_name(run: RunView, stage: str | None) -> str:
    return tr(term(stage or "", "stage", run.pipeline))


def labels_of(run: RunView) -> Labels:
    """Sub-agents go by their runtime's label, and by a piece of their id if they share it."""
    uses = Counter(agent.label for agent in run.agents)
    labels = []
    for agent in run.agents:
        session, _, own = agent.name.partition("/")
        if agent.seat or not _AGENT.fullmatch(agent.name):
            label = tr(term(agent.seat or agent.name, "role", run.pipeline))
        elif not own:
            label = short_id(session)
        elif agent.label and uses[agent.label] == 1:
            label = agent.label
        else:
            label = f"{agent.label or tr(msg('agent'))} {own[:3]}"
        labels.append((agent.name, label))
    return tuple(labels)


def called(name: str, run: RunView) -> str:
    """An agent or a role of the run, as the screen calls it."""
    return tr(term(relabelled(name, labels_of(run)), "role", run.pipeline))


def relabelled(text: str, labels: Labels) -> str:
    """One of our own sentences, with its agents called as elsewhere. Never for a request."""
    known = dict(labels)
    return _AGENT.sub(lambda match: known.get(match[0], match[0]), text)
