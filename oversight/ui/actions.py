"""Every action, declared once. Bindings, footer, buttons, help and palette derive from here."""

from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import key_to_character

from oversight.i18n.message import msg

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


def _move(name: str, keys: tuple[str, ...], help: str) -> Action:
    return Action(name, keys, name.replace("_", " "), help, msg("Move"), in_palette=False)


def _replay(name: str, keys: str, label: str, help: str) -> Action:
    return Action(name, tuple(keys.split()), label, help, REPLAY)


# Each tab adds one more, in `keymap.DEFAULTS`.
BUILT_IN = {
    action.name: action
    for action in (
        Action(
            "approve", ("a",), "approve", msg("Approve the request on the card"), msg("Decide"), 2
        ),
        Action("approve_noted", ("A",), "approve…", msg("Approve it with a note"), msg("Decide")),
        Action("deny", ("d",), "deny", msg("Deny the request on the card"), msg("Decide"), 2),
        Action("deny_noted", ("D",), "deny…", msg("Deny it with a note"), msg("Decide")),
        Action(
            "grant",
            ("g",),
            "grant",
            msg("Approve it and its like, after a preview"),
            msg("Decide"),
            3,
        ),
        Action("revoke", ("G",), "revoke", msg("List your grants, and revoke one"), msg("Decide")),
        Action("halt", ("h",), "halt", msg("Halt the selected run"), msg("Decide"), 2),
        Action("halt_all", ("H",), msg("halt all"), msg("Halt every run"), msg("Decide"), 2),
        Action("reopen", ("o",), "reopen", msg("Reopen the selected run"), msg("Decide"), 2),
        Action(
            "reopen_all",
            ("O",),
            msg("reopen all"),
            msg("Lift the halt on every run"),
            msg("Decide"),
        ),
        Action(
            "override",
            ("exclamation_mark",),
            "override",
            msg("Reopen it though steps are missing"),
            msg("Decide"),
        ),
        Action(
            "close",
            ("x",),
            "close",
            msg("Close the selected run, after confirming"),
            msg("Decide"),
            7,
        ),
        Action(
            "snooze",
            ("s",),
            "snooze",
            msg("Snooze the run's alarms, or the desk's"),
            msg("Decide"),
            5,
        ),
        Action("unlock", ("u",), "unlock", msg("Unlock your key"), msg("Decide")),
        Action(
            "next_request",
            ("n",),
            msg("next request"),
            msg("Go to the next request"),
            msg("Look"),
            4,
        ),
        Action(
            "previous_request", ("p",), "previous", msg("Go to the previous request"), msg("Look")
        ),
        Action(
            "read_on", ("space",), msg("read on"), msg("Show more of a long request"), msg("Look")
        ),
        Action("filter", ("slash",), "filter", msg("Filter the runs"), msg("Look"), 3),
        Action("replay", ("r",), "replay", msg("Replay the selected run"), msg("Look back"), 3),
        Action(
            "seen",
            ("v",),
            msg("what you saw"),
            msg("Show what you saw as you decided"),
            msg("Look back"),
        ),
        Action("history", ("R",), "history", msg("Browse the finished runs"), msg("Look back"), 6),
        Action(
            "since",
            ("w",),
            "since",
            msg("Say what happened since you last looked"),
            msg("Look back"),
        ),
        _move("down", ("j", "down"), msg("Next run, or scroll down")),
        _move("up", ("k", "up"), msg("Previous run, or scroll up")),
        _move("page_down", ("pagedown",), msg("A page down")),
        _move("page_up", ("pageup",), msg("A page up")),
        _move("first", ("home",), msg("To the top")),
        _move("last", ("end",), msg("To the end")),
        _move("next_file", ("right",), msg("Next file of evidence")),
        _move("previous_file", ("left",), msg("Previous file of evidence")),
        Action("next_pane", ("tab",), "pane", msg("Focus the next pane"), msg("Move"), 6, False),
        _move("previous_pane", ("shift+tab",), msg("Focus the previous pane")),
        Action(
            "zoom", ("enter",), "enlarge", msg("Enlarge the focused pane"), msg("Move"), 8, False
        ),
        _move("back", ("escape",), msg("Back out; clear the filter")),
        Action("theme", ("t",), "theme", msg("Switch to the next theme"), msg("Desk"), 9),
        Action("bell", ("b",), "bell", msg("Switch the bell off or on"), msg("Desk")),
        Action(
            "palette", ("colon", "ctrl+p"), "commands", msg("Find a command"), msg("Desk"), 4, False
        ),
        Action("help", ("question_mark",), "help", msg("Show every key"), msg("Desk"), 1),
        Action("quit", ("q", "ctrl+c"), "quit", msg("Quit; the runs carry on"), msg("Desk"), 5),
        _replay("play", "space", "play", msg("Play or pause")),
        _replay("step_on", "right", "step", msg("One event on")),
        _replay("step_back", "left", "step", msg("One event back")),
        _replay("leap_on", "pagedown", "leap", msg("A twentieth of the time on")),
        _replay("leap_back", "pageup", "leap", msg("A twentieth of the time back")),
        _replay("start", "home", "first", msg("To the first event")),
        _replay("finish", "end", "last", msg("To the last event")),
        _replay("faster", "plus equals_sign", "faster", msg("Play faster")),
        _replay("slower", "minus", "slower", msg("Play slower")),
        _replay(
            "skip_quiet", "z", msg("skip quiet"), msg("Skip quiet stretches, or stop doing so")
        ),
        _replay("lanes", "l", "lanes", msg("Give the agents' lanes more room, or less")),
        _replay("leave", "escape r", "live", msg("Go back to the live desk")),
        _replay("moment_on", "j down", "moment", msg("To the next moment of any kind")),
        _replay("moment_back", "k up", "moment", msg("To the previous moment")),
        _replay("request_on", "n", "request", msg("To the next request")),
        _replay("request_back", "p N", "request", msg("To the previous request")),
        _replay("alarm_on", "m", "alarm", msg("To the next alarm")),
        _replay("alarm_back", "M", "alarm", msg("To the previous alarm")),
        _replay("failure_on", "f", "failure", msg("To the next failure")),
        _replay("failure_back", "F", "failure", msg("To the previous failure")),
        _replay("decision_on", "c", "decision", msg("To the next decision")),
        _replay("decision_back", "C", "decision", msg("To the previous decision")),
        _replay("search", "slash", "search", msg("Search the events")),
        _replay("match_on", "full_stop", "match", msg("To the next match")),
        _replay("match_back", "comma", "match", msg("To the previous match")),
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
