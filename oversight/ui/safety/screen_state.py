"""What was on screen at one moment, and why an action could not be used on it."""

from typing import NamedTuple

from oversight.api.model import DeskView, RequestView, RunView
from oversight.i18n.message import join, msg
from oversight.ui.actions import ACTIONS
from oversight.ui.draw.client_prompt import unanswerable
from oversight.ui.safety.keyboard import Press

NOT_ONE_PRESS = msg("A held key or pasted text decides nothing. Pause, then press once.")
AMID_TYPING = msg("That key came among others, as in typing. Pause, then press it alone.")
TOO_SOON = msg("That had only just appeared. Look it over, then press again.")
_NO_CLASS = msg("No grant covers a call like this: it asks each time.")
# What needs its machine's link to be up.
_ON_A_REQUEST = ("approve", "grant", "edit")
_ON_A_RUN = ("say", "reopen", "override", "close", "undo")


class ScreenState(NamedTuple):
    """A decision carries this through every dialog, so later views cannot change its subject."""

    view: DeskView
    run: RunView | None
    request: RequestView | None
    read_to_end: bool
    ready_at: dict[str, float]  # by the name of the action

    def unavailable(self, name: str) -> str:
        """Why the action cannot be used at all; "" if it can."""
        view, run = self.view, self.run
        if view.is_past:
            return msg(
                "A replay decides nothing: {0} goes back to the live desk.", ACTIONS["leave"].key
            )
        if name == "snooze":
            alarms = view.alarms + (run.alarms if run else ())
            return "" if any(not a.snoozed for a in alarms) else msg("There is no alarm to snooze.")
        if view.read_only:
            return msg("This dashboard is read-only.")
        if name == "continue_team" and not (run and run.team_stopped):
            return msg("The selected run has no team that has stopped.")
        if name in ("start_team", "continue_team"):
            return ""
        if name in ("approve", "deny", "grant") and self.request is None:
            asked = unanswerable(run)
            return asked.prompt.why_not if asked and asked.prompt else msg("No request is waiting.")
        subject = self.request if name in _ON_A_REQUEST else run if name in _ON_A_RUN else None
        if subject and subject.stale:
            return msg("{0} is stale: only a halt or a denial can be sent.", subject.stale.name)
        if name == "edit" and (self.request is None or self.request.not_editable):
            return self.request.not_editable if self.request else msg("No request is waiting.")
        if name == "grant" and self.request and not self.request.grantable:
            return _NO_CLASS if self.request.is_call else msg("Only a guarded call can be granted.")
        if name == "revoke" and not view.all_grants:
            return msg("No grant is in force.")
        if name in ("say", "halt", "reopen", "close", "undo"):
            if run is None:
                return msg("No run is selected.")
            for verb, why in run.unavailable.items():
                if verb == name == "reopen" and run.before_reopening:
                    key = ACTIONS["override"].key
                    way = msg("Press {0} to override that, with your reason.", key)
                    return join(" ", (why, way))
                if verb == name:
                    return why
        if name == "override" and not (run and run.before_reopening):
            return msg("No step is missing before a reopening.")
        if name == "halt_all" and not view.initialised:
            return msg("No run here reads your decisions. `oversight init` sets the folder up.")
        if name == "halt_all" and view.all_halted:
            return msg("Everything is halted already.")
        if name == "reopen_all" and not view.any_halted:
            return msg("No halt of all runs is in force.")
        if view.key == "missing" and name not in ("halt", "halt_all", "revoke"):
            return msg("You have no key to sign with. Run `oversight init`.")
        if name == "unlock" and view.key == "ready":
            return msg("Your key is unlocked already.")
        if name in ("approve", "grant") and not self.read_to_end:
            return msg("Read the request to its end first: {0} shows more.", ACTIONS["read_on"].key)
        return ""

    def too_soon(self, name: str, press: Press) -> str:
        """Why this press may not have been meant for what is on screen; "" if it counts."""
        if name not in self.ready_at:
            return ""
        if press.at < self.ready_at[name]:
            return TOO_SOON
        if press.repeated or press.pasted:
            return NOT_ONE_PRESS
        return "" if press.is_alone else AMID_TYPING
