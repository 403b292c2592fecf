"""Every action, declared once. Bindings, footer, buttons, help and palette derive from here."""

from functools import partial
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import key_to_character

from oversight.i18n.message import msg, term

DECIDE, LOOK, LOOK_BACK, DESK = msg("Decide"), msg("Look"), msg("Look back"), msg("Desk")
MOVE = msg("Move")
REPLAY = msg("Replay")  # the group whose keys count only in a replay, and there come first


class Action(NamedTuple):
    name: str
    keys: tuple[str, ...]
    label: str
    help: str
    group: str
    footer: int = 0  # its rank in the footer, where the highest numbers give way first
    in_palette: bool = True

    @property
    def key(self) -> str:
        return shown_key(self.keys[0])


def _action(
    group: str,
    name: str,
    keys: str,
    help: str,
    *,
    label: str = "",
    footer: int = 0,
    in_palette: bool = True,
) -> Action:
    label = term(label or name.replace("_", " "))
    return Action(name, tuple(keys.split()), label, help, group, footer, in_palette)


_decide, _look, _look_back, _desk, _replay = (
    partial(_action, group) for group in (DECIDE, LOOK, LOOK_BACK, DESK, REPLAY)
)
_move = partial(_action, MOVE, in_palette=False)

# Each tab adds one more, in `keymap.DEFAULTS`.
BUILT_IN = {
    action.name: action
    for action in (
        _decide("approve", "a", msg("Approve the request on the card"), footer=2),
        _decide("approve_noted", "A", msg("Approve it with a note"), label="approve…"),
        _decide("edit", "e", msg("Edit the held command, and approve that"), footer=2),
        _decide("deny", "d", msg("Deny the request on the card"), footer=2),
        _decide("deny_noted", "D", msg("Deny it with a note"), label="deny…"),
        _decide("grant", "g", msg("Approve it and its like, after a preview"), footer=3),
        _decide("revoke", "G", msg("List your grants, and revoke one")),
        _decide("say", "i", msg("Write to the run's agent"), label="message", footer=2),
        _decide("halt", "h", msg("Halt the selected run"), footer=2),
        _decide("halt_all", "H", msg("Halt every run"), footer=2),
        _decide("reopen", "o", msg("Reopen the selected run"), footer=2),
        _decide("reopen_all", "O", msg("Lift the halt on every run")),
        _decide("override", "exclamation_mark", msg("Reopen it though steps are missing")),
        _decide("close", "x", msg("Close the selected run, after confirming"), footer=7),
        _decide("undo", "U", msg("Undo its last turn, after a preview"), footer=3),
        _decide("snooze", "s", msg("Snooze the run's alarms, or the desk's"), footer=5),
        _decide("start_team", "ctrl+n", msg("Start a team, after a preview"), label="start a team"),
        _decide(
            "continue_team", "ctrl+r", msg("Continue a team that has stopped"), label="continue"
        ),
        _decide("unlock", "u", msg("Unlock your key")),
        _look("next_request", "n", msg("Go to the next request"), footer=4),
        _look("previous_request", "p", msg("Go to the previous request"), label="previous"),
        _look("next_unread", "y", msg("Read the next unread turn"), label="unread", footer=1),
        _look("read_on", "space", msg("Show more of a long request")),
        _look("full_diff", "f", msg("Show the full diff of the request on the card")),
        _look("go_there", "J", msg("Go to the agent's tmux pane, or resume it"), footer=3),
        _look(
            "filter", "slash", msg("Filter the runs, or search the focused conversation"), footer=3
        ),
        _look(
            "previous_match", "comma", msg("To the conversation's previous match"), label="earlier"
        ),
        _look("next_match", "full_stop", msg("To its next match"), label="later"),
        _look("fold", "z", msg("Unfold its calls, or fold them")),
        _look(
            "pick_agent", "at", msg("Read another agent's or role's conversation"), label="agent"
        ),
        _look_back("replay", "r", msg("Replay the selected run"), footer=3),
        _look_back("seen", "v", msg("Show what you saw as you decided"), label="what you saw"),
        _look_back("history", "R", msg("Browse the finished runs"), footer=6),
        _look_back("spend", "dollar_sign", msg("Show what was spent, and on what"), footer=6),
        _look_back("since", "w", msg("Say what happened since you last looked")),
        _move("down", "j down", msg("Next run, or scroll down")),
        _move("up", "k up", msg("Previous run, or scroll up")),
        _move("page_down", "pagedown", msg("A page down")),
        _move("page_up", "pageup", msg("A page up")),
        _move("first", "home", msg("To the top")),
        _move("last", "end", msg("To the end")),
        _move("next_file", "right", msg("Next file, or a team's next role")),
        _move("previous_file", "left", msg("Previous file, or previous role")),
        _move(
            "next_turn",
            "right_square_bracket",
            msg("The next turn's changes, or a role's next session"),
        ),
        _move(
            "previous_turn",
            "left_square_bracket",
            msg("The previous turn's, or its previous session"),
        ),
        _move("next_pane", "tab", msg("Focus the next pane"), label="pane", footer=6),
        _move("previous_pane", "shift+tab", msg("Focus the previous pane")),
        _move("zoom", "enter", msg("Enlarge the focused pane"), label="enlarge", footer=8),
        _move("back", "escape", msg("Back out; clear the filter")),
        _desk("theme", "t", msg("Switch to the next theme"), footer=9),
        _desk("bell", "b", msg("Switch the bell off or on")),
        _desk(
            "palette",
            "colon ctrl+p",
            msg("Find a command"),
            label="commands",
            footer=4,
            in_palette=False,
        ),
        _desk("help", "question_mark", msg("Show every key"), footer=1),
        _desk("quit", "q ctrl+c", msg("Quit; the runs carry on"), footer=5),
        _replay("play", "space", msg("Play or pause")),
        _replay("step_on", "right", msg("One event on"), label="step"),
        _replay("step_back", "left", msg("One event back"), label="step"),
        _replay("leap_on", "pagedown", msg("A twentieth of the time on"), label="leap"),
        _replay("leap_back", "pageup", msg("A twentieth of the time back"), label="leap"),
        _replay("start", "home", msg("To the first event"), label="first"),
        _replay("finish", "end", msg("To the last event"), label="last"),
        _replay("faster", "plus equals_sign", msg("Play faster")),
        _replay("slower", "minus", msg("Play slower")),
        _replay("skip_quiet", "z", msg("Skip quiet stretches, or stop doing so")),
        _replay("lanes", "l", msg("Give the agents' lanes more room, or less")),
        _replay("leave", "escape r", msg("Go back to the live desk"), label="live"),
        _replay("moment_on", "j down", msg("To the next moment of any kind"), label="moment"),
        _replay("moment_back", "k up", msg("To the previous moment"), label="moment"),
        _replay("request_on", "n", msg("To the next request"), label="request"),
        _replay("request_back", "p N", msg("To the previous request"), label="request"),
        _replay("alarm_on", "m", msg("To the next alarm"), label="alarm"),
        _replay("alarm_back", "M", msg("To the previous alarm"), label="alarm"),
        _replay("failure_on", "f", msg("To the next failure"), label="failure"),
        _replay("failure_back", "F", msg("To the previous failure"), label="failure"),
        _replay("decision_on", "c", msg("To the next decision"), label="decision"),
        _replay("decision_back", "C", msg("To the previous decision"), label="decision"),
        _replay("search", "slash", msg("Search the events")),
        _replay("match_on", "full_stop", msg("To the next match"), label="match"),
        _replay("match_back", "comma", msg("To the previous match"), label="match"),
    )
}

ACTIONS: dict[str, Action] = {}  # with the user's keys
REPLAY_KEYS: dict[str, str] = {}


def use_actions(actions: dict[str, Action]) -> None:
    ACTIONS.clear()
    ACTIONS.update(actions)
    REPLAY_KEYS.clear()
    REPLAY_KEYS.update({k: a.name for a in actions.values() if a.group == REPLAY for k in a.keys})


use_actions(BUILT_IN)

_SHOWN_KEYS = {
    "slash": "/",
    "plus": "+",
    "minus": "-",
    "at": "@",
    "backslash": "\\",
    "underscore": "_",
    "escape": "esc",
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
    "pagedown": "pgdn",
    "pageup": "pgup",
}


def shown_key(key: str) -> str:
    character = None if key in ("space", "enter", "tab") else key_to_character(key)
    return _SHOWN_KEYS.get(key) or (character if character and character.isprintable() else key)


def offered(*, replaying: bool) -> list[Action]:
    """The actions that the help and the palette list."""
    if not replaying:
        return [action for action in ACTIONS.values() if action.group != REPLAY]
    own = [action for action in ACTIONS.values() if action.group == REPLAY]
    others = (a for a in offered(replaying=False) if a.group != DECIDE)
    return own + [action for action in others if action.keys[0] not in REPLAY_KEYS]


def bindings(*actions: Action) -> list[BindingType]:
    """Bindings that call a screen's `action_do(name)`.

    They have priority, so each key is dealt with in full before the next one is looked at.
    """
    return [Binding(",".join(a.keys), f"do({a.name!r})", priority=True, id=a.name) for a in actions]
