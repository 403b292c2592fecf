"""The commands for packets, records and the failure loop."""

from functools import partial

from oversight.core.commands import (
    AS_ROLE,
    EVIDENCE,
    NOTE,
    RUN,
    Command,
    acting_as,
    flag,
    one_of,
    option,
    positional,
    repeated,
)
from oversight.core.units import parse_amount
from oversight.i18n.message import msg

_HERE = "features.ministries.commands"
_PARTS = ("--goal", "--input", "--output", "--stop-loss")

# For commands that are declared elsewhere.
EXAMPLES = {"start": ["ministries --order org/PILOT_TASK_ORDER.md"], "instructions": ["ministries"]}

_for_agents = partial(Command, who="agent")

COMMANDS = (
    Command("packet", "", msg("(agent) dispatch work to roles")),
    _for_agents(
        "packet send",
        f"{_HERE}.procedure:send_packet",
        msg("send a role its packet"),
        [
            RUN,
            positional("to"),
            *(option(part, required=True, metavar="TEXT") for part in _PARTS),
            option("--budget", required=True, type=parse_amount, metavar="TOKENS"),
            option("--owner", metavar="NAME", help=msg("who answers for it (default: the role)")),
            *AS_ROLE,
        ],
        examples=[
            "R1 works --as state-affairs --goal G --input I --output O --budget 8k --stop-loss S"
        ],
    ),
    _for_agents(
        "packet send-all",
        f"{_HERE}.procedure:send_packets",
        msg("send every packet of a TOML or JSON file, or none"),
        [RUN, positional("file"), *AS_ROLE],
        examples=["R1 org/R1_PACKETS.toml --as state-affairs"],
    ),
    _for_agents(
        "packet ack",
        f"{_HERE}.procedure:acknowledge",
        msg("acknowledge your packet"),
        [RUN, *AS_ROLE],
        examples=["R1 --as works"],
    ),
    _for_agents(
        "packet deliver",
        f"{_HERE}.procedure:deliver",
        msg("hand in the files that your packet asks for"),
        [RUN, *AS_ROLE],
        examples=["R1 --as rites"],
    ),
    _for_agents(
        "submit",
        f"{_HERE}.procedure:submit",
        msg("(agent) submit a record"),
        [RUN, positional("record"), *EVIDENCE, *AS_ROLE],
        examples=["R1 budget-log --as revenue"],
    ),
    _for_agents(
        "rollback",
        f"{_HERE}.rollback:rollback",
        msg("(agent) preview restoring a failed run's snapshot"),
        [
            RUN,
            one_of(
                flag("--yes", msg("make the changes that were previewed")),
                flag("--undo", msg("restore what the last one replaced")),
            ),
            repeated("--also", "PATH", help=msg("this, too, is the run's work")),
            *acting_as(),
        ],
        examples=["R1 --as justice", "R1 --as justice --yes"],
    ),
    Command("case", "", msg("(agent) take a failure through its loop")),
    _for_agents(
        "case file",
        f"{_HERE}.procedure:file_case",
        msg("say what failed, and the remedy"),
        [
            RUN,
            option("--responsible", required=True, metavar="ROLE"),
            option("--remedy", required=True, metavar="TEXT"),
            option("--trigger", default="", metavar="TEXT", help=msg("adds to the one on record")),
            *EVIDENCE,
            *AS_ROLE,
        ],
        examples=[
            'R1 --as justice --responsible works --remedy "Pin the compiler" --note "Exit 2"'
        ],
    ),
    _for_agents(
        "case rule",
        f"{_HERE}.procedure:rule_on_case",
        msg("allow or forbid reopening"),
        [
            RUN,
            option("--ruling", required=True, type=str.lower, choices=("allow", "forbid")),
            NOTE,
            *AS_ROLE,
        ],
        examples=["R1 --as justice --ruling allow"],
    ),
    _for_agents(
        "case review",
        f"{_HERE}.procedure:review_case",
        msg("attest that the rollback is whole"),
        [RUN, NOTE, *AS_ROLE],
        examples=["R1 --as chancellery"],
    ),
    _for_agents(
        "case confirm",
        f"{_HERE}.procedure:confirm_case",
        msg("put the reopening to the boss"),
        [RUN, NOTE, *AS_ROLE],
        examples=["R1 --as state-affairs"],
    ),
)
