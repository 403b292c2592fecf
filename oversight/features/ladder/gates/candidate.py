"""G5 with the user's own moot-court skill and case, which run unchanged in a copy."""

import json
import os
import shlex
import shutil

from oversight.core.errors import OversightError
from oversight.features.hearing.case_copy import LARGEST_CASE
from oversight.features.ladder.evidence import listing, note
from oversight.features.ladder.gates.candidate_audit import MOST_DISPATCHES, audit
from oversight.features.ladder.gates.full_hearing import FullHearing, binding, closing_notes
from oversight.features.ladder.rules.results import Note, kind_term
from oversight.features.ladder.site import WORK_FOLDER, keep
from oversight.i18n.message import msg
from oversight.runtimes.headless import HeadlessTask, Session
from oversight.store.files import naming, read_bytes
from oversight.store.snapshots.fingerprints import digests_in, fingerprint

_SKILL, _OUTPUT = "skill", "hearing"
_MOST_SCRIPTS = 50

_PROMPT = """\
Readiness check G5. Use the skill in {skill}/{entry} and the case in {case} to hold one whole \
civil hearing. You are the clerk. The judge, the plaintiff and the defendant are separate \
sub-tasks, and you write no speech. {delegating}

Go through preparation; claims and answers; framing the issues; evidence and its challenge; the \
judge's questions and debate; both closings and the judge's summing up; and delivery. Dispatch at \
most {dispatches} times, with at most two exchanges on an issue. A private document goes only to \
the roles that may see it. Use no network, invent no facts, and add no witnesses or experts.

Put the record, the transcript, the review of the issues and the list of what to strengthen in \
{output}. Change nothing in the skill, the case or any other folder. Run each of the skill's \
scripts by itself and by its full path, as in `python3 {skill}/scripts/NAME.py`. Report truthfully \
whatever you could not do."""


class Candidate(FullHearing):
    def __init__(self, root: str, folder: str, case: str) -> None:
        """Fails at once on what cannot be read, before any token is spent."""
        super().__init__()
        if not os.path.isdir(folder):
            raise OversightError(
                msg("{0} is not a folder. Name the one that holds SKILL.md.", folder)
            )
        real = os.path.realpath(folder)
        if os.path.commonpath([real, f"{root}/{WORK_FOLDER}"]) == real:
            raise OversightError(
                msg(
                    "The probe works inside {0}, and would so change it. Give the skill a folder "
                    "of its own, or use a workspace outside it.",
                    folder,
                )
            )
        self._folder, self._digests = folder, digests_in(folder)
        self._entry = next((name for name in self._digests if name.lower() == "skill.md"), "")
        if not self._entry:
            raise OversightError(msg("{0} holds no SKILL.md, so it is no skill.", folder))
        with naming(case, "read"):
            self._case, self._case_name = read_bytes(case, LARGEST_CASE), os.path.basename(case)
        if not self._case.strip():
            raise OversightError(msg("{0} is empty", case))
        self.inputs = [binding(kind_term("candidate"), folder), binding(kind_term("case"), case)]

    def prepare(self, task: HeadlessTask) -> HeadlessTask:
        skill, output = f"{task.folder}/{_SKILL}", f"{task.folder}/{_OUTPUT}"
        case = self._case_in(task.folder)
        with naming(self._folder, "copy"):
            for name in self._digests:
                os.makedirs(os.path.dirname(f"{skill}/{name}"), exist_ok=True)
                shutil.copy(f"{self._folder}/{name}", f"{skill}/{name}")
            os.mkdir(output)
            os.mkdir(os.path.dirname(case))
            with open(case, "wb") as file:
                file.write(self._case)
        if digests_in(skill) != self._digests:
            raise OversightError(msg("{0} has changed since the probe began.", self._folder))
        keep(listed := f"{self.site.records}/candidate.json", json.dumps(self._digests, indent=2))
        self.pinned.append(listed)
        prompt = _PROMPT.format(
            skill=skill,
            entry=self._entry,
            case=case,
            output=output,
            dispatches=MOST_DISPATCHES,
            delegating=self.site.driver.DELEGATING,
        )
        scripts = [name for name in self._digests if name.endswith(".py")][:_MOST_SCRIPTS]
        commands = [f"python3 {quoted}" for name in scripts for quoted in _forms(f"{skill}/{name}")]
        return task._replace(prompt=prompt, may_write=True, may_run=commands)

    def _case_in(self, folder: str) -> str:
        return f"{folder}/case/{self._case_name}"

    def judge(self, session: Session, folder: str) -> list[Note]:
        now = digests_in(f"{folder}/{_SKILL}")
        names = sorted(now.keys() | self._digests.keys())
        changed = [name for name in names if now.get(name) != self._digests.get(name)]
        if fingerprint(self._case_in(folder), "content") != self.inputs[1]["digest"]:
            changed.append(self._case_name)
        faults = [msg("The run changed its copy of {0}.", ", ".join(changed))] * bool(changed)
        same = msg("The skill's {0} files and the case are as they were given.", len(now))
        listed = self.site.relative(f"{self.site.records}/candidate.json")
        notes = [listing("unchanged", faults, same) | {"file": listed}]
        output = self.site.relative(f"{folder}/{_OUTPUT}")
        try:
            found = audit(self.site.workspace.root, output, session, self._case)
        except OversightError as error:
            return [*notes, note("record", "fault", msg("In {0}: {1}", output, error))]
        files = (each["file"] for each in found if each["kind"] == "deliverable")
        self.pinned += (os.path.join(self.site.workspace.root, file) for file in files if file)
        return [*notes, *found, *closing_notes()]


def _forms(path: str) -> list[str]:
    """As a model may write it in a command."""
    return [path] if shlex.quote(path) == path else [shlex.quote(path), f'"{path}"']
