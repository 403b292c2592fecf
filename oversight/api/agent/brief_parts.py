"""What one role's brief says, gathered from the run's state and its mechanisms."""

import re
from collections.abc import Iterator
from itertools import chain

from oversight.core.actors import same_actor
from oversight.core.briefing import Lines, Quotation
from oversight.core.due import WAIT, is_launched, wait_advice
from oversight.core.errors import Refusal
from oversight.core.evidence import LOST
from oversight.core.excerpts import one_line
from oversight.core.holds import holds_of
from oversight.core.messages import hooked_sessions
from oversight.core.progress import awaited_roles
from oversight.core.requests import REASONS, is_live
from oversight.core.stages import current_stage
from oversight.core.state import Decision, Request, State, role_term, roles_term, stage_term
from oversight.engine.briefing import due_tasks, wait_command
from oversight.engine.features import mechanisms_in
from oversight.i18n.formats import iso_time
from oversight.i18n.message import join, msg, term

Line = str | Quotation

_MOST_NOTES = 5  # of each kind: notes to the team, messages, and answers to the role
_MOST_FILES = 20
_USUAL_WORDS = {
    "FILE": msg("the path of a file that you wrote for this stage"),
    "TEXT": msg("your own words"),
}


class BriefParts:
    """With no `role` the reader leads the team. With no `actor` it is a session yet to begin."""

    def __init__(self, state: State, role: str | None, actor: str | None) -> None:
        self.state, self.role, self._actor = state, role, actor
        self._mechanisms = [] if state["outcome"] else mechanisms_in(state)
        self._added = [mechanism.briefing(role) for mechanism in self._mechanisms]
        self._is_private = any(added.is_private for added in self._added)
        self._tasks = due_tasks(state)
        self.own_tasks = [task for task in self._tasks if role in (None, task.role)]
        errands = [added for added in self._added if added.is_errand]
        self._is_errand = bool(errands) and len(self.own_tasks) == 1
        if self._is_errand:
            self._added = errands
        self.task = state.get("sentence") or state["title"]
        self.order = None if self._is_private else state["order"]

    def hold(self, held: Refusal | None) -> Iterator[Line]:
        if held and held.rule == "failed-locked":  # its sentence would have an agent's note in it
            yield Quotation(msg("It is locked after this failure:"), self.state["lock"] or "")
            yield msg("Do not retry; the boss must reopen it.")
        elif held:
            yield str(held)

    def guidance(self) -> Lines:
        state, role, added = self.state, self.role, self._added
        if state["outcome"]:
            return []
        duty = state["pipeline"]["roles"].get(role or "", {"duty": ""})["duty"]
        lines: list[Line] = []
        if role and duty:
            lines.append(msg("You are {0}. {1}", role_term(state, role), term(duty)))
        if self.task:
            lines.append(Quotation(msg("The task:"), self.task))
        lines += chain(*(each.task for each in added))
        if "halted" in holds_of(state):
            return [*lines, *self._from_the_boss()]
        if self._is_errand:
            return [
                *lines,
                *chain(*(each.packet for each in added)),
                *(line for mechanism in self._mechanisms for line in mechanism.warnings(role)),
                *self._from_the_boss(),
                *chain(*(each.good for each in added)),
            ]
        files = [join(": ", pair) for pair in self.files().items()]
        return [
            *lines,
            *_under(msg("Read first (paths are from the workspace's root):"), files),
            *self._remarks(),
            *chain(*(each.packet for each in added)),
            *(line for mechanism in self._mechanisms for line in mechanism.warnings(role)),
            *self._rejection(),
            *self._lifted_failure(),
            *chain(*(each.setback for each in added)),
            *self._from_the_boss(),
            *_under(msg("Good work now:"), [*self._expected(), *chain(*(a.good for a in added))]),
            *self._rules(),
        ]

    def files(self) -> dict[str, str]:
        """A label by path: the order, what the mechanisms name, and the latest evidence."""
        if self._is_errand:
            return {}
        state, files = self.state, {self.order: msg("the task order")} if self.order else {}
        for added in self._added:
            files |= added.read
        given = {}
        for path, item in () if self._is_private else state["evidence"].items():
            stage, role = stage_term(state, item["stage"]), role_term(state, item["role"])
            if item["status"] in LOST:
                given[path] = msg("given for {0} by {1}, and since changed or removed", stage, role)
            elif item["status"] != "past":
                given[path] = msg("given for {0} by {1}", stage, role)
            elif state["rejection"] and state["lock"] is None:
                given[path] = msg(
                    "given for {0} by {1}, before the work was sent back", stage, role
                )
        latest = [pair for pair in given.items() if pair[0] not in files][-_MOST_FILES:]
        return files | dict(latest)

    def _remarks(self) -> Iterator[Line]:
        """Those of earlier stages only, so that two signers of one stage judge it apart."""
        state, now = self.state, current_stage(self.state)
        for stage, role, note in () if self._is_private else state.get("remarks", ()):
            if now and stage != now["id"]:
                who, where = role_term(state, role), stage_term(state, stage)
                yield Quotation(msg("{0} noted at {1}:", who, where), note)

    def _rejection(self) -> Iterator[Line]:
        if self.state["rejection"]:
            stage, role, note = self.state["rejection"]
            where, who = stage_term(self.state, stage), role_term(self.state, role)
            if note != self.state["lock"]:
                yield Quotation(msg("Sent back at {0} by {1}:", where, who), note)

    def _lifted_failure(self) -> Iterator[Line]:
        """A new session knows nothing of it. A failure loop tells of its own cases."""
        state = self.state
        has_cases = any(mechanism.failure_judge() for mechanism in self._mechanisms)
        is_told = has_cases or state.get("lifted") in state["rejection"]
        if state["lock"] is None and state.get("lifted") and not is_told:
            lead = msg("The boss reopened the run after this failure, so try again:")
            yield Quotation(lead, state["lifted"])

    def _expected(self) -> Iterator[str]:
        stage = current_stage(self.state)
        if stage and self.state["lock"] is None:
            for role, text in stage.get("expects", {}).items():
                if role in awaited_roles(self.state) and self.role in (None, role):
                    whose = [] if self.role else [role_term(self.state, role)]
                    yield join(": ", [*whose, term(one_line(text))])

    def _rules(self) -> Lines:
        state, scope = self.state, self.state["pipeline"]["scope"]
        writes = [*chain(*(added.writes for added in self._added))]
        if not writes and state["pipeline"]["stages"] and state["lock"] is None:
            where = msg("the workspace") if scope == ["."] else ", ".join(scope)
            writes = [msg("Write only inside {0}.", where)]
            if any(item["role"] != self.role for item in state["evidence"].values()):
                writes.append(msg("Leave the files that other roles gave as they are."))
        advice = (line for mechanism in self._mechanisms for line in mechanism.advice(self.role))
        return [*dict.fromkeys([*advice, *writes])]

    def _from_the_boss(self) -> Iterator[Line]:
        """Oldest first. The answer to a request is for the role that asked, and no other."""
        decisions, asked = self.state["decisions"], {r["decision"] for r in self._asked_earlier()}
        to_all = [d for d in decisions if d["awaits"] != "answer" and d["verb"] != "halt"]
        kinds = (
            [d for d in to_all if d["note"] or d["verb"] == "deny"],
            [d for d in decisions if d["verb"] == "say" and self._is_to_repeat(d)],
            [d for d in decisions if d["number"] in asked - {None}],
        )
        shown = [decision for kind in kinds for decision in kind[-_MOST_NOTES:]]
        for decision in filter(shown.__contains__, decisions):
            when = iso_time(decision["at"])
            if decision["verb"] == "say":
                yield Quotation(msg("The boss wrote, {0}:", when), decision["note"])
                continue
            verb, subject = term(decision["verb"]), decision["subject"]
            if decision["verb"] in ("reopen", "close", "undo"):
                yield msg("The boss, {0}: {1} ({2}).", when, verb, subject)
            else:  # an agent may have worded the subject
                lead = msg("The boss, {0}, answered this request ({1}):", when, verb)
                yield Quotation(lead, self._uncut(decision))
            if decision["note"]:
                yield Quotation(msg("The boss's note:"), decision["note"])

    def _uncut(self, decision: Decision) -> str:
        """A decision keeps only the start of a long request."""
        subject = decision["subject"]
        asked = (r["text"] for r in self.state["requests"] if r["decision"] == decision["number"])
        return next((text for text in asked if text[200:] and text[:200] in subject), subject)

    def _is_to_repeat(self, message: Decision) -> bool:
        """Each is handed over once, and a role's later session knows nothing of that."""
        comes_with_this = message["status"] == "written" and not hooked_sessions(self.state)
        is_for_the_role = self.role is not None and message.get("to") in (None, self.role)
        return is_for_the_role and not (self._actor and comes_with_this)

    def _role_of(self, request: Request) -> str | None:
        asker = self.state["actors"].get(request["actor"] or "")
        return request["role"] or (asker["role"] if asker else None)

    def _asked_earlier(self) -> Iterator[Request]:
        """The role's answered requests that the reader will not pick up."""
        due = self.requests()
        for request in self.state["requests"] if self.role else ():
            if request["actor"] and self._role_of(request) == self.role and request not in due:
                yield request

    def requests(self) -> list[Request]:
        """Those whose answer the reader has yet to pick up. A new session inherits its role's."""
        unheard = {d["number"] for d in self.state["decisions"] if d["status"] == "written"}
        return [
            request
            for request in self.state["requests"]
            if request["actor"] and (is_live(request) or request["decision"] in unheard - {None})
            if (
                same_actor(request["actor"], self._actor) and not request["call"]
                if self._actor
                else self._role_of(request) == self.role
                and (is_live(request) or not (request["call"] or request["options"]))
            )
        ]

    def words(self) -> dict[str, str]:
        """What each capitalised word of the due commands stands for."""
        known = _USUAL_WORDS | {k: v for added in self._added for k, v in added.words.items()}
        rest, found = "\n".join(task.command for task in self.own_tasks), {}
        for word in sorted(known, key=len, reverse=True):  # `--note TEXT` before `TEXT`
            pattern = rf"(?<![\w-]){re.escape(word)}(?![\w-])"
            if match := re.search(pattern, rest):
                found[match.start()] = word
                rest = re.sub(pattern, " " * len(word), rest)
        return {word: known[word] for _, word in sorted(found.items())}

    def commands(self, held: Refusal | None) -> Iterator[Line]:
        state, role = self.state, self.role
        yield from self._pickups()
        yield from (msg("Next: {0}", task.command) for task in self.own_tasks)
        meanings = [join(": ", pair) for pair in self.words().items()]
        yield from _under(msg("Put your own values, in quotes, in place of:"), meanings)
        if self._tasks and not self.own_tasks:
            others = roles_term(state, dict.fromkeys(task.role for task in self._tasks))
            yield msg("It is the turn of {0}, not yours.", others)
        if not held and not self._is_errand:
            yield from self._other_commands()
        elif held and not self._tasks and held.rule in ("halted", "failed-locked"):
            yield wait_advice(state)
        if role and is_launched(state) and (self.own_tasks or not held):
            yield msg(
                "Once nothing is due for you, end your turn: do not wait, start agents or act in "
                "another role. You will be called if you are needed again."
            )
        elif role and state["pipeline"]["stages"] and (self._tasks or not held):
            yield msg(
                "Once nothing is due for you, end your turn, unless you lead the team. Do not wait "
                "for another role, or act in it."
            )

    def _pickups(self) -> Iterator[Line]:
        for request in self.requests():
            command = wait_command(request, self._actor is not None)
            if request["call"] and request["status"] == "approved":
                lead = msg("The boss approved this call of yours, so repeat it exactly:")
                yield Quotation(lead, request["text"])
            elif request["call"]:
                lead = msg("This call of yours waits for the boss, so leave it for now:")
                yield Quotation(lead, request["text"])
            else:
                if self._actor is None:
                    yield Quotation(msg("You asked the boss:"), request["text"])
                if request["status"] == "open":
                    yield msg("Your request is waiting for the boss: {0}", f"{command} {WAIT}")
                else:
                    yield msg("Your request has an answer: {0}", command)

    def _other_commands(self) -> Iterator[str]:
        state, stage = self.state, current_stage(self.state)
        whose = f"{state['id']} --as {self.role or 'ROLE'}"
        signs = any(task.command.startswith("oversight step ") for task in self.own_tasks)
        if signs:
            yield msg("To pass a finding on to later roles, add to your step: --note TEXT")
        if stage and stage["reject_to"] and signs:
            reject = f"oversight reject {whose} --note TEXT"
            if stage["reject_locks"]:
                yield msg("Or fail it, which locks the run, and say what is wrong: {0}", reject)
            else:
                yield msg("Or send it back, and say what must change: {0}", reject)
        fail = f"oversight fail {whose} --note TEXT"
        yield msg("If your own work fails, do not retry, but say what broke: {0}", fail)
        yield msg(
            "Before anything external, irreversible, private or uncertain, say what you would do. "
            "Go ahead only on exit 0; on 4, wait as it tells you:"
        )
        yield f"  oversight ask {whose} --reason {'|'.join(REASONS)} TEXT {WAIT}"
        if not (state["usage"] or is_launched(state)):
            spend = f"oversight spend {whose} --tokens N"
            yield msg("If you know how many tokens you used, report them: {0}", spend)


def _under(heading: str, lines: Lines) -> Lines:
    indented = [line if isinstance(line, Quotation) else "  " + line for line in lines]
    return [heading, *indented] if lines else []
