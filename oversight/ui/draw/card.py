"""The request card."""

from functools import lru_cache

from oversight.core.units import show_clock, show_span
from oversight.ui.draw.status import key_hint
from oversight.ui.ink import BLANK, Line, first_fitting, gap, join, line, paragraphs
from oversight.workspace.views import RequestView

REASONS = {
    "external": "external send",
    "irreversible": "irreversible act",
    "privacy": "private data",
    "budget": "more budget",
    "uncertain": "a question",
}


def title(request: RequestView, inbox: list[RequestView]) -> Line:
    place = line(f" Needs you {inbox.index(request) + 1}/{len(inbox)} ", "chip warn")
    run = line(request.run, "bold", ("this_request",))
    return place + gap() + join([run, line(REASONS.get(request.reason, request.reason), "warn")])


def badge(request: RequestView, now: float, width: int) -> Line:
    """Who asks, how sure we are of that, and how long they have waited."""
    basis = line(" (attested)" if request.attested else " (declared)", "muted")
    who = line(request.who) + basis if request.who else line("asked by a limit", "muted")
    waited = now - request.asked_at
    span = show_clock(waited) if waited < 3600 else show_span(waited)
    choices = [join([who, line(f"waiting {span}", "muted")]), join([who, line(span, "muted")])]
    return first_fitting(choices, width)


@lru_cache(maxsize=4)
def body(request: RequestView, width: int) -> list[Line]:
    """The whole request. A rule beside the agent's words keeps them from passing for ours."""
    rule = line("▎ ", "warn")
    quoted = [rule + row for row in paragraphs(request.summary, width - 2, "bold")]
    return quoted + (paragraphs(request.effect, width, "muted") if request.effect else [])


def corner(waiting: int, unseen: int) -> Line:
    if unseen > 0:
        more = f" ↓ {unseen} more line{'s' if unseen > 1 else ''} "
        return line(more, "chip warn", ("read_on",)) + gap() + key_hint("read_on")
    if waiting > 1:
        return key_hint("next_request", "next") + gap(2) + key_hint("previous_request")
    return BLANK
