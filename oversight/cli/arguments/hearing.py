"""The commands of a hearing: the clerk's, and the two of a role that speaks."""

from oversight.cli.arguments.kit import Commands, add_actor, typed
from oversight.core.errors import OversightError


def _finding(text: str) -> tuple[str, str]:
    issue, equals, finding = text.replace("＝", "=", "=" not in text).partition("=")
    if not equals:
        raise OversightError("must be ISSUE=TEXT, such as I1='The notice came in time.'")
    return issue.strip(), finding.strip()


def add_hearing(commands: Commands) -> None:
    hearing = commands.group("hearing", "(agent) hold a civil hearing")
    opening = hearing.add("open", "hearing:open_hearing", "(clerk) begin, with a case", "run")
    source = opening.add_mutually_exclusive_group()
    source.add_argument("--case", metavar="FILE", help="TOML or JSON (default: a synthetic case)")
    source.add_argument(
        "--drill", metavar="RUN", help="test recovery, on the case of this accepted hearing"
    )
    dispatch = hearing.add("dispatch", "hearing:dispatch", "(clerk) give a role its turn", "run")
    dispatch.add_argument("to", nargs="?", metavar="ROLE", help="default: whoever is due")
    dispatch.add_argument("--issue", metavar="ID", help="what a turn of the debate is about")
    dispatch.add_argument(
        "--answers", action="append", default=[], metavar="TURN", help="it must answer this too"
    )
    dispatch.add_argument("--prompt", default="", metavar="TEXT", help="a public word to the role")
    packet = hearing.add("packet", "hearing:packet", "(role) print your turn's packet", "run")
    packet.add_argument("--part", type=int, metavar="N", help="of a long one (default: 1)")
    speak = hearing.add("speak", "hearing:speak", "(role) make your speech", "run")
    words = speak.add_mutually_exclusive_group(required=True)
    words.add_argument("--text", metavar="TEXT")
    words.add_argument("--file", metavar="FILE", help="or - for standard input")
    for flag, name, summary in (
        ("--cite", "DOCUMENT", "a public document that it relies on"),
        ("--issue", "TEXT", "an issue that the judge frames"),
        ("--strengthen", "TEXT", "a gap in the facts or the evidence"),
    ):
        speak.add_argument(flag, action="append", default=[], metavar=name, help=summary)
    speak.add_argument(
        "--finding",
        action="append",
        default=[],
        type=typed(_finding),
        metavar="ISSUE=TEXT",
        help="the judge's, on each issue, in the summing up",
    )
    cancel = hearing.add("cancel", "hearing:cancel", "(clerk) give up the open turn", "run")
    cancel.add_argument("--note", required=True, metavar="TEXT", help="why")
    resume = hearing.add("resume", "hearing:resume", "(clerk) go on after an interruption", "run")
    summary = "(clerk) write the deliverables, and ask for the boss's review"
    deliver = hearing.add("deliver", "hearing:deliver", summary, "run")
    deliver.add_argument("--incomplete", action="store_true", help="end it unfinished, as failed")
    deliver.add_argument("--note", default="", metavar="TEXT", help="what went wrong")
    hearing.add("show", "hearing:show", "print the speeches, the call index and the review", "run")
    for command in (opening, dispatch, cancel, resume, deliver):
        add_actor(command, needs_role=False)
        command.set_defaults(role="clerk")
    for command in (packet, speak):
        add_actor(command)
