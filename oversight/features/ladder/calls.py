"""What the tool calls in a session's record amount to, as the guard reads them."""

import os
import re

from oversight.core.state import State
from oversight.engine.hook.calls import setting_for
from oversight.features.ladder.site import Site
from oversight.guard.call import Call
from oversight.guard.judge import commands_in, judge
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.runtimes.headless import Session

_LAUNCHERS = ("npx", "bunx", "pnpx")


def written_by(site: Site, call: Call) -> set[str]:
    """The real paths of the files that the call is seen to write."""
    writes = judge(call, setting_for(site.workspace.root)).writes
    return {os.path.realpath(path) for path in writes if path}


def other_runtimes(site: Site, session: Session, state: State) -> list[str]:
    """Those that the session started, or that reported to the run in which it worked."""
    names = {each["runtime"] for each in state["sessions"].values()}
    for agent in session.agents:
        for use in agent.uses.values():
            names |= set() if use.failed else _started_by(site, use.call)
    others = (runtime_named(name) for name in RUNTIMES if name != site.runtime)
    return [each.name for each in others if names & {each.name, each.program, each.package} - {""}]


def _started_by(site: Site, call: Call) -> set[str]:
    if call.kind == "mcp":
        return set(re.split(r"[\W_]+", call.tool.lower()))
    if call.input.get("runtime") == "acp":  # a task handed on by the Agent Client Protocol
        return {str(call.input.get("agentId"))}
    names = set()
    for program, *arguments in commands_in(call, setting_for(site.workspace.root)):
        if not {"--version", "--help"} & set(arguments):
            names.add(name := os.path.basename(program))
            names |= {re.sub(r"(?<=.)@.*", "", word) for word in arguments if name in _LAUNCHERS}
    return names
