"""The actions that only change what is shown."""

from oversight.ui.actions import ACTIONS, REPLAY_KEYS
from oversight.ui.board import Board
from oversight.ui.tabs import TABS

_FAR = 10**6
_LONGEST_QUERY = 200
_LEAST_TAB_ROWS = 6


def navigate(board: Board, name: str, argument: str = "") -> None:
    cursor, page = board.cursor, max(1, board.pane.page - 1)
    rows = {"down": 1, "up": -1, "page_down": page, "page_up": -page, "last": _FAR, "first": -_FAR}
    if name in rows and board.pane is board.runs:
        row = board.spacing.row_of(cursor.index) + rows[name]
        is_paging = name.startswith("page_")
        cursor.move(board.spacing.run_at(row)[0] - cursor.index if is_paging else rows[name])
    elif name in rows:
        board.pane.scroll_rows(rows[name])
    elif name in TABS:
        board.tabs.open(name)
        # On a small screen the tabs may have been squeezed out.
        board.zoomed = board.zoomed or not board.tabs.area or board.tabs.page < _LEAST_TAB_ROWS
        if board.zoomed:
            board.pane = board.tabs
    evidence, changes = board.tabs.evidence, board.tabs.changes
    run, conversation = cursor.run, board.tabs.conversation
    team = run if run and run.roles and board.tabs.current is conversation else None
    match name:
        case "next_file" | "previous_file" if team:
            conversation.speaker.step_role(team, 1 if name == "next_file" else -1)
        case "next_turn" | "previous_turn" if team:
            conversation.speaker.step_session(team, 1 if name == "next_turn" else -1)
        case "select":
            cursor.select(argument)
        case "next_request" | "previous_request" | "this_request":
            cursor.step_request({"next_request": 1, "previous_request": -1}.get(name, 0))
        case "read_on":
            board.card.scroll_rows(max(1, board.card.page))
        case "file" if board.tabs.current is changes:
            changes.choose_file(int(argument))
        case "next_file" | "previous_file" if board.tabs.current is changes:
            changes.step_file(1 if name == "next_file" else -1)
        case "next_turn" | "previous_turn" if board.tabs.current is not changes:
            navigate(board, "changes")
        case "next_turn" | "previous_turn":
            changes.step_turn(1 if name == "next_turn" else -1)
        case "turn":
            changes.choose_turn(int(argument) if argument else None)
        case "file":
            evidence.choose(int(argument))
        case "open_file":
            board.tabs.open_file(cursor.run, argument)
        case "next_file" | "previous_file" if board.tabs.current is evidence:
            evidence.choose(evidence.index + (1 if name == "next_file" else -1))
        case "next_pane" | "previous_pane":
            _step_pane(board, 1 if name == "next_pane" else -1)
        case "filter" if board.is_in_conversation:
            board.filtering = True
            board.tabs.conversation.clear_search()
            board.safety.open_field()
        case "filter":
            board.filtering, board.zoomed, board.pane = True, False, board.runs
            board.safety.open_field()
        case "zoom" if board.filtering:
            board.filtering = False
            board.safety.close_field()
        case "zoom":
            if board.pane in (board.runs, board.aside):
                board.pane = board.run if board.is_message_cut else board.tabs
            board.zoomed = not board.zoomed
        case "back":
            board.safety.close_field()
            board.tabs.conversation.clear_search()
            if board.pane is board.runs:
                cursor.set_filter("")
                board.away.is_news = False
            board.filtering, board.zoomed, board.pane = False, False, board.runs


def replay_action(board: Board, key: str) -> str | None:
    """What a key means in a replay. A focused pane keeps those that scroll it or back out."""
    if board.replay is None or board.app.screen is not board:
        return None
    kept = {"back", "down", "up"} if board.pane is not board.runs else set()
    if board.pane is board.scrubber:
        kept = kept if board.replay.player.shows_lanes else set()
    elif board.pane is not board.runs:
        kept |= {"page_down", "page_up", "first", "last"}
    if board.pane is board.card:
        kept.add("read_on")
    if board.pane is board.tabs and board.tabs.current in (board.tabs.evidence, board.tabs.changes):
        kept |= {"next_file", "previous_file"}
    if board.is_in_conversation:
        kept |= {"filter", "next_match", "previous_match", "fold"}
        if board.cursor.run and board.cursor.run.roles:
            kept |= {"next_file", "previous_file"}
    if board.pane is board.scrubber and (
        key in ACTIONS["zoom"].keys or (kept and key in ACTIONS["back"].keys)
    ):
        return "lanes"
    return None if any(key in ACTIONS[name].keys for name in kept) else REPLAY_KEYS.get(key)


def type_filter(board: Board, key: str, text: str) -> None:
    """One key, or one paste, while the filter is being typed."""
    cursor = board.cursor
    if board.is_in_conversation:
        _type_search(board, key, text)
    elif board.replay:
        from oversight.ui.handlers.replay import type_search

        type_search(board, board.replay.player, key, text)
    elif command := {"enter": "zoom", "escape": "back", "up": "up", "down": "down"}.get(key):
        navigate(board, command)
    elif key == "backspace":
        cursor.set_filter(cursor.filter[:-1])
    elif key == "ctrl+u":
        cursor.set_filter("")
    elif text:
        cursor.set_filter((cursor.filter + " ".join(text.splitlines()))[:60])


def _type_search(board: Board, key: str, text: str) -> None:
    """One key, or one paste. A search begins with the newest of what shows, and goes back."""
    tab = board.tabs.conversation
    if key in ("enter", "escape"):
        board.filtering = False
        board.safety.close_field()
        if key == "enter":
            tab.search(-1)
        else:
            tab.clear_search()
    elif key in ("backspace", "ctrl+u"):
        tab.query = tab.query[:-1] if key == "backspace" else ""
    else:
        tab.query = (tab.query + " ".join(text.splitlines()))[:_LONGEST_QUERY]


def _step_pane(board: Board, step: int) -> None:
    panes = [pane for pane in board.panes if pane.area or pane is board.pane]
    board.pane = panes[(panes.index(board.pane) + step) % len(panes)]
    board.zoomed = False
