"""`export`: says what private text a run holds, and then writes it to one portable file."""

import os
from collections.abc import Iterator

from oversight.api.boss_commands.records.lookup import named_run
from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.engine.context import Context
from oversight.i18n.formats import show_amount
from oversight.i18n.message import msg
from oversight.store.journals.export_file import EVIDENCE
from oversight.store.signing import keys
from oversight.views.records.export import ExportContents, gather, require_room_at, write_contents
from oversight.views.records.private_text import WORDS

_MOST_NAMED = 10


def export(
    context: Context, run: str, output: str | None, no_evidence: bool, unsigned: bool
) -> Result:
    path = output and context.path(output)
    if path:
        require_room_at(path)
    contents = gather(named_run(context, run), with_evidence=not no_evidence)
    manifest, private = contents.manifest, contents.private
    (context.warn if context.json else context.say)(*_contents(contents))
    as_json: dict[str, object] = {
        "run": manifest["run"],
        "file": None,
        "bytes": None,
        "signed": False,
        "private": {name: private.counts[name] for name in WORDS},
        "like_secrets": private.like_secrets,
        "evidence": _evidence(contents),
        "left_out": manifest["left_out"],
        "findings": manifest["findings"],
    }
    if not path:
        return Result(as_json, [msg("Nothing was written. To write it, add: -o FILE")])
    sign = None if unsigned or keys.key_state() == "missing" else _key(context)
    size = write_contents(contents, path, sign)
    as_json |= {"file": os.path.abspath(path), "bytes": size, "signed": bool(sign)}
    how = msg("signed with your key") if sign else msg("not signed")
    return Result(as_json, [msg("Wrote {0} ({1} bytes), {2}.", path, f"{size:,}", how)])


def _key(context: Context) -> keys.Key:
    try:
        return context.unlocked_key()
    except OversightError as error:
        raise OversightError(
            msg("{0}. To go without a signature, add: --unsigned", error)
        ) from None


def _evidence(contents: ExportContents) -> list[dict[str, object]]:
    files = contents.manifest["files"][1:]
    return [{"path": f["path"].removeprefix(EVIDENCE), "bytes": f["size"]} for f in files]


def _contents(contents: ExportContents) -> Iterator[str]:
    manifest, private = contents.manifest, contents.private
    yield msg("An export of {0} is not encrypted. Whoever has it can read:", manifest["run"])
    yield msg("  the run's title, and the paths {0} and {1}", manifest["root"], manifest["home"])
    yield from (f"  {private.counts[n]:,} " + w for n, w in WORDS.items() if private.counts[n])
    if manifest["all_runs"]:
        yield msg("  {0} decision(s) on all runs, with the boss's notes", len(manifest["all_runs"]))
    if evidence := manifest["files"][1:]:
        yield msg("  the content of {0} file(s) of evidence:", f"{len(evidence):,}")
        for file in evidence:
            yield f"    {file['path'].removeprefix(EVIDENCE)} ({show_amount(file['size'])}B)"
    if found := private.like_secrets:
        named = ", ".join(map(str, found[:_MOST_NAMED]))
        if len(found) > _MOST_NAMED:
            named = msg("{0} and {1} more", named, f"{len(found) - _MOST_NAMED:,}")
        yield msg("! What looks like a password or a token is in event(s) {0}.", named)
    for path in private.files_like_secrets:
        yield msg("! What looks like a password or a token is in the file {0}.", path)
    yield from (msg("Left out: {0}: {1}.", f["path"], f["why"]) for f in manifest["left_out"])
    yield from ("! " + finding for finding in manifest["findings"])
