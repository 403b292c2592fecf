"""Edits to a JSON file change what they should, and keep every comment."""

import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from oversight.runtimes.connecting import json_settings

TEXT = st.text(alphabet='a/*,:{}[]"\\é', max_size=5)
VALUES = st.recursive(
    st.integers() | st.booleans() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' // #, "}\n', "/* #, ] */"])


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(TEXT, st.integers() | TEXT, max_size=4), VALUES, st.data())
def test_any_layout_survives_an_edit(tmp_path_factory, theirs, ours, data):
    members = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in theirs.items()]
    spaced = [data.draw(GAPS) + member + data.draw(GAPS) for member in members]
    text = f"{data.draw(GAPS)}{{{','.join(spaced)}{data.draw(GAPS)}}}{data.draw(GAPS)}"
    path = tmp_path_factory.getbasetemp() / "settings.json"
    path.write_bytes(text.encode())
    file = json_settings.JsonSettings(str(path), allows_comments=True)

    file.append(["hooks", "Event"], ours)
    file.append(["hooks", "Event"], 1)
    assert file.data == {**theirs, "hooks": {"Event": [ours, 1]}}
    file.remove(["hooks", "Event", 0])
    file.remove(["hooks", "Event", 0])
    assert file.data == theirs
    assert re.sub(r"\s", "", file.text) == re.sub(r"\s", "", text)
    for key in data.draw(st.permutations(list(theirs))):
        file.remove([key])
        del theirs[key]
        assert file.data == theirs
    assert file.text.count("#") == text.count("#")
