"""Opens all that the dashboard has to show of a run, and decides nothing."""

import re

from oversight.ui.tabs import TABS

# Each is the keys that open something. One that does not apply shows why not.
# `…` is a quiet second.
OF_A_RUN = (
    *("approve_noted", "grant", "override", "seen"),
    "replay finish timeline lanes request_back",
)
OF_THE_DESK = (
    *("help", "palette", "history", "since", "filter", "deny_noted", "revoke", "close", "unlock"),
    *("replay match_on help", "replay alarm_back palette", "replay search § enter"),
)


async def tour(boss, *walks):
    """Yields each screen, after the key that led to it and the name of its class."""
    board = boss.board

    def seen(key):
        # A pane's text must not run on into that of its neighbour.
        return key, type(boss.app.screen).__name__, re.sub("[│┃▎]", "\n", boss.screen)

    for name in TABS:
        await boss.press(name, after=1)
        yield seen(name)
    for walk in walks:
        for key in walk.split():
            await (boss.wait(1) if key == "…" else boss.press(key, after=1))
            yield seen(key)
        while boss.app.screen is not board or board.replay or board.filtering:
            await boss.press("escape", after=1)
        await boss.wait(1)
