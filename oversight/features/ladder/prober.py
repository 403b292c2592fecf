"""One probe: the gates in order, until one does not pass."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from oversight.core.errors import OversightError, Refusal
from oversight.engine.evidence import pin
from oversight.engine.pipelines import load_pipeline
from oversight.engine.workspace import Workspace
from oversight.features.ladder.evidence import ENTRY_KINDS, note, result_of
from oversight.features.ladder.gates.entry import find_client, judge_entry
from oversight.features.ladder.gates.four_speeches import FourSpeeches
from oversight.features.ladder.gates.short_gates import Answer, File, Subtask
from oversight.features.ladder.results import PIPELINE
from oversight.features.ladder.rules.results import PASSING, Client, Document, Gate, Note
from oversight.features.ladder.site import WORK_FOLDER, Site
from oversight.features.ladder.trial import Trial
from oversight.i18n.message import join, msg
from oversight.i18n.stored import with_templates
from oversight.runtimes import runtime_named
from oversight.store.signing.keys import Key

GATES = ("g0", "g1", "g2", "g3", "g4", "g5")


def begin(
    workspace: Workspace, runtime: str, limits: dict[str, float], tell: Callable[[str], None]
) -> tuple[Site, Client]:
    pipeline, descriptor = load_pipeline(PIPELINE), runtime_named(runtime)
    if not (driver := descriptor.headless):
        raise OversightError(
            msg("{0} cannot be run unattended, so it cannot be probed.", descriptor.title)
        )
    if [stage["id"] for stage in pipeline["stages"]] != list(GATES) or PIPELINE not in pipeline:
        raise OversightError(
            msg("Your own {0}.toml must keep the stages g0 to g5 and [ladder]", PIPELINE)
        )
    limits = dict(limits)
    stall = limits.pop("stall", 0)
    for number in count(1):
        name = f"probe-{runtime}-{number}"
        pipeline["scope"] = [folder := f"{WORK_FOLDER}/{name}"]
        if os.path.lexists(os.path.join(workspace.root, folder)):
            continue
        try:
            run = workspace.start(
                name, pipeline, title=msg("Probe {0}", runtime), limits=limits, stall=stall
            )
            break
        except Refusal as refusal:
            if refusal.rule != "exists":
                raise
    return Site(workspace, run, runtime, driver, tell), find_client(descriptor)


class Prober:
    def __init__(self, site: Site, client: Client, sign: Key) -> None:
        self.site, self.client, self._sign = site, client, sign

    def gates(self, up_to: str, hearing: Trial) -> Iterator[Gate]:
        """Each result, once it is recorded."""
        trials = [None, Answer(), Subtask(), File(), FourSpeeches(), hearing]
        for name, trial in zip(GATES, trials, strict=True):
            gate = self._result(name, trial, self._hold(trial))
            self._record(gate, trial.pinned if trial else (), is_last=name == up_to)
            yield gate
            if gate["result"] not in PASSING or name == up_to:
                return

    def _hold(self, trial: Trial | None) -> list[Note]:
        try:
            return trial.hold(self.site) if trial else judge_entry(self.site, self.client)
        except Refusal as refusal:
            return [note("stopped", "unknown", refusal.why)]
        except KeyboardInterrupt:
            return [note("stopped", "unknown", msg("The probe was interrupted."))]
        except OversightError as error:
            return [note("records", "unknown", str(error))]

    def _result(self, name: str, trial: Trial | None, notes: list[Note]) -> Gate:
        notes = [*notes, *(trial.notes if trial else ())]
        result, decisive = result_of(notes)
        proves = trial.proves if trial else msg("It runs, as version {0}.", self.client["version"])
        gate = Gate(
            gate=name,
            runtime=self.site.runtime,
            result=result,
            trouble=None,
            cause=None,
            summary=join(" ", (proves, decisive["text"])) if decisive else proves,
            notes=notes,
            client=self.client,
            inputs=trial.inputs if trial else [],
            mixed=trial.mixed if trial else [],
            review=trial.review(notes) if trial and result in PASSING else None,
        )
        if decisive and result not in PASSING:
            gate["cause"], gate["summary"] = decisive["kind"], decisive["text"]
        if result == "BLOCKED_OR_STALLED":
            gate["trouble"] = "entry" if gate["cause"] in ENTRY_KINDS else "protocol"
        return gate

    def _record(self, gate: Gate, files: Sequence[str], *, is_last: bool) -> None:
        run = self.site.run
        evidence = [pin(run.root, path) for path in files if os.path.isfile(path)]
        with run.changing():
            after = run.ledger.cursor["hash"]
            document = Document(**gate, run=run.id, after=after, evidence=evidence, is_last=is_last)
            text = json.dumps(with_templates(dict(document)))
            run.record(("probed", {"document": text, "signature": self._sign(text)}))
