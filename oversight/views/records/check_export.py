"""`check FILE` for an export. Whether it is intact and who vouches for it are two answers."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from oversight.engine.evidence import pin
from oversight.i18n.message import msg
from oversight.store.journals.export_file import EVIDENCE, JOURNAL, Damaged
from oversight.views.lookup import Found
from oversight.views.records.check import Checked, check_run
from oversight.views.records.opened_export import Export, open_export


def check_export(path: str) -> tuple[Checked, dict[str, Any], list[str]]:
    """Its run's result, and what is to be said of the file: as JSON, and in words."""
    about = {"file": path, "intact": False, "trusted": False, "signer": None, "deciders": []}
    try:
        with open_export(path) as found:
            result, export = _check_its_run(found), found.export
    except Damaged as damage:
        where = {"line": damage.line, "start": damage.start, "end": damage.end}
        return Checked(msg("the export"), path, 0, 0, 0, [damage.finding], [], where), about, []
    assert export is not None
    signer, deciders = export.signer, Counter(export.deciders.values())
    about |= {
        "intact": True,
        "trusted": bool(signer and signer.trusted),
        "signer": signer and signer._asdict(),
        "deciders": [{**who._asdict(), "signatures": count} for who, count in deciders.items()],
    }
    return (
        result._replace(journal=msg("{0} in {1}", JOURNAL, path)),
        about,
        list(_about_signatures(export, result)),
    )


def _check_its_run(found: Found) -> Checked:
    assert found.export is not None
    if found.run:
        result = check_run(found.workspace.open(found.id), found.workspace.deps, has_files=False)
        result.problems.extend(_false_evidence(found))
    else:
        cursor = found.ledger.cursor
        problems = [
            msg("Bytes {0} to {1} of the journal are damaged.", f"{a:,}", f"{b:,}")
            for a, b in cursor["skipped"]
        ]
        result = Checked(found.id, "", cursor["seq"], 0, 0, problems, [])
    result.problems.extend(
        msg("When it was exported: {0}", f) for f in found.export.manifest["findings"]
    )
    return result


def _false_evidence(found: Found) -> Iterator[str]:
    assert found.export is not None
    pinned = found.ledger.state["evidence"]
    for file in found.export.manifest["files"][1:]:
        path = file["path"].removeprefix(EVIDENCE)
        digest = pin(found.workspace.root, os.path.join(found.workspace.root, path))["sha256"]
        if path not in pinned or digest != pinned[path]["sha256"]:
            yield msg("{0} is not the file that was pinned.", file["path"])


def _about_signatures(export: Export, result: Checked) -> Iterator[str]:
    yield msg("The file is {0}.", export.standing)
    if result.problems:
        yield msg("The run in it is not sound: see above.")
    for who, count in Counter(export.deciders.values()).items():
        whose = (
            msg("{0}, whom you trust", who.name)
            if who.trusted
            else msg("a key that you do not trust")
        )
        yield msg(
            "Its records hold {0} signature(s) by {1} ({2}).", f"{count:,}", whose, who.fingerprint
        )
    if (signer := export.signer) and not signer.trusted:
        yield msg(
            "If its owner confirms that fingerprint, trust it with this line in allowed_signers:"
        )
        yield f'  NAME namespaces="oversight" {signer.key}'
