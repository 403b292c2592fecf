"""The stage strip, in the fullest form that fits."""

from collections.abc import Sequence
from functools import lru_cache

from oversight.api.model import StageView
from oversight.ui.text.lines import Line, first_fitting, gap, join, line

_GLYPHS = {"done": line("✓", "good"), "pending": line("·", "muted")}


@lru_cache(maxsize=16)
def strip(stages: tuple[StageView, ...], colour: str, width: int) -> Line:
    spaced = [_named(stage, colour, " ") for stage in stages]
    tight = [_named(stage, colour, "") for stage in stages]
    last_done = max((i for i, stage in enumerate(stages) if stage.status == "done"), default=0)
    here = next((i for i, stage in enumerate(stages) if stage.status == "current"), last_done)
    count = gap(2) + line(f"{here + 1}/{len(stages)}", "muted")
    choices = [join(spaced, line(" ── ", "border")), join(spaced, gap(2)), join(tight, gap())]
    for reach in (2, 1, 0):
        start, end = max(0, here - reach), here + reach + 1
        parts = [_glyphs(stages[:start]), *tight[start:end], _glyphs(stages[end:])]
        choices.append(join(parts, gap()) + count)
    return first_fitting([*choices, tight[here] + count], width)


def _named(stage: StageView, colour: str, space: str) -> Line:
    if stage.status == "current":
        return line(f" ●{space}{stage.label} ", f"bold tint {colour}")
    style = "" if stage.status == "done" else "muted"
    return _GLYPHS[stage.status] + line(space + stage.label, style)


def _glyphs(stages: Sequence[StageView]) -> Line:
    return tuple(span for stage in stages for span in _GLYPHS.get(stage.status, line("●")))
