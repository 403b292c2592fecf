"""What the pure rules cannot see: which files a packet asks for, and whether a file is blank."""

import glob
import os
import re
from contextlib import suppress

from oversight.core.errors import OversightError
from oversight.core.events import Action, Data
from oversight.core.paths import is_within, name_matches
from oversight.core.state import State
from oversight.engine.evidence import inside
from oversight.engine.features import MECHANISMS, mechanisms_in
from oversight.features.ministries.rules.packet_outputs import outputs_due
from oversight.features.ministries.rules.packets import Packets
from oversight.features.ministries.rules.substance import is_placeholder
from oversight.store.files import reader

_BLOCK = 64 * 1024
_EXTENSION = r"\.[A-Za-z][A-Za-z0-9]{0,7}"
_PART = r"[^\s,;:()`\"'，。、；：（）“”「」《》]"
# With no folder before it, only one of these tells a file from a name such as Node.js.
_DOCUMENT = r"\.(?:md|txt|log|json|jsonl|toml|ya?ml|csv|tsv|html?|xml|pdf|png|svg|py|sh)"
# Markup and a JSON list of one value are all brackets, and "text" is an ordinary word.
_MEANT_IN_A_FILE = r"</|/>|\A\s*\[ *(?:\d+|true|false) *\]\s*\Z|\btext\b"


def with_findings(root: str, state: State, action: Action) -> Action:
    """The action, with what the files say. Data of the wrong shape is left for the rules."""
    kind, data = action[0], dict(action[1])
    if isinstance(data.get("evidence"), list):
        data["evidence"] = [
            item | {"is_blank": True} if is_blank(root, item["path"]) else item
            for item in data["evidence"]
        ]
    if "packets" not in state["slices"]:
        return kind, data
    if kind == "packet":
        data = _with_outputs(root, state, data)
    elif kind == "packets":
        data["packets"] = [_with_outputs(root, state, packet) for packet in data["packets"]]
    elif due := outputs_due(Packets("packets", state, MECHANISMS), kind, data.get("role")):
        data["absent"] = [path for path in due if not _is_there(root, path)]
    return kind, data


def is_blank(root: str, path: str) -> bool:
    with suppress(OSError, OversightError), reader(inside(root, os.path.join(root, path))) as file:
        words = b""
        while len(words) < _BLOCK and (block := file.read(_BLOCK)):
            words += block if words or block.strip() else b""
        encoding = "utf-16" if words[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        text = words.decode(encoding, "replace")
        is_meant = len(words) >= _BLOCK or re.search(_MEANT_IN_A_FILE, text)
        return not is_meant and is_placeholder(text)
    return False


def _is_there(root: str, pattern: str) -> bool:
    for path in glob.iglob(pattern, root_dir=root) if "*" in pattern else [pattern]:
        with suppress(OSError, OversightError):
            real = inside(root, os.path.join(root, path))
            is_there = os.listdir(real) if os.path.isdir(real) else os.path.isfile(real)
            if is_there and not is_blank(root, path):
                return True
    return False


def _with_outputs(root: str, state: State, packet: Data) -> Data:
    """A record that we render is not its role's to write, and a case is due only on a failure."""
    scope = state["pipeline"]["scope"] or ["."]
    ours = [p for m in mechanisms_in(state) if m.name != "rollback" for p in m.kept_files()]
    outputs = []
    for name in named_files(f"{packet.get('output')}"[:4000], scope):
        path = os.path.normpath(name if "/" in name else f"{scope[0]}/{name}")
        path = path.removeprefix(f"{root}/")
        is_mentioned = not is_within(path, scope) and os.path.exists(os.path.join(root, path))
        if not is_mentioned and not name_matches(path, ours) and path not in scope:
            outputs.append(path)
    return packet | {"outputs": [*dict.fromkeys(outputs)]}


def named_files(text: str, scope: list[str]) -> list[str]:
    """The paths in a sentence, which may be Chinese and so have no spaces around them."""
    text = re.sub(r"\w+://\S+", " ", text.replace("\\", "/")).strip()
    folder = "(?:{})/".format("|".join(map(re.escape, scope)))
    end = r"(?![A-Za-z0-9_/-]|\.[A-Za-z0-9])"
    if re.fullmatch(rf"{folder}[\w /-]+{_EXTENSION}|[\w-]+{_EXTENSION}", text):
        return [text]
    patterns = (
        rf"(?<=[`\"'“「]){folder}[\w ./-]+(?=[`\"'”」])",
        rf"(?<![A-Za-z0-9_./-])(?:\./)?{folder}(?:{_PART}*?{_EXTENSION}{end}|{_PART}*(?<!\.))",
        rf"[A-Za-z0-9_./-]*/[A-Za-z0-9_.*-]+{_EXTENSION}{end}",
        rf"[A-Za-z0-9_][A-Za-z0-9_.-]*{_DOCUMENT}{end}",
    )
    return re.findall("|".join(patterns), text)
