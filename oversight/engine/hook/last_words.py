"""Lets a run's features object to the words with which an agent would end its turn."""

from oversight.core.state import State
from oversight.engine.effects import effects_of
from oversight.engine.hook.gate import stop_for
from oversight.engine.hook.recorder import SignalRecorder
from oversight.engine.sessions.turns import kept_message


def objections(recorder: SignalRecorder, state: State) -> list[str]:
    """Why the agent must go on. Inside the run's critical section."""
    signal = recorder.signal
    if signal.turn_end != "finished" or recorder.actor not in state["actors"]:
        return []
    if (signal.kind == "agent_end" and not signal.agent) or stop_for(state, recorder.pause):
        return []
    words = kept_message(signal.last_message)
    if not words and signal.agent is None:
        words = recorder.words_before_call()
    may_go_on = recorder.runtime.refuses_turn_ends
    found = (
        effects.object_to_ending(recorder.run, recorder.actor, words, may_go_on=may_go_on)
        for effects in effects_of(state)
    )
    return list(filter(None, found))
