"""The command that tries a runtime."""

from oversight.core.commands import Command, option, parse_limit, positional, repeated
from oversight.i18n.message import msg
from oversight.runtimes import RUNTIMES


def _gate(text: str) -> str:
    return f"G{text.strip().upper().removeprefix('G')}"


COMMANDS = (
    Command(
        "probe",
        "features.ladder.commands.probe:probe",
        msg("try a runtime on six gates; this spends tokens"),
        [
            positional(
                "runtime",
                nargs="?",
                type=str.lower,
                choices=RUNTIMES,
                help=msg("{0}; with none, print the matrix of results so far", ", ".join(RUNTIMES)),
            ),
            option(
                "--up-to",
                type=_gate,
                choices=[f"G{number}" for number in range(6)],
                metavar="G",
                help=msg("the last gate, G0 to G5 (default)"),
            ),
            option("--candidate", metavar="DIR", help=msg("your own moot-court skill, for G5")),
            option("--case", metavar="FILE", help=msg("the case for G5; a candidate needs one")),
            repeated(
                "--limit",
                "NAME=VALUE",
                type=parse_limit,
                help=msg(
                    "tokens=500k, time=30m, usd=5, or stall=5m for every gate; may be repeated"
                ),
            ),
        ],
        group="setup",
        examples=[
            "",
            "codex --up-to G4",
            "claude-code --candidate skills/moot-court --case case.json",
        ],
    ),
)
