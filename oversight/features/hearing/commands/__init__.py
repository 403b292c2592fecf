"""The commands of a hearing: the clerk's, and the two of a role that speaks."""

from functools import partial

from oversight.core.commands import (
    AS_ROLE,
    RUN,
    Command,
    acting_as,
    flag,
    one_of,
    option,
    positional,
    repeated,
)
from oversight.core.errors import OversightError
from oversight.i18n.message import msg

_HERE = "features.hearing.commands.handlers"
_AS_CLERK = acting_as("clerk")


def _finding(text: str) -> tuple[str, str]:
    issue, equals, finding = text.replace("＝", "=", "=" not in text).partition("=")
    if not equals:
        raise OversightError(msg("must be ISSUE=TEXT, such as I1='The notice came in time.'"))
    return issue.strip(), finding.strip()


_for_agents = partial(Command, who="agent")

COMMANDS = (
    _for_agents("hearing", "", msg("(agent) hold a civil hearing")),
    _for_agents(
        "hearing open",
        f"{_HERE}:open_hearing",
        msg("(clerk) begin, with a case"),
        [
            RUN,
            one_of(
                option(
                    "--case", metavar="FILE", help=msg("TOML or JSON (default: a synthetic case)")
                ),
                option(
                    "--drill",
                    metavar="RUN",
                    help=msg("test recovery, on the case of this accepted hearing"),
                ),
            ),
            *_AS_CLERK,
        ],
        examples=["H1 --case case.toml"],
    ),
    _for_agents(
        "hearing dispatch",
        f"{_HERE}:dispatch",
        msg("(clerk) give a role its turn"),
        [
            RUN,
            positional("to", nargs="?", metavar="ROLE", help=msg("default: whoever is due")),
            option("--issue", metavar="ID", help=msg("what a turn of the debate is about")),
            repeated("--answers", "TURN", help=msg("it must answer this too")),
            option("--prompt", default="", metavar="TEXT", help=msg("a public word to the role")),
            *_AS_CLERK,
        ],
        examples=["H1"],
    ),
    _for_agents(
        "hearing packet",
        f"{_HERE}:packet",
        msg("(role) print your turn's packet"),
        [
            RUN,
            option("--part", type=int, metavar="N", help=msg("of a long one (default: 1)")),
            *AS_ROLE,
        ],
        examples=["H1 --as plaintiff"],
    ),
    _for_agents(
        "hearing speak",
        f"{_HERE}:speak",
        msg("(role) make your speech"),
        [
            RUN,
            one_of(
                option("--text", metavar="TEXT"),
                option("--file", metavar="FILE", help=msg("or - for standard input")),
                required=True,
            ),
            repeated("--cite", "DOCUMENT", help=msg("a public document that it relies on")),
            repeated("--issue", "TEXT", help=msg("an issue that the judge frames")),
            repeated("--strengthen", "TEXT", help=msg("a gap in the facts or the evidence")),
            repeated(
                "--finding",
                "ISSUE=TEXT",
                type=_finding,
                help=msg("the judge's, on each issue, in the summing up"),
            ),
            *AS_ROLE,
        ],
        examples=["H1 --as plaintiff --file speech.md"],
    ),
    _for_agents(
        "hearing cancel",
        f"{_HERE}:cancel",
        msg("(clerk) give up the open turn"),
        [RUN, option("--note", required=True, metavar="TEXT", help=msg("why")), *_AS_CLERK],
        examples=['H1 --note "The sub-agent never answered"'],
    ),
    _for_agents(
        "hearing resume",
        f"{_HERE}:resume",
        msg("(clerk) go on after an interruption"),
        [RUN, *_AS_CLERK],
        examples=["H1"],
    ),
    _for_agents(
        "hearing deliver",
        f"{_HERE}:deliver",
        msg("(clerk) write the deliverables, and ask for the boss's review"),
        [
            RUN,
            flag("--incomplete", msg("end it unfinished, as failed")),
            option("--note", default="", metavar="TEXT", help=msg("what went wrong")),
            *_AS_CLERK,
        ],
        examples=["H1"],
    ),
    Command(
        "hearing show",
        f"{_HERE}:show",
        msg("print the speeches, the call index and the review"),
        [RUN],
        who="anyone",
        examples=["H1"],
    ),
)
