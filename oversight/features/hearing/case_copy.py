"""A hearing's own copy of its case, which lies beside the journal and is named by its digest."""

import json
import os
from hashlib import sha256
from typing import cast

from oversight.core.errors import OversightError
from oversight.features.hearing.rules.case import Case
from oversight.i18n.message import msg
from oversight.store.files import naming, read_bytes, write_whole

LARGEST_CASE = 1024 * 1024


def _encoded(case: Case) -> bytes:
    return json.dumps(case, sort_keys=True).encode()


def digest_of(case: Case) -> str:
    return sha256(_encoded(case)).hexdigest()


def _path(run_folder: str, digest: str) -> str:
    return os.path.join(run_folder, "private", f"{os.path.basename(digest)[:16]}.json")


def keep_case(run_folder: str, case: Case) -> None:
    path = _path(run_folder, digest_of(case))
    with naming(path, "write"):
        write_whole(path, _encoded(case))


def kept_case(run_folder: str, digest: str) -> Case:
    path = _path(run_folder, digest)
    with naming(path, "read"):
        content = read_bytes(path, 8 * LARGEST_CASE)  # escapes make it larger than its source
    if sha256(content).hexdigest() != digest:
        raise OversightError(msg("{0}: it is not the case with which the hearing was opened", path))
    return cast(Case, json.loads(content))
