"""`export`: says what private text a run holds, and then writes it to one portable file."""

import os
from collections.abc import Iterator

from oversight.api.boss_commands.records.lookup import named_run
from oversight.core.commands import Result
from oversight.core.errors import OversightError
from oversight.engine.context import Context
from oversight.i18n.formats import show_amount
from oversight.i18n.language import tr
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
        return Result(as_json, ["Nothing was written. To write it, add: -o FILE"])
    sign = None if unsigned or keys.key_state() == "missing" else _key(context)
    size = write_contents(contents, path, sign)
    as_json |= {"file": os.path.abspath(path), "bytes": size, "signed": bool(sign)}
    how = "signed with your key" if sign else "not signed"
    return Result(as_json, [f"Wrote {path} ({size:,} bytes), {how}."])


def _key(context: Context) -> keys.Key:
    try:
        return context.unlocked_key()
    except OversightError as error:
        raise OversightError(f"{error}. To go without a signature, add: --unsigned") from None


def _evidence(contents: ExportContents) -> list[dict[str, object]]:
    files = contents.manifest["files"][1:]
    return [{"path": f["path"].removeprefix(EVIDENCE), "bytes": f["size"]} for f in files]


def _contents(contents: ExportContents) -> Iterator[str]:
    manifest, private = contents.manifest, contents.private
    yield f"An export of {manifest['run']} is not encrypted. Whoever has it can read:"
    yield f"  the run's title, and the paths {manifest['root']} and {manifest['home']}"
    yield from (f"  {private.counts[n]:,} {tr(w)}" for n, w in WORDS.items() if private.counts[n])
    if manifest["all_runs"]:
        yield f"  {len(manifest['all_runs'])} decision(s) on all runs, with the boss's notes"
    if evidence := manifest["files"][1:]:
        yield f"  the content of {len(evidence):,} file(s) of evidence:"
        for file in evidence:
            yield f"    {file['path'].removeprefix(EVIDENCE)} ({show_amount(file['size'])}B)"
    if found := private.like_secrets:
        more = f" and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
        named = ", ".join(map(str, found[:_MOST_NAMED])) + more
        yield f"! What looks like a password or a token is in event(s) {named}."
    for path in private.files_like_secrets:
        yield f"! What looks like a password or a token is in the file {path}."
    yield from (f"Left out: {file['path']}: {file['why']}." for file in manifest["left_out"])
    yield from (f"! {finding}" for finding in manifest["findings"])
