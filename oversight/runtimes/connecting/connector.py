"""Connects, checks and disconnects one runtime, for one workspace or for the user."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress

from oversight.core.errors import OversightError
from oversight.i18n.message import msg
from oversight.runtimes import RUNTIMES, runtime_named
from oversight.runtimes.connecting.hook_lines import results_of
from oversight.runtimes.connecting.plans import Edit, Plan, Reach, Scope, UntestedSettings, applying
from oversight.store.folders import WORKSPACE_FOLDER, place_of
from oversight.store.signing.trust_reports import remove_trust_report
from oversight.store.user_state import connections
from oversight.store.user_state.known_workspaces import known_workspaces
from oversight.store.user_state.left_results import discard_results


class Connector:
    """`connect` and `disconnect` give the plan as it was carried out: only the edits made."""

    def __init__(self, runtime: str, scope: Scope) -> None:
        self.runtime, self.scope = runtime, scope
        self.descriptor = runtime_named(runtime)
        self.connection = self.descriptor.connection
        self.place = connections.USER if scope.is_user else place_of(scope.path)

    @classmethod
    def for_user(cls, runtime: str) -> "Connector":
        return cls(runtime, Scope(runtime_named(runtime).connection.user_file(), is_user=True))

    def reach(self) -> Reach:
        return self.connection.reach(self.scope.root) if self.scope.root else Reach([self.scope])

    def has_hook(self) -> bool:
        with suppress(OversightError):
            return self.connection.has_hook(self.scope)
        return False

    def check(self) -> list[str]:
        notes = (note for scope in self.reach().needed for note in self.connection.check(scope))
        return [*dict.fromkeys(notes)]

    def gaps(self) -> list[str]:
        """What a project's hooks miss, unless the user's are there too."""
        gap = self.reach().gap
        if not gap or connections.is_connected_at(connections.USER, self.runtime):
            return []
        return [msg("{0} To guard those too: oversight connect {1} --user", gap, self.runtime)]

    def is_connected(self) -> bool:
        if self.scope.is_user:
            return self.scope.path in connections.user_files(self.runtime)
        return connections.is_connected_at(self.place, self.runtime)

    def connect(self, protect: bool) -> Plan:
        with ExitStack() as rollback:
            done = self._apply(rollback, lambda at: self.connection.connect(at, protect))
            try:
                self.check()
            except UntestedSettings as untested:
                done = together([done, Plan(warnings=[str(untested)])])
            except OversightError as error:
                raise OversightError(msg("{0} Nothing was changed.", error)) from None
            if done.edits or not self.is_connected():
                self._mark(True)
        if done.edits:
            connections.forget_heard_from(self.place, self.runtime)
            self._drop_note()
        return together([done, Plan(warnings=self.gaps())])

    def disconnect(self) -> Plan:
        """All or nothing."""
        # First, or a running session would take the edit for tampering and keep the hooks.
        if was_connected := self.is_connected():
            self._mark(False)
        try:
            with ExitStack() as stack:
                done = self._apply(stack, lambda at: self.connection.disconnect(at, False))
        except OversightError:
            if was_connected:
                self._mark(True)
            raise
        self._clear_up()
        return done if done.edits else done._replace(steps=[])

    def remove_every_hook(self) -> Plan:
        """From each file that allows it. The warnings name the others."""
        if self.is_connected():
            self._mark(False)
        done = []
        for scope in self._scopes():
            try:
                plan = self.connection.disconnect(scope, True)
                with applying(plan.edits) as made:
                    done.append(Plan(made, plan.steps if made else ()))
            except OversightError as error:
                done.append(
                    Plan(warnings=[msg("{0} Any hook of ours in it is still there.", error)])
                )
        self._clear_up()
        return together(done)

    def _scopes(self) -> list[Scope]:
        reach = self.reach()
        return [*reach.needed, *reach.spare]

    def _apply(self, stack: ExitStack, plan_for: Callable[[Scope], Plan]) -> Plan:
        done = []
        for scope in self._scopes():
            plan = plan_for(scope)
            done.append(plan._replace(edits=stack.enter_context(applying(plan.edits))))
        return together(done)

    def _mark(self, connected: bool) -> None:
        if self.scope.is_user:
            connections.set_user_connected(self.scope.path, self.runtime, connected)
        else:
            connections.set_connected(self.place, self.runtime, connected)

    def _clear_up(self) -> None:
        self._drop_note()
        for scope in self._scopes():
            discard_results(results_of(self.runtime, scope))

    def _drop_note(self) -> None:
        if self.scope.root:
            remove_trust_report(os.path.join(self.scope.root, WORKSPACE_FOLDER), self.runtime)


def user_connectors(runtime: str) -> list[Connector]:
    """For the settings that our environment names, then for any others that were connected."""
    files = [runtime_named(runtime).connection.user_file(), *connections.user_files(runtime)]
    return [Connector(runtime, Scope(file, is_user=True)) for file in dict.fromkeys(files)]


def every_connector(here: str) -> Iterator[Connector]:
    """Wherever a hook of ours may be. A copy that was never opened is known only from within."""
    for runtime in RUNTIMES:
        yield from user_connectors(runtime)
        for root in dict.fromkeys([*known_workspaces(), here]):
            yield Connector(runtime, Scope(root))


def together(plans: list[Plan]) -> Plan:
    edits: list[Edit] = [edit for plan in plans for edit in plan.edits]
    steps = dict.fromkeys(step for plan in plans for step in plan.steps)
    return Plan(edits, [*steps], [*dict.fromkeys(each for plan in plans for each in plan.warnings)])
