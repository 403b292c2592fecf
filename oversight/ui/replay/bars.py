"""The rows above and below a replay, and the controls under its scrubber."""

from oversight.api.model import DeskView, short_id
from oversight.api.replay import Playhead
from oversight.i18n.message import msg, plural
from oversight.ui.actions import ACTIONS
from oversight.ui.draw.bars import banner, prompt
from oversight.ui.draw.status import key_hint, time_of_day
from oversight.ui.replay.player import Player
from oversight.ui.text.lines import (
    BLANK,
    NARROW_BELOW,
    Line,
    first_fitting,
    fit,
    gap,
    join,
    line,
    spread,
    styled,
)


def top(player: Player, live: DeskView, stale: str, width: int) -> list[Line]:
    rows = [_header(player, live, width)]
    if player.seeker.origin:
        colour = "good" if player.seeker.is_trusted else "warn"
        rows += banner(msg("EXPORT"), player.seeker.origin, colour, width, 2)
    if player.failure:
        rows += banner("!", player.failure, "bad", width, 2)
    if stale:
        rows += banner(msg("NOT LIVE"), stale, "bad", width, 1)
    if requests := live.requests:
        newest, count = requests[-1], len(requests)
        chip = line(plural(" LIVE: {0} needs you ", " LIVE: {0} need you ", count), "chip warn")
        asked = line(f" {short_id(newest.run)}  ", "bold") + line(newest.summary[:width])
        key = key_hint("leave", msg("answer", context="key"))
        row = spread(chip + asked, gap() + key + gap(), width)
        rows.append(styled(fit(row, width), "tint warn", ("leave",)))
    return rows


def _header(player: Player, live: DeskView, width: int) -> Line:
    brand = BLANK if width < NARROW_BELOW else line(" oversight ", "bold accent")
    left = brand + line(msg(" ◀◀ REPLAY "), "chip accent") + gap()
    head, seen_decision = player.head, player.seen_decision
    when = time_of_day(head.position.at, "%a %b %d  %H:%M:%S") if head else ""
    right = gap(2) + line(when if brand else when[-8:], "bold") + gap()
    if head and seen_decision and seen_decision[1].position == head.position:
        lead = msg("What you saw: ") if seen_decision[1].is_exact else msg("Just before: ")
        right = right if width >= 100 else gap(2) + line(when[-8:], "bold") + gap()
        about = line(lead, "bold accent") + line(seen_decision[0].text)
    else:
        name = BLANK if player.seeker.origin else line(player.cursor.view.name, "bold")
        about = join([name, line(msg("nothing can be decided"), "muted")])
    return styled(fit(spread(left + about, right, width), width), "raised")


def _pair(kind: str, label: str = "") -> Line:
    """Two keys, back and on, for one word."""
    back, on = f"{kind}_back", f"{kind}_on"
    return line(f"{ACTIONS[back].key} ", "bold accent", (back,)) + key_hint(on, label)


def footer(player: Player, width: int) -> Line:
    jumps = [_pair(kind) for kind in ("request", "alarm", "failure", "decision")]
    short = [key_hint(f"{kind}_on") for kind in ("request", "alarm", "failure", "decision")]
    search = [_pair("match", f"“{player.query[:12]}”")] if player.query else []
    seen, lanes = key_hint("seen"), key_hint("lanes")
    find, end = key_hint("search"), [key_hint("leave"), key_hint("help")]
    choices = [
        [*jumps, seen, find, *search, lanes, *end, key_hint("quit")],
        [*jumps, seen, find, *search, lanes, *end],
        [*short, seen, find, *search, lanes, *end],
        [*short, *(search or [find]), lanes, *end],
        [*short, *(search or [find]), *end],
        [short[0], short[-1], find, *end],
        [key_hint("moment_on"), find, *end],
    ]
    return first_fitting([gap() + join(hints, gap(2)) for hints in choices], width)


def search_prompt(text: str, width: int) -> Line:
    keys = line("enter", "bold accent") + line(msg(" find  "), "muted")
    keys += line("esc", "bold accent") + line(msg(" cancel "), "muted")
    return prompt(text, keys, width)


def transport(head: Playhead, width: int) -> Line:
    words = msg(" ‖ Pause ") if head.is_playing else msg(" ▶ Play  ")
    play = line(words, "chip accent", ("play",)) + gap() + line("space", "bold accent", ("play",))
    slower, faster = (
        line(f" {ACTIONS[n].key} ", "bold accent", (n,)) for n in ("slower", "faster")
    )
    speed = slower + fit(line(f"{head.speed}×", "bold"), 5, right=True) + gap() + faster
    tick = line(" ✓", "good") if head.skips_quiet else line(" ✗", "muted")
    quiet = styled(key_hint("skip_quiet") + tick, target=("skip_quiet",))
    ends = key_hint("start") + gap(2) + key_hint("finish")
    parts = [play, _pair("step"), speed, quiet, ends]
    return first_fitting([join(parts[:most], gap(2)) for most in (5, 4, 3, 2)], width)
