"""Sends what is in a machine's outbox, and tells the boss what became of it."""

import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from oversight.api.boss import Receipt, Signed
from oversight.api.link.channel import Dropped
from oversight.api.link.mirror import Mirror, MirroredWorkspace, is_recorded
from oversight.api.link.outbox import FRESH_FOR, STOPPING, Outbox, Parcel, Undelivered
from oversight.api.link.protocol import Garbled, Outcome, shaped
from oversight.core.errors import OversightError
from oversight.engine.workspace import system_clock
from oversight.i18n.formats import show_span
from oversight.i18n.message import join, msg, term
from oversight.views.addresses import on_machine
from oversight.views.alarms import alarm
from oversight.views.model import Alarm

if TYPE_CHECKING:
    from oversight.api.link.machine import LinkedMachine

_TO_CONFIRM, _TO_CONFIRM_A_STOP = 20.0, 5.0


class DecisionSender:
    def __init__(self, machine: "LinkedMachine") -> None:
        self._machine = machine
        self._outbox = Outbox(machine.machine)
        self._lock = threading.Condition()  # told of each answer
        self._sent: dict[str, Future[Any]] = {}  # by document, until the connection answers
        self._awaited: dict[str, Future[Outcome]] = {}  # those whose maker is still waiting

    @property
    def waiting(self) -> int:
        return len(self._outbox.waiting())

    def deliver(self, root: str, signed: Signed) -> Receipt:
        machine, parcel = self._machine, Parcel(root, signed, system_clock())
        is_stop, unkept = parcel.document["verb"] in STOPPING, ""
        for earlier in self._outbox.overruled_by(parcel):
            self._outbox.remove(earlier)
        outcome = self._awaited[signed.document] = Future()
        try:
            self._outbox.put(parcel)
        except OversightError as error:  # a full disk here must not keep a halt from going
            unkept = str(error)
        try:
            if not self._send(parcel):
                machine.try_again()
                machine.wait()
                self._send(parcel)
            told = outcome.result(self._patience(parcel, is_stop))
        except (Dropped, Garbled, TimeoutError):
            raise self._unconfirmed(parcel, unkept) from None
        finally:
            with self._lock:
                del self._awaited[signed.document]
        missed = tuple(on_machine(machine.name, each) for each in told.get("missed", ()))
        return Receipt(told["message"], None, bool(signed.signature), (*told["warnings"],), missed)

    def _patience(self, parcel: Parcel, is_stop: bool) -> float:
        if parcel.signed.document not in self._sent:
            return 0
        return _TO_CONFIRM_A_STOP if is_stop else _TO_CONFIRM

    def _unconfirmed(self, parcel: Parcel, unkept: str) -> OversightError:
        machine = self._machine
        why = msg("{0} has not confirmed this {1}.", machine.name, term(parcel.document["verb"]))
        if not machine.is_live:
            why = machine.unreachable()
        if unkept:
            return OversightError(join(" ", (why, unkept)))
        kept = msg("The decision is kept, and delivered once the link is back.")
        if parcel.document["verb"] not in STOPPING:
            kept = msg(
                "The decision may have arrived. If not, it is delivered if the link is back "
                "within {0}.",
                show_span(FRESH_FOR),
            )
        return Undelivered(join(" ", (why, kept)))

    def send_waiting(self, *, only_stopping: bool = False) -> None:
        """Unless `only_stopping`, the mirror is up to date, and so shows what has arrived."""
        for parcel in self._outbox.waiting():
            if only_stopping and parcel.document["verb"] not in STOPPING:
                continue
            if not parcel.is_too_late:
                self._send(parcel)
                continue
            mirror = MirroredWorkspace(Mirror(self._machine.machine, parcel.root))
            if is_recorded(mirror, parcel.signed.document):
                self._outbox.remove(parcel)
            else:
                late = msg("The link came back too late. If you still mean it, decide again.")
                self._outbox.fail(parcel, late)

    def flush(self) -> None:
        """Waits for the answers too, so that the mirror shows what they did."""
        self.send_waiting()
        with self._lock:
            self._lock.wait_for(lambda: not self._sent, _TO_CONFIRM_A_STOP)

    def _send(self, parcel: Parcel) -> bool:
        """Say whether it is on its way, or has been answered."""
        key = parcel.signed.document
        with self._lock:
            if key in self._sent or (key in self._awaited and self._awaited[key].done()):
                return True
            answer = self._machine.call("submit", root=parcel.root, **parcel.signed._asdict())
            if answer:
                self._sent[key] = answer
                answer.add_done_callback(partial(self._answered, parcel))
            return answer is not None

    def _answered(self, parcel: Parcel, answer: Future[Any]) -> None:
        with self._lock:
            awaited = self._awaited.get(parcel.signed.document)
            awaited = awaited if awaited and not awaited.done() else None
            try:
                outcome = shaped(answer.result(), Outcome)
            except OversightError as error:
                self._settle_failure(parcel, error, is_seen=awaited is not None)
                if awaited:
                    awaited.set_exception(error)
            else:
                self._outbox.remove(parcel)
                if awaited:
                    awaited.set_result(outcome)
                elif outcome["warnings"]:
                    self._outbox.fail(parcel, join(" ", outcome["warnings"][:5]))
            del self._sent[parcel.signed.document]
            self._lock.notify_all()

    def _settle_failure(self, parcel: Parcel, error: OversightError, *, is_seen: bool) -> None:
        if isinstance(error, (Dropped, Garbled)):
            return
        if is_seen:
            self._outbox.remove(parcel)
        else:
            self._outbox.fail(parcel, str(error))

    def alarms(self) -> list[Alarm]:
        name, found = self._machine.name, dict[str, Alarm]()
        with suppress(OversightError):
            for parcel in self._outbox.parcels():
                message = msg("Your {0} has not reached {1} yet.", parcel.name, name)
                if parcel.failure:
                    message = msg("Your {0}, for {1}: {2}", parcel.name, name, parcel.failure)
                if not self._is_in_flight(parcel):
                    found.setdefault(message, alarm(name, "undelivered", message, parcel))
        return [*found.values()]

    def _is_in_flight(self, parcel: Parcel) -> bool:
        """Another process may have just sent it."""
        is_new = not parcel.failure and 0 <= time.time() - parcel.made.at < _TO_CONFIRM_A_STOP
        return parcel.signed.document in self._awaited or (is_new and self._machine.is_live)

    def forget_failures(self) -> None:
        for parcel in self._outbox.parcels():
            if parcel.failure:
                self._outbox.remove(parcel)
