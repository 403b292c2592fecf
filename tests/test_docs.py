"""The manual's generated pages are fresh, and whatever points into it resolves."""

import re
import runpy
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
PAGES = [*CHECKOUT.glob("README*.md"), *CHECKOUT.glob("docs/**/*.md")]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def resolves(folder, link):
    name, _, anchor = link.partition("#")
    if not (folder / name).exists():
        return False
    headings = re.findall(r"^#+ (.*)", prose(folder / name), re.M) if anchor else []
    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return not anchor or anchor in anchors


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    return [page.name + link if link.startswith("#") else link for link in found]


def test_the_generated_pages_are_up_to_date():
    pages = runpy.run_path(str(CHECKOUT / "docs/generate.py"))["pages"]()
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run: python docs/generate.py"


def test_every_link_and_anchor_resolves():
    broken = [(p.name, link) for p in PAGES for link in links(p) if not resolves(p.parent, link)]
    assert broken == []


def test_the_readme_lists_the_whole_guide_and_reference():
    listed = {CHECKOUT / link for link in links(CHECKOUT / "README.md")}
    assert set(CHECKOUT.glob("docs/*/*.md")) - listed == set()


def test_every_pointer_in_the_source_resolves():
    patterns = ("*.toml", "themes/*", "bench/*.py", "oversight/**/*.py", "oversight/**/*.toml")
    pointers = {
        (path.name, pointer)
        for pattern in patterns
        for path in CHECKOUT.glob(pattern)
        for pointer in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))
    }
    assert pointers
    assert [each for each in pointers if not resolves(CHECKOUT, each[1])] == []
