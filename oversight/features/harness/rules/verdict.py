"""Why the gate vetoes. The fold works this out itself: no event can claim a pass."""

from oversight.core.events import Data
from oversight.features.harness.rules.shapes import Clauses, Flag, Look, Own, Verdict, Verification
from oversight.i18n.message import join, msg, term

NO_REPORT = msg("it gave no report of tests")
HIDDEN = msg("a hidden check")
NO_TEST = msg("{0}, and it found no test to run", "")


def some(items: list[str], most: int = 3) -> str:
    more = len(items) - most
    listed = join(", ", items[:most])
    return msg("{0} and {1} more", listed, more, context="a few") if more > 0 else listed


def cause_line(rule: str, why: str) -> str:
    return join(": ", (term(rule, "rule"), why))


def standing(own: Own, flags: list[Flag]) -> list[Flag]:
    """Those that the boss has not accepted, in exactly this form."""
    return [flag for flag in flags if own["accepted"].get(flag["path"]) != flag["mark"]]


def current(own: Own) -> Verification | None:
    verification = own["verification"]
    return verification if verification and verification["stands"] else None


def check_names(clauses: Clauses) -> list[str]:
    """Each check's command, or for a hidden one only that it is."""
    return [*clauses["verify"], *(HIDDEN for _ in clauses.get("hidden", []))]


def without_checks(clauses: Clauses, numbers: list[int]) -> Clauses:
    verify = [each for n, each in enumerate(clauses["verify"], 1) if n not in numbers]
    numbered = enumerate(clauses.get("hidden", []), len(clauses["verify"]) + 1)
    rest = clauses | {"verify": verify, "hidden": [h for n, h in numbered if n not in numbers]}
    if not rest["hidden"]:
        del rest["hidden"]
    return rest


def comparisons(verification: Verification) -> list[str]:
    """Whether, and how, each check's tests compared with the start."""
    tests = verification.get("tests", [])
    if tests and all(each["words"] == NO_REPORT for each in tests):
        return [msg("Tests were not compared, as no check gave a report of them.")]
    return [
        msg("The tests of check {0}: {1}.", n, each["words"])
        if each["done"]
        else msg("The tests of check {0} were not compared: {1}.", n, each["words"])
        for n, each in enumerate(tests, 1)
    ]


def failed_checks(clauses: Clauses, verification: Verification) -> list[str]:
    """All that an executor learns of a verification."""
    pairs = enumerate(zip(check_names(clauses), verification["failures"], strict=False), 1)
    return [
        msg("Check {0} failed ({1}): {2}", n, how, command[:200] if command[200:] else command)
        for n, (command, how) in pairs
        if how
    ]


def failed_hidden(clauses: Clauses, verification: Verification | None) -> dict[int, str]:
    """How each hidden check failed, by its number."""
    failures = enumerate(verification["failures"] if verification else (), 1)
    return {n: how for n, how in failures if how and n > len(clauses["verify"])}


def output_head(number: int, command: str, failure: str | None) -> str:
    return msg("== Check {0} ({1}): {2}\n", number, failure or msg("passed"), command)


def lacking(clauses: Clauses, look: Look) -> list[str]:
    pairs = zip(clauses["deliverables"], look["evidence"], strict=False)
    return [item["what"] for item, file in pairs if item["evidence"] and not file]


def flags_at_gate(own: Own, look: Look) -> list[Flag]:
    """One tree has one set of flags, so a report cannot drop what the verifier saw."""
    verification, flags = current(own), list(look["flags"])
    if verification and verification["tree"] == look["tree"]:
        paths = {flag["path"] for flag in flags}
        flags += (flag for flag in verification["flags"] if flag["path"] not in paths)
    return standing(own, flags)


def causes_of(own: Own, clauses: Clauses, gate: Data) -> list[list[str]]:
    look: Look = gate["look"]
    causes = _of_the_verification(own, clauses, gate)
    for flag in flags_at_gate(own, look):
        if flag["level"] == "red":
            causes.append([flag["rule"], flag["why"]])
        elif own["rejected"].get(flag["path"]) == flag["mark"]:
            causes.append(["not-accepted", msg("The boss did not accept this: {0}", flag["why"])])
    causes += (
        ["no-evidence", msg("No new or changed file shows: {0}", w)] for w in lacking(clauses, look)
    )
    if clauses["strict"]:
        causes += (["leftover", line] for line in look["leftovers"])
        causes += (["stray-file", msg("{0} looks temporary.", path)] for path in look["strays"])
    return causes


def verdict_of(own: Own, clauses: Clauses, gate: Data) -> Verdict:
    verification = current(own)
    if causes_of(own, clauses, gate):
        return "vetoed"
    if verification and verification["tree"] != gate["look"]["tree"]:
        return "again"
    return "asked" if flags_at_gate(own, gate["look"]) else "passed"


def ruling(own: Own, clauses: Clauses, gate: Data) -> Data:
    """What a gate's event repeats of the fold's finding, for a log that shows each event alone."""
    rules = dict.fromkeys(rule for rule, _ in causes_of(own, clauses, gate))
    return {"verdict": verdict_of(own, clauses, gate), "causes": list(rules)}


def _of_the_verification(own: Own, clauses: Clauses, gate: Data) -> list[list[str]]:
    verification = current(own)
    if verification is None:
        return [["not-verified", msg("The work has not been verified.")]]
    causes = [["check-failed", line] for line in failed_checks(clauses, verification)]
    if moved := verification["moved"]:
        why = msg("{0} changed during verification.", some(moved))
        hint = msg("If the commands write that themselves, the contract must `ignore` it.")
        causes.append(["changed-during-verify", join(" ", (why, hint))])
    elif verification["tree"] != gate["look"]["tree"] and not gate["crossed"]:
        what = some(gate["moved"]) or msg("The tree")
        causes.append(["changed-after-verify", msg("{0} changed after the verification.", what)])
    if gate["lost"]:
        causes.append(["output-changed", msg("The verification's output is gone, or was edited.")])
    return causes
