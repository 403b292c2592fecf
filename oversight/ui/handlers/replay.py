"""What the keys and clicks of a replay do."""

from oversight.api.replay import MarkKind, Playhead
from oversight.i18n.message import msg, term
from oversight.ui.board import Board
from oversight.ui.replay.player import Player

_KINDS: dict[str, MarkKind | None] = {
    "request": "request",
    "alarm": "alarm",
    "failure": "failure",
    "decision": "decision",
    "moment": None,
}
_LEAP = 0.05  # of the run's time


def control(board: Board, player: Player, name: str, argument: str) -> None:
    if name == "leave":
        if player.seeker.origin and not board.live.view.runs:
            board.say(msg("This folder has no runs of its own to go back to. q quits."), "warn")
        else:
            board.end_replay()
    elif name == "search":
        player.query, board.filtering = "", True
    elif name == "lanes":
        player.shows_lanes = not player.shows_lanes
        board.zoomed, board.pane = False, board.scrubber if player.shows_lanes else board.runs
    elif player.head:
        player.cancel_jump()
        _move(board, player, player.head, name, argument)


def _move(board: Board, player: Player, head: Playhead, name: str, argument: str) -> None:
    step = -1 if name.endswith("_back") else 1
    match name.removesuffix("_back").removesuffix("_on"):
        case "play":
            head.toggle(is_all_read=player.read_share is None)
        case "step":
            head.step(step)
        case "leap":
            before = head.position
            head.scrub(head.share + step * _LEAP)
            if head.position == before:
                head.step(step)
        case "start" | "finish":
            head.scrub(name == "finish")
        case "scrub":
            head.scrub(float(argument))
        case "faster" | "slower":
            head.change_speed(1 if name == "faster" else -1)
        case "skip_quiet":
            head.skips_quiet = not head.skips_quiet
        case "mark":
            head.go(head.seeker.index.marks[int(argument)].position)
        case "match" if not player.query.strip():
            board.say(msg("Search first, with /."), "warn")
        case "match":
            player.search(step)
        case "seen":
            _seen(board, player, head)
        case kind:
            if mark := head.next_mark(_KINDS[kind], step):
                head.go(mark.position)
            elif step < 0:
                board.say(msg("There is no earlier {0}.", term(kind)), "warn")
            elif player.read_share is None:
                board.say(msg("There is no later {0}.", term(kind)), "warn")
            else:
                board.say(msg("There is no later {0} so far.", term(kind)), "warn")


def _seen(board: Board, player: Player, head: Playhead) -> None:
    """For the decision last passed or, before the first one, for that."""
    if player.seen_decision and player.seen_decision[1].position == head.position:
        return
    passed = reversed(head.seeker.index.marks[: head.marks_passed()])
    decision = next((m for m in passed if m.kind == "decision"), head.next_mark("decision", 1))
    if decision:
        player.show_seen(decision)
    else:
        board.say(msg("You decided nothing on this run."), "warn")


def type_search(board: Board, player: Player, key: str, text: str) -> None:
    """One key, or one paste, while a search is being typed."""
    if key in ("enter", "escape"):
        board.filtering = False
        if key == "enter":
            player.search(1)
    elif key in ("backspace", "ctrl+u"):
        player.query = player.query[:-1] if key == "backspace" else ""
    else:
        player.query = (player.query + " ".join(text.splitlines()))[:200]
