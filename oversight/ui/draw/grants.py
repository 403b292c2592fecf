"""Grants: the preview of one, and those that stand."""

from oversight.api.model import GrantView, RequestView, RunView, left_out_of, short_id
from oversight.i18n.formats import show_span
from oversight.i18n.message import msg
from oversight.i18n.translation import tr
from oversight.ui.actions import ACTIONS
from oversight.ui.draw.panels import titled
from oversight.ui.draw.status import key_hint
from oversight.ui.text.lines import (
    BLANK,
    Line,
    clip,
    flow,
    gap,
    hanging_indent,
    line,
    paragraphs,
    styled,
)


def preview(request: RequestView, chosen: int, is_always: bool, width: int) -> list[Line]:
    """Each class is given whole. The call may be clipped, having been read on the card."""
    later = msg(
        "From now on, every agent of {0} may do this without asking:", short_id(request.run)
    )
    if is_always:
        later = msg("Until you revoke it, every session in this project may do this unasked:")
    rows = paragraphs(later, width)
    for index, covers in enumerate(request.classes_text):
        is_chosen = index == chosen
        mark = ("● " if is_chosen else "○ ") if request.classes[1:] else "▎ "
        lead = line(mark, "warn" if is_chosen else "muted")
        first, *rest = paragraphs(covers, width - 2, "bold warn" if is_chosen else "muted")
        wrapped = (lead + first, *(gap(2) + row for row in rest))
        rows += (styled(row, target=("class", str(index))) for row in wrapped)
        if left_out := left_out_of(request.classes[index]):
            rows += hanging_indent(gap(2), line(left_out, "" if is_chosen else "muted"), width)
    limits = msg(
        "Any other risky call still asks, also one chained to this. {0} lists your grants and "
        "revokes them.",
        ACTIONS["revoke"].key,
    )
    return [
        *rows,
        BLANK,
        line(msg("That includes the call on the card:")),
        clip(line("▎ ", "border") + line(request.summary[: width * 2]), width),
        BLANK,
        *paragraphs(limits, width, "muted"),
    ]


def suggestion(request: RequestView, width: int) -> list[Line]:
    if not request.approved:
        return []
    said = line(msg("You have approved {0} like this.", request.approved), "accent")
    return flow([said, key_hint("grant", msg("can grant it always, in this project"))], width, 1)


def terms(grant: GrantView, now: float) -> str:
    lasts = msg("always") if grant.always else msg("whole run")
    if grant.until is not None:
        lasts = msg("{0} left", show_span(grant.until - now))
    return tr(msg("{0} · used {1}×", lasts, grant.uses) if grant.uses else lasts)


def rows(run: RunView, now: float, width: int) -> list[Line]:
    items = [line(g.covers, "accent") + line(f" · {terms(g, now)}", "muted") for g in run.grants]
    if not items:
        return []
    hinted = [*items, key_hint("revoke")]
    return min((titled(msg("Grants"), each, width) for each in (hinted, items)), key=len)
