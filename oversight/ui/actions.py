"""Every action, declared once. Bindings, footer, buttons, help and palette derive from here."""

from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import key_to_character

REPLAY = "Replay"  # the group whose keys count only in a replay, and there come first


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


def _move(name: str, keys: tuple[str, ...], help: str) -> Action:
    return Action(name, keys, name.replace("_", " "), help, "Move", in_palette=False)


def _replay(name: str, keys: str, label: str, help: str) -> Action:
    return Action(name, tuple(keys.split()), label, help, REPLAY)


# Each tab adds one more, in `keymap.DEFAULTS`.
BUILT_IN = {
    action.name: action
    for action in (
        Action("approve", ("a",), "approve", "Approve the request on the card", "Decide", 2),
        Action("approve_noted", ("A",), "approve…", "Approve it with a note", "Decide"),
        Action("deny", ("d",), "deny", "Deny the request on the card", "Decide", 2),
        Action("deny_noted", ("D",), "deny…", "Deny it with a note", "Decide"),
        Action("grant", ("g",), "grant", "Approve it and its like, after a preview", "Decide", 3),
        Action("revoke", ("G",), "revoke", "List your grants, and revoke one", "Decide"),
        Action("halt", ("h",), "halt", "Halt the selected run", "Decide", 2),
        Action("halt_all", ("H",), "halt all", "Halt every run", "Decide", 2),
        Action("reopen", ("o",), "reopen", "Reopen the selected run", "Decide", 2),
        Action("reopen_all", ("O",), "reopen all", "Lift the halt on every run", "Decide"),
        Action(
            "override",
            ("exclamation_mark",),
            "override",
            "Reopen it though steps are missing",
            "Decide",
        ),
        Action("close", ("x",), "close", "Close the selected run, after confirming", "Decide", 7),
        Action("snooze", ("s",), "snooze", "Snooze the run's alarms, or the desk's", "Decide", 5),
        Action("unlock", ("u",), "unlock", "Unlock your key", "Decide"),
        Action("next_request", ("n",), "next request", "Go to the next request", "Look", 4),
        Action("previous_request", ("p",), "previous", "Go to the previous request", "Look"),
        Action("read_on", ("space",), "read on", "Show more of a long request", "Look"),
        Action("filter", ("slash",), "filter", "Filter the runs", "Look", 3),
        Action("replay", ("r",), "replay", "Replay the selected run", "Look back", 3),
        Action("seen", ("v",), "what you saw", "Show what you saw as you decided", "Look back"),
        Action("history", ("R",), "history", "Browse the finished runs", "Look back", 6),
        Action("since", ("w",), "since", "Say what happened since you last looked", "Look back"),
        _move("down", ("j", "down"), "Next run, or scroll down"),
        _move("up", ("k", "up"), "Previous run, or scroll up"),
        _move("page_down", ("pagedown",), "A page down"),
        _move("page_up", ("pageup",), "A page up"),
        _move("first", ("home",), "To the top"),
        _move("last", ("end",), "To the end"),
        _move("next_file", ("right",), "Next file of evidence"),
        _move("previous_file", ("left",), "Previous file of evidence"),
        Action("next_pane", ("tab",), "pane", "Focus the next pane", "Move", 6, False),
        _move("previous_pane", ("shift+tab",), "Focus the previous pane"),
        Action("zoom", ("enter",), "enlarge", "Enlarge the focused pane", "Move", 8, False),
        _move("back", ("escape",), "Back out; clear the filter"),
        Action("theme", ("t",), "theme", "Switch to the next theme", "Desk", 9),
        Action("bell", ("b",), "bell", "Switch the bell off or on", "Desk"),
        Action("palette", ("colon", "ctrl+p"), "commands", "Find a command", "Desk", 4, False),
        Action("help", ("question_mark",), "help", "Show every key", "Desk", 1),
        Action("quit", ("q", "ctrl+c"), "quit", "Quit; the runs carry on", "Desk", 5),
        _replay("play", "space", "play", "Play or pause"),
        _replay("step_on", "right", "step", "One event on"),
        _replay("step_back", "left", "step", "One event back"),
        _replay("leap_on", "pagedown", "leap", "A twentieth of the time on"),
        _replay("leap_back", "pageup", "leap", "A twentieth of the time back"),
        _replay("start", "home", "first", "To the first event"),
        _replay("finish", "end", "last", "To the last event"),
        _replay("faster", "plus equals_sign", "faster", "Play faster"),
        _replay("slower", "minus", "slower", "Play slower"),
        _replay("skip_quiet", "z", "skip quiet", "Skip quiet stretches, or stop doing so"),
        _replay("lanes", "l", "lanes", "Give the agents' lanes more room, or less"),
        _replay("leave", "escape r", "live", "Go back to the live desk"),
        _replay("moment_on", "j down", "moment", "To the next moment of any kind"),
        _replay("moment_back", "k up", "moment", "To the previous moment"),
        _replay("request_on", "n", "request", "To the next request"),
        _replay("request_back", "p N", "request", "To the previous request"),
        _replay("alarm_on", "m", "alarm", "To the next alarm"),
        _replay("alarm_back", "M", "alarm", "To the previous alarm"),
        _replay("failure_on", "f", "failure", "To the next failure"),
        _replay("failure_back", "F", "failure", "To the previous failure"),
        _replay("decision_on", "c", "decision", "To the next decision"),
        _replay("decision_back", "C", "decision", "To the previous decision"),
        _replay("search", "slash", "search", "Search the events"),
        _replay("match_on", "full_stop", "match", "To the next match"),
        _replay("match_back", "comma", "match", "To the previous match"),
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
    others = (a for a in offered(replaying=False) if a.group != "Decide")
    return own + [action for action in others if action.keys[0] not in REPLAY_KEYS]


def bindings(*actions: Action) -> list[BindingType]:
    """Bindings that call a screen's `action_do(name)`.

    They have priority, so each key is dealt with in full before the next one is looked at.
    """
    return [Binding(",".join(a.keys), f"do({a.name!r})", priority=True, id=a.name) for a in actions]
