"""The far side: what is new in one workspace since the desk last heard of it."""

import json
import os
import re
import threading
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from oversight.api.link.mirror import end_digest
from oversight.api.link.protocol import MOST_RUNS, Facts, Have, Lines, News, RunFacts, Told
from oversight.core.errors import OversightError
from oversight.core.state import ALL
from oversight.engine.archive import JOURNAL, RunFolders
from oversight.engine.workspace import Workspace
from oversight.i18n.message import msg
from oversight.store.folders import WORKSPACE_FOLDER
from oversight.store.journals.journal import LONGEST_LINE, open_journal
from oversight.store.processes import has_ended
from oversight.views.model import Alarm, RunView

_PROCESS = re.compile(r'"(\d{1,10}:\w{0,30}:\d{0,20})"')  # as `process_name` spells one
_RUNS_AT_ONCE = 50


def told(alarms: Iterable[Alarm], most: int) -> list[Told]:
    return [(each.kind, each.message[:4000], each.key[:4000]) for each in alarms][:most]


class Feed:
    """Safe to share between threads."""

    def __init__(self, root: str, have: Have, send: Callable[[News], None]) -> None:
        self.root = root
        self.runs: dict[str, RunView] = {}
        self._have = dict(have)
        self._send = send
        self._lock = threading.RLock()
        self._facts: Facts | None = None
        self._run_facts: dict[str, RunFacts | None] = dict.fromkeys(have.keys() - {ALL})
        self._processes: dict[str, tuple[tuple[int, str], list[str]]] = {}
        self._files: dict[str, object] = {}  # as they were when all of each had been sent

    def tell(self, runs: Iterable[RunView], facts: Facts) -> None:
        with self._lock:
            before, self.runs = self.runs, {run.id: run for run in runs}
            if (more := len(self.runs) - MOST_RUNS) > 0:
                self.runs = dict([*self.runs.items()][:MOST_RUNS])
                left_out = msg("{0} runs are not shown. Run `oversight prune` there.", more)
                facts["alarms"] = [("unreadable", left_out, "more"), *facts["alarms"][:-1]]
            changed = [run for run in self.runs.values() if run is not before.get(run.id)]
            news: dict[str, RunFacts | None] = {}
            for run_id in self._run_facts.keys() - self.runs.keys():
                news[run_id] = None
                del self._run_facts[run_id]
                self._processes.pop(run_id, None)
            for run in changed:
                if (latest := self._facts_of(run)) != self._run_facts.get(run.id):
                    news[run.id] = self._run_facts[run.id] = latest
            self.send_journals([ALL, *(run.id for run in changed)])
            for start in range(0, len(news), _RUNS_AT_ONCE):
                some = dict([*news.items()][start : start + _RUNS_AT_ONCE])
                self._send(News(root=self.root, lines=[], runs=some))
            self.tell_facts(facts)

    def tell_facts(self, facts: Facts) -> None:
        with self._lock:
            if facts != self._facts:
                self._facts = facts
                self._send(News(root=self.root, lines=[], facts=facts))

    def _facts_of(self, run: RunView) -> RunFacts:
        return RunFacts(
            ended=[name for name in self._processes_of(run) if has_ended(name)],
            alarms=told((each for each in run.alarms if each.kind != "stall"), 20),
            pause=run.hold_note[:4000] if run.is_paused else "",
            is_unhooked=run.reach == "cooperative",
            is_stalled=run.quiet_for is not None,
        )

    def _processes_of(self, run: RunView) -> list[str]:
        if run.state == "done":
            return []
        if self._processes.get(run.id, (None,))[0] != run.position:
            ledger = Workspace(self.root).open(run.id).ledger
            with suppress(OversightError):  # its view has an alarm
                ledger.catch_up()
            named = {*_PROCESS.findall(json.dumps(ledger.state))}
            self._processes[run.id] = run.position, sorted(named)[:1000]
        return self._processes[run.id][1]

    def send_journals(self, run_ids: Iterable[str]) -> None:
        with self._lock:
            batch, size = list[Lines](), 0
            for lines in (each for run_id in run_ids for each in self._new_lines(run_id)):
                batch.append(lines)
                size += len(lines["base64"]) + 200
                if size > LONGEST_LINE:
                    self._send(News(root=self.root, lines=batch))
                    batch, size = [], 0
            if batch:
                self._send(News(root=self.root, lines=batch))

    def _new_lines(self, run_id: str) -> Iterator[Lines]:
        folder = os.path.join(self.root, WORKSPACE_FOLDER)
        own = os.path.join(folder, JOURNAL)
        path = own if run_id == ALL else RunFolders(folder, "").paths_of(run_id)[0]
        offset, digest = self._have.get(run_id, (0, ""))
        try:
            with open_journal(path) as file:
                status, descriptor = os.fstat(file.fileno()), file.fileno()
                identity = status.st_ino, status.st_size, status.st_ctime_ns
                if self._files.get(run_id) == identity:
                    return
                is_rewritten = offset > 0 and end_digest(descriptor, offset) != digest
                offset = 0 if is_rewritten else offset
                while (data := _whole_lines(descriptor, offset)) or is_rewritten:
                    self._have[run_id] = (end := offset + len(data)), end_digest(descriptor, end)
                    text = b64encode(data).decode()
                    yield Lines(run=run_id, offset=offset, base64=text, is_rewritten=is_rewritten)
                    offset, is_rewritten = end, False
                self._files[run_id] = identity
        except FileNotFoundError:
            if self._have.pop(run_id, (0, ""))[0]:
                yield Lines(run=run_id, offset=0, base64="", is_rewritten=True)
        except OSError:
            pass  # its view has an alarm


def _whole_lines(descriptor: int, offset: int) -> bytes:
    """An unfinished line may yet be set aside. One that is too long to count goes in pieces."""
    data = os.pread(descriptor, LONGEST_LINE, offset)
    end = data.rfind(b"\n") + 1
    return data[:end] if end or len(data) < LONGEST_LINE else data
