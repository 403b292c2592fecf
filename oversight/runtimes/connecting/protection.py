"""Makes the settings of `--protect`, and notes in a receipt how to take them back."""

import json
from collections.abc import Iterator
from typing import Any

from oversight.i18n.message import msg
from oversight.runtimes.connecting.json_settings import JsonSettings


def protect_with(
    settings: JsonSettings, receipt: JsonSettings, keys: tuple[str, ...], value: Any
) -> Iterator[tuple[str, str]]:
    """Make one setting and note it in the receipt. Gives what was done, and how to undo it."""
    name = ".".join(keys)
    if isinstance(value, list):
        added = [entry for entry in value if entry not in settings.listed(keys)]
        for entry in added:
            settings.append(keys, entry)
            receipt.append(["protected"], {"keys": keys, "added": entry})
        if added:
            yield msg("added to {0}", name), msg("take {0} out of {1}", ", ".join(added), name)
    elif (was := settings.get(keys)) != value:
        settings.set(keys, value)
        receipt.append(["protected"], {"keys": keys, "set": value, "was": was})
        undo = (
            msg("delete {0}", name) if was is None else msg("set {0} to {1}", name, json.dumps(was))
        )
        yield msg("set {0} to {1}", name, json.dumps(value)), undo


def unprotect(settings: JsonSettings, change: dict[str, Any]) -> None:
    """Unless the user has changed it since."""
    keys = change["keys"]
    if "added" in change:
        if change["added"] in (entries := settings.listed(keys)):
            settings.remove([*keys, entries.index(change["added"])])
    elif settings.get(keys) == change["set"]:
        if change["was"] is None:
            settings.remove(keys)
        else:
            settings.set(keys, change["was"])
