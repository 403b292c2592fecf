"""`check FILE` for an export. Whether it is intact and who vouches for it are two answers."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from oversight.engine.evidence import pin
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
        return Checked("the export", path, 0, 0, 0, [damage.finding], [], where), about, []
    assert export is not None
    signer, deciders = export.signer, Counter(export.deciders.values())
    about |= {
        "intact": True,
        "trusted": bool(signer and signer.trusted),
        "signer": signer and signer._asdict(),
        "deciders": [{**who._asdict(), "signatures": count} for who, count in deciders.items()],
    }
    return (
        result._replace(journal=f"{JOURNAL} in {path}"),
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
            f"Bytes {a:,} to {b:,} of the journal are damaged." for a, b in cursor["skipped"]
        ]
        result = Checked(found.id, "", cursor["seq"], 0, 0, problems, [])
    result.problems.extend(f"When it was exported: {f}" for f in found.export.manifest["findings"])
    return result


def _false_evidence(found: Found) -> Iterator[str]:
    assert found.export is not None
    pinned = found.ledger.state["evidence"]
    for file in found.export.manifest["files"][1:]:
        path = file["path"].removeprefix(EVIDENCE)
        digest = pin(found.workspace.root, os.path.join(found.workspace.root, path))["sha256"]
        if path not in pinned or digest != pinned[path]["sha256"]:
            yield f"{file['path']} is not the file that was pinned."


def _about_signatures(export: Export, result: Checked) -> Iterator[str]:
    yield f"The file is {export.standing}."
    if result.problems:
        yield "The run in it is not sound: see above."
    for who, count in Counter(export.deciders.values()).items():
        whose = f"{who.name}, whom you trust" if who.trusted else "a key that you do not trust"
        yield f"Its records hold {count:,} signature(s) by {whose} ({who.fingerprint})."
    if (signer := export.signer) and not signer.trusted:
        yield "If its owner confirms that fingerprint, trust it with this line in allowed_signers:"
        yield f'  NAME namespaces="oversight" {signer.key}'
