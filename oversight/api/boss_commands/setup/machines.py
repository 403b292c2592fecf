"""`machine add`, `machine list` and `machine remove`."""

import os
import shlex
import shutil
from typing import Any

from oversight.api.link.machine import LinkedMachine
from oversight.api.link.outbox import Outbox
from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.core.tables import suggest
from oversight.engine.context import Context
from oversight.i18n.formats import iso_time, show_span
from oversight.i18n.lines import table
from oversight.i18n.message import msg, plural, term
from oversight.store.config import machines
from oversight.store.config.machines import MOST_MACHINES, Machine, changing_machines


def add(context: Context, name: str, command: list[str]) -> Result:
    """One that cannot be reached is added all the same, since it may only be switched off."""
    if not machines.is_machine_name(name):
        raise OversightError(
            msg(
                "{0} cannot be a machine's name. Use up to 100 letters, digits and _ . @ -, "
                "beginning with a letter or a digit.",
                repr(name),
            )
        )
    program, *words = command or ["ssh", name, "oversight", "link"]
    machine = Machine(name, (os.path.abspath(program) if "/" in program else program, *words))
    with changing_machines() as listed:
        if any(each.name.lower() == name.lower() and each != machine for each in listed):
            remedy = f"oversight machine remove {name}"
            raise OversightError(
                msg("There is a machine {0} already. First run: {1}", name, remedy)
            )
        if machine not in listed:
            if len(listed) >= MOST_MACHINES:
                raise OversightError(msg("At most {0} machines can be linked.", MOST_MACHINES))
            shutil.rmtree(machine.folder, ignore_errors=True)  # of a former one with this name
            listed.append(machine)
    [(as_json, warnings)] = _tried([machine])
    if as_json["status"] != "live":
        return Result(as_json, [msg("Added {0}. Every desk will keep trying it.", name)], warnings)
    count = plural("{0} workspace", "{0} workspaces", len(as_json["workspaces"]))
    lines = [
        msg("Added {0}, which has {1}.", name, count),
        msg("Keep `oversight open --everywhere` open, so that held calls wait."),
    ]
    return Result(as_json, lines, warnings)


def list_(context: Context) -> Result:
    tried, rows = _tried(machines.list_machines()), []
    for each, _ in tried:
        command = shlex.join(each["command"])
        rows.append([each["name"], term(each["status"]), str(len(each["workspaces"])), command])
    lines = [msg("No machine is linked. Add one with: oversight machine add NAME")]
    if rows:
        lines = table(["MACHINE", "LINK", "WORKSPACES", "COMMAND"], rows)
    warnings = [warning for _, own in tried for warning in own]
    return Result({"machines": [each for each, _ in tried]}, lines, warnings)


def remove(context: Context, name: str) -> Result:
    with changing_machines() as listed:
        machine = next((each for each in listed if each.name == name), None)
        if not machine:
            hint = suggest(name, [each.name for each in listed]) if listed else ""
            raise OversightError(msg("There is no machine {0}. {1}", repr(name), hint))
        listed.remove(machine)
    lost = [
        msg("Your {0} has not reached {1}, and now never will.", parcel.name, name)
        for parcel in Outbox(machine).waiting()
    ]
    shutil.rmtree(machine.folder, ignore_errors=True)
    said = msg("Removed {0}. It still trusts your key, and goes on enforcing by itself.", name)
    return Result({"name": name, "undelivered": len(lost)}, [said], lost)


def _tried(every: list[Machine]) -> list[tuple[dict[str, Any], list[str]]]:
    """Each as JSON, with what is wrong with it."""
    links = [LinkedMachine(each) for each in every]
    try:
        for link in links:
            link.start()
        for link in links:
            link.wait()
        return [*map(_report, links)]
    finally:
        for link in links:
            link.close()


def _report(link: LinkedMachine) -> tuple[dict[str, Any], list[str]]:
    state, warnings = link.state, [alarm.message for alarm in link.alarms()]
    if abs(state.skew) >= 60:
        off = show_span(abs(state.skew))
        warnings.append(msg("The clock of {0} differs from this one by {1}.", link.name, off))
    as_json = state._asdict() | {
        "since": state.since and iso_time(state.since),
        "command": link.machine.command,
        "workspaces": sorted(link.desks()),
    }
    return as_json, warnings
