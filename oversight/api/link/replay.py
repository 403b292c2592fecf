"""A replay of a mirrored run. Its times are the far side's."""

from collections.abc import Callable

from oversight.i18n.message import join, msg
from oversight.views.model import EvidenceView
from oversight.views.replay.native import NativeRecording
from oversight.views.replay.seeker import Seeker


class LinkedSeeker(Seeker):
    """The recording's root is only shown, and its files are asked for."""

    def __init__(
        self, recording: NativeRecording, root: str, ask: Callable[[EvidenceView], tuple[str, str]]
    ) -> None:
        recording.root, self._ask = root, ask
        super().__init__(recording)

    def evidence(self, item: EvidenceView) -> tuple[str, str]:
        text, remark = self._ask(item)
        as_now = "" if item.digest else msg("as it is now")
        return text, join("; ", filter(None, (as_now, remark)))
