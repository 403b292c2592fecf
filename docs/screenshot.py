"""Draws the pictures in docs/ from the real dashboard, on workspaces made for the purpose.

Run from the checkout: python -m docs.screenshot
"""

import os
import re
import tempfile
import threading
import time
import uuid
from contextlib import chdir
from pathlib import Path
from random import Random
from subprocess import CompletedProcess
from unittest.mock import patch

from bench.big_workspace import Sitting
from oversight.api.hook import answer
from oversight.demo import coders
from oversight.demo.session import Session
from tests.session import MODEL, boss_at_the_desk, until
from tests.support import MINISTRY, FakeClock, Office
from tests.ui.driver import Boss, QuietDesk

SIZE = (132, 44)
FONTS = "Fira Code, DejaVu Sans Mono, Menlo, Consolas, monospace"


class Claude(Session):
    """The demo's session, with its hook in this process, where the picture's clock is."""

    def __init__(self, branch: str, clock: FakeClock) -> None:
        self._clock = clock
        super().__init__(MODEL, coders.repository(branch))

    def _hook(self, event: str, *_: str, **fields: object) -> CompletedProcess[str]:
        self._clock.advance(7)
        out, err, status = answer("claude-code", os.getcwd(), self.payload(event, fields).encode())
        return CompletedProcess((), status, out, err)


def work(office: Office, clock: FakeClock) -> None:
    """Twenty minutes in the life of a small team."""
    office.start("q1-report", "--title", "First-quarter report", at="done")
    office.start("docs-sync", "--title", "Sync the API docs", at="execute")
    office.start("migrate-db", "--title", "Move orders to v2", at="dispatch")
    office.ok("spend", "docs-sync", "--tokens", 9_000)
    office.ok("halt", "migrate-db", "--note", "Wait for the backup.")

    pilot = office.start("PILOT-001", "--title", "Publish the price list")
    plan = office.write("org/plan.md", "# Plan\n\nExport the prices, then send them.\n")
    for stage in ("intake", "draft", "reject", "draft", "audit", "guardian-sign", "dispatch"):
        clock.advance(90)
        if stage == "reject":
            office.ok("reject", pilot, "--as", "chancellery", "--note", "It names no rollback.")
        for line in MINISTRY.get(stage, ()):
            office.ok(*office.words(line, pilot), *["--evidence", plan] * (stage == "draft"))
    for tokens in (1_200, 1_900, 2_600, 4_300, 6_100, 8_500):
        clock.advance(37)
        office.ok("spend", pilot, "--tokens", tokens, "--as", "works")
    office.ok("note", pilot, "--as", "works", "Exported 1,204 prices in three currencies.")

    office.start("fix-login", "--title", "Fix the login redirect", at="audit")
    office.ok("spend", "fix-login", "--tokens", 6_500)


def code(office: Office, clock: FakeClock) -> threading.Thread:
    """One session ends its turn with a question. Another works up to a push, which is held."""
    pricer = Claude(coders.PRICES, clock)
    pricer.end_turn(coders.raise_prices(pricer))
    releaser = Claude(coders.RELEASE, clock)
    coders.prepare_release(releaser)
    hook = threading.Thread(target=coders.push, args=(releaser,))
    hook.start()
    until(lambda: any(run["requests"] for run in office.ok("status", "--json").json["runs"]))
    clock.advance(12)
    return hook


async def photograph(boss: Boss, name: str = "screenshot") -> None:
    svg = boss.app.export_screenshot(title="oversight")
    # Local fonts only, and a stable id, so that the file changes only when the picture does.
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = re.sub(r"terminal-\d+", "terminal", svg).replace("Fira Code, monospace", FONTS)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    Path(__file__).with_name(f"{name}.svg").write_text(svg, encoding="utf-8")


async def photograph_the_desk(boss: Boss) -> None:
    await boss.press("changes", "next_file")
    await boss.wait(5)
    await photograph(boss)


async def photograph_a_replay(boss: Boss) -> None:
    await boss.press("replay", *["decision_on"] * 4, "seen")
    await photograph(boss, "replay")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            os.environ[name] = os.path.join(scratch, name.lower())
        os.environ.pop("NO_COLOR", None)
        os.environ["TZ"] = "UTC"
        time.tzset()
        clock = FakeClock(at=1_780_062_400.0)
        clock.awake = time.monotonic()
        office = Office(Path(scratch) / "shop-api")
        chance = Random(1)
        ids = patch("uuid.uuid4", lambda: uuid.UUID(bytes=chance.randbytes(16)))
        with boss_at_the_desk(office), chdir(office.root), ids:
            # The commands read the system's clock, so that is where twenty minutes have to pass.
            with patch("time.time", lambda: clock.at), patch("time.monotonic", lambda: clock.awake):
                work(office, clock)
                hook = code(office, clock)
                office.ok(*office.words(MINISTRY["execute"][0], "PILOT-001"))
            Boss(QuietDesk(str(office.root), clock=clock)).plays(photograph_the_desk, SIZE)
        hook.join()
        root = str(Office(Path(scratch) / "night" / "shop-api").root)
        Sitting(root, "claude-4f1c09be22", clock.at - 40_000, seed=2).play(3000, ends=True)
        Boss(QuietDesk(root, clock=clock)).plays(photograph_a_replay, (124, 38))


if __name__ == "__main__":
    main()
