"""The commands for packets, records and the failure loop."""

from oversight.cli.arguments.kit import Commands, add_actor, add_evidence, typed
from oversight.core.units import parse_amount


def add_packets(commands: Commands) -> None:
    packets = commands.group("packet", "(agent) dispatch work to roles")
    send = packets.add("send", "procedure:send_packet", "send a role its packet", "run", "to")
    for part in ("--goal", "--input", "--output", "--stop-loss"):
        send.add_argument(part, required=True, metavar="TEXT")
    send.add_argument("--budget", required=True, type=typed(parse_amount), metavar="TOKENS")
    send.add_argument("--owner", metavar="NAME", help="who answers for it (default: the role)")
    ack = packets.add("ack", "procedure:acknowledge", "acknowledge your packet", "run")
    submit = commands.add("submit", "procedure:submit", "(agent) submit a record", "run", "record")
    add_evidence(submit)
    for command in (send, ack, submit):
        add_actor(command)


def add_recovery(commands: Commands) -> None:
    summary = "(agent) preview restoring a failed run's snapshot"
    rollback = commands.add("rollback", "rollback:rollback", summary, "run")
    which = rollback.add_mutually_exclusive_group()
    which.add_argument("--yes", action="store_true", help="make the changes that were previewed")
    which.add_argument("--undo", action="store_true", help="restore what the last one replaced")
    rollback.add_argument(
        "--also", action="append", default=[], metavar="PATH", help="this, too, is the run's work"
    )
    add_actor(rollback, needs_role=False)
    cases = commands.group("case", "(agent) take a failure through its loop")
    file = cases.add("file", "procedure:case", "say what failed, and the remedy", "run")
    file.add_argument("--responsible", required=True, metavar="ROLE")
    file.add_argument("--remedy", required=True, metavar="TEXT")
    file.add_argument("--trigger", default="", metavar="TEXT", help="adds to the one on record")
    add_evidence(file)
    rule = cases.add("rule", "procedure:case", "allow or forbid reopening", "run")
    rule.add_argument("--ruling", required=True, type=str.lower, choices=("allow", "forbid"))
    review = cases.add("review", "procedure:case", "attest that the rollback is whole", "run")
    confirm = cases.add("confirm", "procedure:case", "put the reopening to the boss", "run")
    for name, command in {"file": file, "rule": rule, "review": review, "confirm": confirm}.items():
        command.set_defaults(step=name)
        if command is not file:
            command.add_argument("--note", default="", metavar="TEXT")
        add_actor(command)
