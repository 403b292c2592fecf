"""The modules of a runtime's package. Each protocol is met by the module of the same name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from oversight.engine.hook.client_prompts import Prompt
from oversight.engine.hook.signals import Reply, Signal, UsageReading
from oversight.runtimes.connecting.plans import Plan, Reach, Scope
from oversight.runtimes.headless import HeadlessTask, Session
from oversight.runtimes.payloads import Answer, Payload
from oversight.runtimes.transcripts.history import Head, Thread
from oversight.runtimes.transcripts.model import TranscriptReader
from oversight.runtimes.transcripts.problems import Problems


class Hooks(Protocol):
    """Translates between its hooks and the engine. Loaded before every tool call."""

    KINDS: Mapping[str, str]  # each event's kind of signal

    def read(self, payload: Payload) -> Signal: ...

    def answer(self, payload: Payload, reply: Reply) -> Answer: ...


class Prompts(Protocol):
    """Optional. Reads what the client asks its own user. Without it, only the asking is shown."""

    def read(self, payload: Payload, signal: Signal) -> Prompt | None:
        """Of a permission signal, or a call of `question_tool`. None if no person is asked."""


class Connection(Protocol):
    """Puts our hooks into its settings. Each function fails with an OversightError."""

    def user_file(self) -> str:
        """The settings that the runtime reads in every folder, by our environment."""

    def if_silent(self, scope: Scope) -> str:
        """What to try when no hook has been heard from."""

    def reach(self, root: str) -> Reach: ...

    def has_hook(self, scope: Scope) -> bool:
        """Whether the settings hold one of ours, be it right or wrong."""

    def connect(self, scope: Scope, protect: bool) -> Plan:
        """Repeatable. Without `protect`, an earlier protection stays."""

    def disconnect(self, scope: Scope, everything: bool) -> Plan:
        """Takes back what `connect` added for the scope, or for any scope in the same file."""

    def check(self, scope: Scope) -> list[str]:
        """Fail unless the settings on disk hold our hook, switched on, and it passes `probe`.

        Gives the lesser things that connecting again would mend.
        """

    def check_switches(self, root: str) -> None:
        """Fail if a project's settings turn off all hooks, and so the user's too."""


class Usage(Protocol):
    """Optional. Counts tokens. Loaded before every tool call."""

    def read_new(self, signal: Signal, cursor: dict[str, Any]) -> UsageReading:
        """What the session's transcripts hold beyond the cursor."""


class Transcript(Protocol):
    """Optional. Without it, nothing notices a session that runs with no hooks."""

    @property
    def Reader(self) -> type[TranscriptReader]: ...


class History(Protocol):
    """Optional. Finds past sessions, for `import`."""

    def threads_in(self, path: str, problems: Problems) -> Iterator[Thread]:
        """Given each file in the folder, whatever it is."""

    def sessions_of(self, heads: list[Head]) -> Iterator[tuple[str, Head]]:
        """Each with its session's id, and with what only the other files tell of it."""


class Headless(Protocol):
    """Optional. Drives one unattended session, for `probe` and `run`."""

    HELP: Sequence[str]  # the arguments that print the help of its headless mode
    NEEDS: Sequence[str]  # what that help must mention
    DELEGATING: str  # tells the model how to start a sub-task with no history, and wait for it

    def arguments(self, task: HeadlessTask) -> list[str]: ...

    def piped(self, task: HeadlessTask) -> str:
        """The prompt, so that the client takes all of it for text and finds our commands."""

    def caveats(self, root: str) -> list[str]:
        """What its user should know before a session is started in the workspace at `root`."""

    def hook_files(self, root: str) -> dict[str, str]:
        """Settings for a fresh folder, by path, whose hooks report to the workspace at `root`."""

    def session(self, task: HeadlessTask) -> Session | None:
        """As far as it has come. None until the client has begun to record it."""

    def errors(self, task: HeadlessTask) -> list[str]:
        """What the client itself reports on standard output. Never the model's words."""

    def denied(self, task: HeadlessTask, session: Session) -> list[str]:
        """Each call that the client's own permissions refused, as opposed to our hooks."""

    def stopping(self, task: HeadlessTask) -> list[str]:
        """Arguments that stop work which the client's process does not hold, if any can exist."""
