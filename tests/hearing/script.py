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

_SAID_IN_CHINESE = iter(
    [
        ("我方已交付六十台冷藏展示柜，请求被告支付余款十二万六千元。", ""),
        ("我方否认收到六十台冷藏展示柜，且已就温度提出异议。", ""),
        (
            "一方称已交付六十台冷藏展示柜，另一方称已就温度提出异议。",
            "--issue 货物是否视为验收合格？",
        ),
        ("夜班保安已在送货单上签字。", "--cite D3"),
        ("夜班保安在送货单上签字，同时注明未清点。", "--cite D3 --cite D4"),
        ("聊天记录是否属于十日内的书面异议？", ""),
        ("聊天记录不是书面异议，其中没有指明台数。", "--cite D2"),
        ("聊天记录就是书面异议，虽然没有指明台数，对方也已回复。", "--cite D4"),
        ("被告已将货物通电使用，应当付清余款。", ""),
        ("异议提出及时，验收尚未完成，付款条件不成就。", ""),
        (
            "被告已将货物通电使用，但就部分货物而言，异议提出及时。",
            "--finding I1=仅温度不达标的几台未通过验收。 --strengthen 双方共同清点并测温。",
        ),
    ]
)
# The same course, for the built-in case in Chinese.
IN_CHINESE = [
    step if isinstance(step, Clerk) else Turn(step.role, *next(_SAID_IN_CHINESE))
    for step in SHORTEST
]
