"""The runtime ladder."""

from oversight.cli.arguments.agents import parse_limit
from oversight.cli.arguments.kit import Commands, typed
from oversight.runtimes import RUNTIMES

_GATES = [f"G{number}" for number in range(6)]


def _gate(text: str) -> str:
    return f"G{text.strip().upper().removeprefix('G')}"


def add_probe(commands: Commands) -> None:
    probe = commands.add("probe", "probe:probe", "try a runtime on six gates; this spends tokens")
    probe.add_argument(
        "runtime",
        nargs="?",
        type=str.lower,
        choices=RUNTIMES,
        metavar="RUNTIME",
        help=f"{', '.join(RUNTIMES)}; with none, print the matrix of results so far",
    )
    probe.add_argument(
        "--up-to", type=_gate, choices=_GATES, metavar="G", help="the last gate, G0 to G5 (default)"
    )
    probe.add_argument("--candidate", metavar="DIR", help="your own moot-court skill, for G5")
    probe.add_argument("--case", metavar="FILE", help="the case for G5; a candidate needs one")
    probe.add_argument(
        "--limit",
        action="append",
        default=[],
        type=typed(parse_limit),
        metavar="NAME=VALUE",
        help="tokens=500k, time=30m, usd=5, or stall=5m for every gate; may be repeated",
    )
