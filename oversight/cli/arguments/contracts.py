"""The commands for task contracts."""

from oversight.cli.arguments.kit import Commands, add_actor, typed
from oversight.core.units import parse_duration


def add_contracts(commands: Commands) -> None:
    group = commands.group("contract", "(agent) pin, verify and gate a task contract")
    new = group.add("new", "contract_terms:new", "pin a contract, and start its run", "file")
    new.add_argument("--id", metavar="RUN", help="default: the contract's name")
    take = group.add("take", "contract_terms:take", "become its executor, and read it", "run")
    scan = group.add("scan", "contract:scan", "flag what has changed since it was pinned", "run")
    how = scan.add_mutually_exclusive_group()
    how.add_argument(
        "--path", action="extend", nargs="+", default=[], help="may the executor write here?"
    )
    how.add_argument("--ask", action="store_true", help="ask the boss to accept what is flagged")
    how.add_argument("--watch", action="store_true", help="scan again whenever the tree changes")
    verify = group.add("verify", "contract:verify", "run its commands", "run")
    verify.add_argument(
        "--wait",
        type=typed(parse_duration),
        default=90,
        metavar="SECONDS",
        help="how long to queue behind another verification (default: 90)",
    )
    gate = group.add("gate", "contract:gate", "pass the work, or veto it", "run")
    group.add("list", "contract_terms:list_contracts", "open contracts, and their violations")
    summary = "propose new terms, which count once the boss approves"
    amend = group.add("amend", "contract_terms:amend", summary, "run", "file")
    amend.set_defaults(role=None, actor=None)
    group.add("output", "contract:output", "(boss) print the last verification's output", "run")
    roles = ((new, "definer"), (take, "executor"), (verify, "verifier"), (gate, "judge"))
    for command, role in (*roles, (scan, None)):
        add_actor(command, needs_role=False)
        command.set_defaults(role=role)
