"""Grants: the preview of one, and those that stand."""

from oversight.api.model import GrantView, RequestView, RunView, short_id
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.actions import ACTIONS
from oversight.ui.draw.panels import titled
from oversight.ui.draw.status import key_hint
from oversight.ui.text.lines import BLANK, Line, clip, line, paragraphs


def preview(request: RequestView, width: int) -> list[Line]:
    """The class is given whole. The call may be clipped, having been read on the card."""
    rule = line("▎ ", "warn")
    covers = paragraphs(request.grantable_text, width - 2, "bold warn")
    later = msg(
        "From now on, every agent of {0} may do this without asking:", short_id(request.run)
    )
    limits = msg(
        "Any other risky call still asks, also one chained to this. {0} lists your grants and "
        "revokes them.",
        ACTIONS["revoke"].key,
    )
    return [
        *paragraphs(later, width),
        *(rule + row for row in covers),
        BLANK,
        line(msg("That includes the call on the card:")),
        clip(line("▎ ", "border") + line(request.summary[: width * 2]), width),
        BLANK,
        *paragraphs(limits, width, "muted"),
    ]


def terms(grant: GrantView, now: float) -> str:
    lasts = (
        msg("whole run") if grant.until is None else msg("{0} left", show_span(grant.until - now))
    )
    return tr(msg("{0} · used {1}×", lasts, grant.uses) if grant.uses else lasts)


def rows(run: RunView, now: float, width: int) -> list[Line]:
    items = [line(g.covers, "accent") + line(f" · {terms(g, now)}", "muted") for g in run.grants]
    if not items:
        return []
    hinted = [*items, key_hint("revoke")]
    return min((titled(msg("Grants"), each, width) for each in (hinted, items)), key=len)
