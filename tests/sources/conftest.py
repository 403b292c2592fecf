import pytest

from tests.sources.looking import Looker


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path.resolve() / "project"


@pytest.fixture
def look(root):
    return Looker(root)


@pytest.fixture(params=["left open", "restarted"])
def watch(request, root):
    return Looker(root, restarts=request.param == "restarted")
