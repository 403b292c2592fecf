"""What the tests of records share."""

import json

from oversight.store.journals.export_file import sealed
from tests.sources.boards import flow, report, task, write_board
from tests.support import Office

HOSTILE = "<img src=x> [a](http://b.example) **c** | \x1b[2J \u202e\n# d"


def sections(office, name):
    """A report's rows, by the title of their section."""
    sheets = office.ok("report", name, "--json").json["sections"]
    return {sheet["title"]: [row["cells"] for row in sheet["rows"]] for sheet in sheets}


def observe_a_board(office, tokens=500):
    history = {
        "flow_log": [flow(1, "皇上", "户部", "count the shelves")],
        "progress_log": [report(2, tokens=tokens)],
    }
    write_board(office.root, [task(**history)])
    return "JJC-1"


def another_machine(tmp_path, monkeypatch, *, init=False):
    """From here on, the user's folders are somebody else's."""
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "other" / name))
    return Office(tmp_path / "other" / "desk", init=init)


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def reseal(path, lines):
    """Write lines with a sound chain, as anybody could who has read the format."""
    prev, sealed_lines = "", []
    for fields in lines:
        line, prev = sealed({k: v for k, v in fields.items() if k not in ("prev", "hash")}, prev)
        sealed_lines.append(line)
    path.write_bytes(b"".join(sealed_lines))
