import pytest

from tests.support import Office


class Ministry(Office):
    """Takes commands as one line, in which RUN is the run R1."""

    def do(self, *lines):
        return [self.ok(*self.words(line)) for line in lines][-1]

    def rule_against(self, line):
        return self.refused(*self.words(line))

    def sheet(self, title, run_id="R1"):
        (sheet,) = (s for s in self.status(run_id)["sheets"] if s["title"] == title)
        return {row["cells"][0]: row for row in sheet["rows"]}

    def checklist(self, title, run_id="R1"):
        (checklist,) = (c for c in self.status(run_id)["checklists"] if c["title"] == title)
        return {item["label"]: item["done"] for item in checklist["items"]}

    def read(self, name):
        return (self.root / name).read_text()

    def fail(self, run_id="R1"):
        self.ok("fail", run_id, "--as", "works", "--note", "the build broke")

    def answer(self, verb, *words, run_id="R1"):
        return self.ok(verb, self.status(run_id)["requests"][0]["id"], *words)


@pytest.fixture
def office(tmp_path, home):
    return Ministry(tmp_path / "shop-api")
