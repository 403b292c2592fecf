"""Gives actions the keys that the user's settings name."""

from collections.abc import Mapping

from textual.events import Key
from textual.keys import Keys, _character_to_key

from oversight.api.model import OversightError, suggest
from oversight.store.folders import config_folder
from oversight.ui.actions import DEFAULTS, REPLAY, use_actions

_SPELLINGS = {"esc": "escape", "return": "enter", "pgup": "pageup", "pgdn": "pagedown"}
_NAMED = {key.value for key in Keys if not key.value.startswith("<")} | {"space", "tab", "enter"}
_HALF_WIDTH = dict(zip("？：！／、，。", "?:!//,.", strict=True))


def to_half_width(event: Key) -> Key:
    """A Chinese input method turns punctuation keys into their full-width marks."""
    if (mark := _HALF_WIDTH.get(event.character or "")) is None:
        return event
    plain = Key(_character_to_key(mark), mark)
    plain.time = event.time
    return plain


def remap(wanted: Mapping[str, list[str]]) -> dict[str, str]:
    """Returns the changes as Textual's keymap. A mistake is an error, or a key might surprise."""
    chosen = {name: _keys_of(name, keys) for name, keys in wanted.items()}
    taken: dict[tuple[bool, str], str] = {}
    for name, keys in chosen.items():
        for key in keys:
            if (owner := taken.setdefault((DEFAULTS[name].group == REPLAY, key), name)) != name:
                raise _error(name, f"{key} is also given to {owner}")
    for name, action in DEFAULTS.items():
        rivals = {key: taken.get((action.group == REPLAY, key)) for key in action.keys}
        if name not in chosen and any(rivals.values()):
            chosen[name] = tuple(key for key, rival in rivals.items() if not rival)
            if not chosen[name]:
                rival = str(rivals[action.keys[0]])
                raise _error(rival, f"{action.key} is the only key of {name}. Give that another")
    use_actions({n: a._replace(keys=chosen.get(n, a.keys)) for n, a in DEFAULTS.items()})
    return {name: ",".join(keys) for name, keys in chosen.items()}


def _keys_of(name: str, typed: list[str]) -> tuple[str, ...]:
    if name not in DEFAULTS:
        raise _error(name, f"there is no such action. {suggest(name, DEFAULTS)}")
    if not typed:
        raise _error(name, "needs a key")
    keys = []
    for text in typed:
        key = _character_to_key(text) if len(text) == 1 else text.replace(" ", "").lower()
        key = _SPELLINGS.get(key, key)
        if len(text) > 1 and key not in _NAMED:
            raise _error(name, f"{text!r} is not a key. {suggest(key, sorted(_NAMED))}")
        keys.append(key)
    return tuple(dict.fromkeys(keys))


def _error(name: str, cause: str) -> OversightError:
    return OversightError(f"{config_folder()}/config.toml: keys.{name}: {cause}")
