"""Gives actions the keys that the user's settings name."""

import unicodedata
from collections.abc import Mapping

from textual.events import Key
from textual.keys import ASCII_KEY_NAMES, KEY_NAME_REPLACEMENTS, Keys

from oversight.api.model import OversightError, suggest
from oversight.api.preferences import config_file
from oversight.i18n.message import msg, term
from oversight.ui.actions import BUILT_IN, LOOK, REPLAY, Action, use_actions
from oversight.ui.tabs import TABS

_SPELLINGS = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown"}
_NAMED = {key.value for key in Keys if not key.value.startswith("<")} | {"space", "tab", "enter"}
# Free in release 0.2, so settings may use them. Their actions then move to alt and that key.
_ONCE_FREE = {*"yfmeUJzi67", "full_stop", "comma", "ctrl+n", "ctrl+r"}
_HALF_WIDTH = dict(zip("？：！／、，。", "?:!//,.", strict=True))


def _defaults() -> dict[str, Action]:
    actions, place = [*BUILT_IN.values()], [*BUILT_IN].index("filter")
    actions[place:place] = (
        Action(name, (tab.key,), term(name), tab.help, LOOK) for name, tab in TABS.items()
    )
    return {action.name: action for action in actions}


DEFAULTS = _defaults()


def _key_name(character: str) -> str:
    """As Textual names the key that types it."""
    if character.isalnum():
        return character
    name = unicodedata.name(character, ASCII_KEY_NAMES.get(character, character))
    name = name.lower().replace("-", "_").replace(" ", "_")
    return KEY_NAME_REPLACEMENTS.get(name, name)


def to_half_width(event: Key) -> Key:
    """A Chinese input method turns punctuation keys into their full-width marks."""
    if (mark := _HALF_WIDTH.get(event.character or "")) is None:
        return event
    plain = Key(_key_name(mark), mark)
    plain.time = event.time
    return plain


def remap(wanted: Mapping[str, list[str]]) -> dict[str, str]:
    """Returns the changes as Textual's keymap. A mistake is an error, or a key might surprise."""
    chosen = {name: _keys_of(name, keys) for name, keys in wanted.items()}
    taken: dict[tuple[bool, str], str] = {}
    for name, keys in chosen.items():
        for key in keys:
            if (owner := taken.setdefault((DEFAULTS[name].group == REPLAY, key), name)) != name:
                raise _error(name, msg("{0} is also given to {1}", key, owner))
    for name, action in DEFAULTS.items():
        rivals = {key: taken.get((action.group == REPLAY, key)) for key in action.keys}
        if name not in chosen and any(rivals.values()):
            chosen[name] = tuple(key for key, rival in rivals.items() if not rival)
            if not chosen[name] and action.keys[0] in _ONCE_FREE and action.group != REPLAY:
                chosen[name] = (f"alt+{action.keys[0]}",)
            elif not chosen[name]:
                rival = str(rivals[action.keys[0]])
                raise _error(
                    rival, msg("{0} is the only key of {1}. Give that another", action.key, name)
                )
    use_actions({n: a._replace(keys=chosen.get(n, a.keys)) for n, a in DEFAULTS.items()})
    return {name: ",".join(keys) for name, keys in chosen.items()}


def _keys_of(name: str, typed: list[str]) -> tuple[str, ...]:
    if name not in DEFAULTS:
        raise _error(name, msg("there is no such action. {0}", suggest(name, DEFAULTS)))
    if not typed:
        raise _error(name, msg("needs a key"))
    keys = []
    for text in typed:
        key = _key_name(text) if len(text) == 1 else text.replace(" ", "").lower()
        key = _SPELLINGS.get(key, key)
        if len(text) > 1 and key not in _NAMED:
            raise _error(
                name, msg("{0} is not a key. {1}", repr(text), suggest(key, sorted(_NAMED)))
            )
        keys.append(key)
    return tuple(dict.fromkeys(keys))


def _error(name: str, cause: str) -> OversightError:
    return OversightError(msg("{0}: {1}", f"{config_file()}: keys.{name}", cause))
