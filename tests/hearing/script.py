"""The shortest complete hearing of the built-in case, as command lines. RUN is the run's id."""

import shlex
from typing import NamedTuple


class Clerk(NamedTuple):
    line: str


class Turn(NamedTuple):
    """The clerk runs `dispatch`. A new sub-agent then runs `packet` and `speak`."""

    role: str
    text: str
    flags: str = ""

    @property
    def dispatch(self):
        return "hearing dispatch RUN"

    @property
    def packet(self):
        return f"hearing packet RUN --as {self.role}"

    @property
    def speak(self):
        words = f"hearing speak RUN --as {self.role} --text {shlex.quote(self.text)} {self.flags}"
        return words.strip()


def _sign(stage):
    return Clerk(f"step RUN {stage} --as clerk")


SHORTEST = [
    Clerk("hearing open RUN"),
    Turn("plaintiff", "We delivered forty shelving units and claim the unpaid balance of 14,000."),
    Turn("defendant", "We deny that forty shelving units arrived, and we gave notice of sagging."),
    _sign("opening"),
    Turn(
        "judge",
        "One side says forty shelving units came; the other gave notice of sagging shelves.",
        "--issue 'Were the goods accepted under clause 3?'",
    ),
    _sign("issues"),
    Turn("plaintiff", "The gatekeeper signed the delivery note for ten pallets.", "--cite D3"),
    Turn(
        "defendant",
        "That the gatekeeper signed the delivery note proves pallets, and no count of units.",
        "--cite D3 --cite D4",
    ),
    _sign("evidence"),
    Turn("judge", "Is a chat message written notice within seven days?"),
    Turn("plaintiff", "A chat message is not written notice: it names no unit.", "--cite D2"),
    Turn(
        "defendant",
        "The chat message was written notice, and although it names no unit it was noted.",
        "--cite D4",
    ),
    _sign("debate"),
    Turn("plaintiff", "The goods were kept and stocked, so the balance is due."),
    Turn("defendant", "Timely notice prevented acceptance, so nothing is owed yet."),
    Turn(
        "judge",
        "The goods were kept and stocked, yet timely notice prevented acceptance of some.",
        "--finding 'I1=Notice was given for the sagging shelves alone.' "
        "--strengthen 'A joint count and load test of the units.'",
    ),
    _sign("closing"),
    Clerk("hearing deliver RUN"),
]
