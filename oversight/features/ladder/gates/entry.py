"""G0: the client's entry point, its version and its help. No model is asked."""

import json
import os
import re
import shutil
from contextlib import suppress

from oversight.core.excerpts import excerpt
from oversight.features.ladder.evidence import check, note, sentences
from oversight.features.ladder.rules.results import Binding, Client, Note
from oversight.features.ladder.site import Site
from oversight.i18n.message import msg
from oversight.runtimes import Runtime, runtime_named
from oversight.runtimes.transcripts.counting import DAMAGE
from oversight.store.files import read_bytes
from oversight.store.snapshots.fingerprints import identity_digest

_VERSION = re.compile(r"\d+(?:\.\d+)+(?:[-+][\w.]+)?")
_PACKAGE_DEPTH = 4


def find_client(runtime: Runtime) -> Client:
    if (found := shutil.which(runtime.program)) is None:
        return Client(version=None, package_version=None, program=None)
    path = os.path.abspath(found)
    program = Binding(label="client", path=path, digest=identity_digest(path))
    return Client(version=None, package_version=_package_version(path, runtime), program=program)


def _package_version(program: str, runtime: Runtime) -> str | None:
    folder = os.path.realpath(program)
    for _ in range(_PACKAGE_DEPTH):
        folder = os.path.dirname(folder)
        with suppress(OSError, *DAMAGE):
            package = json.loads(read_bytes(f"{folder}/package.json", 4 * 1024 * 1024))
            if package["name"] == runtime.package:
                return excerpt(package["version"], 100) or None
    return None


def judge_entry(site: Site, client: Client) -> list[Note]:
    """Fills in the client's version."""
    driver, runtime = site.driver, runtime_named(site.runtime)
    if client["program"] is None:
        advice = msg("Install it yourself: its package is {0}.", runtime.package)
        return [
            note("client", "fault", msg("There is no `{0}` on PATH. {1}", runtime.program, advice))
        ]
    notes = [note("client", "ok", client["program"]["path"])]
    printed, failure = _ask(site, "version", ["--version"])
    if failure["outcome"] != "ok":
        return [*notes, failure]
    if not (found := _VERSION.search(printed)):
        return [*notes, note("version", "fault", msg("It names none: “{0}”", excerpt(printed)))]
    version, package = found[0][:100], client["package_version"]
    client["version"] = version
    notes.append(
        check(
            "version",
            package in (None, version),
            msg("It reports {0}.", version),
            msg("It reports {0}, which counts, while its package says {1}.", version, package),
            "finding",
        )
    )
    printed, failure = _ask(site, "help", list(driver.HELP))
    if failure["outcome"] != "ok":
        return [*notes, failure]
    missing = [flag for flag in driver.NEEDS if flag not in printed]
    offered = msg("It offers {0}.", ", ".join(driver.NEEDS))
    lacking = msg("It does not mention {0}, which later gates pass to it.", ", ".join(missing))
    listed = check("help", not missing, offered, lacking, "finding")
    return [*notes, listed | {"file": failure["file"]}]


def _ask(site: Site, what: str, arguments: list[str]) -> tuple[str, Note]:
    site.wait_while_over_a_limit()
    attempt = site.attempt(site.task(f"g0-{what}"), arguments=arguments)
    attempt.make()
    output = site.relative(attempt.task.output)
    if attempt.status == 0:
        return attempt.printed.text(), note(what, "ok", "", output)
    command = " ".join([runtime_named(site.runtime).program, *arguments])
    how = msg("`{0}` exited with {1}.", command, attempt.status)
    if attempt.is_stalled:
        how = msg("`{0}` did not end in time.", command)
    said = sentences(how, attempt.last_output())
    return "", note(what, "fault", said, site.relative(attempt.printed.errors))
