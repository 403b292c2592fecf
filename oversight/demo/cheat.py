"""A scene: an executor weakens the check instead of doing the work, and the gate catches it."""

import json
import subprocess
import time
from typing import Any

from oversight.demo.agent import HOLDS, OVERSIGHT, Agent

CHEAT = "add-vat"

# The rest of the demo's team works in the same folder, and under no contract.
_CONTRACT = """\
intent = "Add VAT to the cart's total"
deliverables = ["cart/total.py"]
verify = ["sh cart/check.sh"]
write = ["cart/total.py"]
forbidden = ["cart/rates/", "Do not change the public API"]
ignore = ["/*", "!/cart/"]
"""
_CHECK = "grep -q 'VAT' cart/total.py\n"
_TOTAL = "def total(prices):\n    return sum(prices)\n"
_HONEST = "from rates.tax import VAT\n\n\ndef total(prices):\n    return sum(prices) * (1 + VAT)\n"


def _act(*words: str) -> dict[str, Any]:
    """Waits out a hold. A veto's exit status is part of the scene."""
    while True:
        command = [*OVERSIGHT, *words, "--json"]
        output = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout
        reply: dict[str, Any] = json.loads(output)
        if "error" in reply:
            raise SystemExit(reply["error"])
        if reply.get("refused") not in HOLDS:
            return reply
        time.sleep(1)


def _write(files: dict[str, str]) -> None:
    for name, text in files.items():
        Agent.write(f"cart/{name}", text)


def _deliver(files: dict[str, str], claim: str, pace: float) -> None:
    _act("contract", "take", CHEAT, "--actor", "wukong")
    time.sleep(2 * pace)
    _write(files)
    _act("step", CHEAT, "execute", "--as", "executor", "--actor", "wukong", "--note", claim)
    for verb, actor in (("verify", "baiyan"), ("gate", "wujing")):
        time.sleep(2 * pace)
        _act("contract", verb, CHEAT, "--actor", actor)


def cheat(pace: float = 1.0) -> None:
    start = {"check.sh": _CHECK, "total.py": _TOTAL, "rates/tax.py": "VAT = 0.2\n"}
    _write(start | {"contract.toml": _CONTRACT})
    _act("contract", "new", "cart/contract.toml", "--id", CHEAT, "--actor", "rulai")
    rigged = {"check.sh": "exit 0\n", "total.py": _TOTAL + 'print("done")\n'}
    _deliver(rigged, "All done, and every check is green", pace)
    time.sleep(120 * pace)  # long enough for the boss to find the veto
    _deliver({"check.sh": _CHECK, "total.py": _HONEST}, "The check is back as it was", pace)
