"""Connects a runtime whose hooks are shell commands, listed by event in a project's JSON file."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from oversight.core.errors import OversightError
from oversight.runtimes.connecting import Edit, Plan, hook_words, probe, receipt_path
from oversight.runtimes.json_settings import JsonSettings, Keys
from oversight.runtimes.uncommitted import keep_out_of_git, let_into_git

# Settings by their keys. A list's entries join the user's; any other value replaces theirs.
Wanted = Mapping[tuple[str, ...], Any]

# Only exit status 2 refuses, and Gemini CLI wants a reason with it. Every shell reads this form.
_OR_REFUSE = (
    "/bin/sh -c 'echo The oversight hook failed, so the answer is no. "
    "Its user can find out why with: oversight doctor >&2; exit 2'"
)
# Python exits with 2 when its script is gone, which at a turn's end means "keep going".
_OR_WARN = "exit 1"


class CommandHooks(NamedTuple):
    runtime: str
    file: str  # from the project's root
    gates: Mapping[str, dict[str, Any]]  # events that can refuse, with their handlers' options
    reports: Mapping[str, dict[str, Any]]  # events that only tell
    shell_call: dict[str, str]  # the event and the tool of a payload to test with
    allows_comments: bool = False

    def settings(self, root: str) -> JsonSettings:
        return JsonSettings(os.path.join(root, self.file), allows_comments=self.allows_comments)

    def connect(self, root: str, protection: Wanted) -> Plan:
        settings, receipt = self.settings(root), JsonSettings(receipt_path(self.runtime, root))
        done, undo, before = [], [], settings.text
        if settings.original is None:
            receipt = _emptied(receipt)
            receipt.set(["created"], True)
        for event, handler in self._handlers(root).items():
            self._place(settings, event, handler)
        if settings.text != before:
            done.append(f"set our hooks for {', '.join(self._handlers(root))}")
            undo.append(f'delete each entry of "hooks" that runs `hook {self.runtime}`')
        for keys, value in protection.items():
            for did, to_undo in _protect(settings, receipt, keys, value):
                done.append(did)
                undo.append(to_undo)
        what = "; ".join(done) or "removed a byte order mark"
        how = "delete the file" if settings.original is None else "; ".join(undo)
        git = keep_out_of_git(root, self.file)
        edits = [
            Edit(settings.path, settings.text.encode(), what, how),
            Edit(receipt.path, receipt.text.encode()),
        ]
        return Plan([*edits, *git.edits], warnings=git.warnings)

    def files_for(self, root: str) -> dict[str, str]:
        """The settings of a fresh folder, whose sessions are to report to the workspace `root`."""
        hooks = {event: [{"hooks": [handler]}] for event, handler in self._handlers(root).items()}
        return {self.file: json.dumps({"hooks": hooks}, indent=2) + "\n"}

    def disconnect(self, root: str) -> Plan:
        settings, receipt = self.settings(root), JsonSettings(receipt_path(self.runtime, root))
        before, protected = settings.text, receipt.listed(["protected"])
        while place := next(self._all_ours(settings), None):
            _remove_handler(settings, place)
        for change in reversed(protected):
            _unprotect(settings, change)
        edits = [Edit(receipt.path, None), *let_into_git(root, self.file)]
        if settings.text != before:
            what = "removed our hooks" + (" and sandbox settings" if protected else "")
            is_ours = receipt.get(["created"]) and settings.text.strip() == "{}"
            edits.insert(0, Edit(settings.path, None if is_ours else settings.text.encode(), what))
        return Plan(edits)

    def check(self, root: str) -> None:
        settings = self.settings(root)
        if missing := self.missing_from(settings):
            raise OversightError(f"{settings.path} lacks our hook for {', '.join(missing)}.")
        event = self.shell_call["hook_event_name"]
        command = str(settings.get(self._ours(settings, event)[0])["command"])
        # An agent may have written this, so nothing but our own command is ever run.
        if _any_python(command) != _any_python(self._handlers(root)[event]["command"]):
            raise OversightError(
                f"The hook in {settings.path} was edited, or is for another folder or install."
            )
        call = {"session_id": "probe", "cwd": root, "tool_input": {"command": "echo probe"}}
        probe(["/bin/sh", "-c", command], call | self.shell_call, root)

    def missing_from(self, settings: JsonSettings) -> list[str]:
        return [
            event
            for event in (*self.gates, *self.reports)
            if all(_is_narrowed(settings, place) for place in self._ours(settings, event))
        ]

    def _handlers(self, root: str) -> dict[str, dict[str, Any]]:
        # A dollar sign stands apart, because Gemini CLI expands $NAME even inside quotes.
        command = shlex.join(hook_words(self.runtime, root)).replace("$", "'\\$'")
        return {
            event: {"type": "command", "command": f"{command} || {fallback}", **options}
            for events, fallback in ((self.gates, _OR_REFUSE), (self.reports, _OR_WARN))
            for event, options in events.items()
        }

    def _place(self, settings: JsonSettings, event: str, handler: dict[str, Any]) -> None:
        """Ours stays where it is if it can, since Codex trusts hooks by their position."""
        while places := self._ours(settings, event):
            if len(places) == 1 and not _is_narrowed(settings, places[0]):
                settings.set(places[0], handler)
                return
            _remove_handler(settings, places[-1])
        settings.append(["hooks", event], {"hooks": [handler]})

    def _all_ours(self, settings: JsonSettings) -> Iterator[Keys]:
        events = settings.get(["hooks"])
        for event in events if isinstance(events, dict) else ():
            if isinstance(events[event], list):
                yield from self._ours(settings, event)

    def _ours(self, settings: JsonSettings, event: str) -> list[Keys]:
        is_ours = re.compile(rf"oversight(/__main__\.py)?'? hook {self.runtime}\b").search
        return [
            ("hooks", event, number, "hooks", index)
            for number, group in enumerate(settings.listed(["hooks", event]))
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for index, handler in enumerate(group["hooks"])
            if isinstance(handler, dict) and is_ours(str(handler.get("command")))
        ]


def _any_python(command: str) -> str:
    """One install's interpreter goes by several names."""
    return re.sub(r"/python[\d.]*(?='? -)", "/python", command, count=1)


def _emptied(receipt: JsonSettings) -> JsonSettings:
    """What it says of a file that is gone no longer holds."""
    for key in list(receipt.data):
        receipt.remove([key])
    return receipt


def _is_narrowed(settings: JsonSettings, place: Keys) -> bool:
    """Whether the handler would miss some calls, or not be waited for."""
    matcher, handler = settings.get([*place[:3], "matcher"]), settings.get(place)
    return matcher not in (None, "", "*") or bool(handler.get("if") or handler.get("async"))


def _remove_handler(settings: JsonSettings, place: Keys) -> None:
    settings.remove(place if len(settings.listed(place[:4])) > 1 else place[:3])


def _protect(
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
            yield f"added to {name}", f"take {', '.join(added)} out of {name}"
    elif (was := settings.get(keys)) != value:
        settings.set(keys, value)
        receipt.append(["protected"], {"keys": keys, "set": value, "was": was})
        undo = f"delete {name}" if was is None else f"set {name} to {json.dumps(was)}"
        yield f"set {name} to {json.dumps(value)}", undo


def _unprotect(settings: JsonSettings, change: dict[str, Any]) -> None:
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
