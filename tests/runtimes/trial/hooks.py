from oversight.guard.call import Call
from oversight.runtimes import payloads

KINDS = {"BeforeTool": "call"}


def read(payload):
    signal, given = payloads.signal_in(payload, KINDS), payloads.arguments_of(payload)
    call = Call("shell", payload["tool_name"], given, signal.cwd, given["command"])
    return signal._replace(call=call)


def answer(payload, reply):
    return payloads.printed({"run": reply.action in ("pass", "allow"), "why": reply.message})
