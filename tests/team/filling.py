"""What the fake client puts in place of the capitalised words of its brief's commands."""

import re
import shlex
from pathlib import Path

from tests.harness.shop import FIXED
from tests.hearing.script import SHORTEST, Turn

_WORDS = {"ROLE": "works"}
_CONTRACT = 'intent = "Add the prices up"\ndeliverables = ["src/price.py"]\n'
_CONTRACT += 'verify = ["sh verify.sh"]\nwrite = ["src/"]\n'


def filled(session, command):
    role, run = session.role, session.run
    if " hearing speak " in command:
        journal = Path(f".oversight/runs/{run}/journal.jsonl").read_text()
        turns = [step for step in SHORTEST if isinstance(step, Turn)]
        return "oversight " + turns[journal.count('"kind":"speech"')].speak.replace("RUN", run)
    if " contract new " in command:
        return command.replace("FILE", session.write("contracts/own.toml", _CONTRACT))
    if command.endswith("execute --as executor"):
        # Only once it has been vetoed, so that each contract has one veto.
        was_vetoed = (
            '"kind":"contract-gate"' in Path(f".oversight/runs/{run}/journal.jsonl").read_text()
        )
        session.write("src/price.py", FIXED if was_vetoed else "def total(prices):\n    return 3\n")
    if re.search(" packet deliver | submit | execute --as works", command):
        session.write(f"org/{role}.md", _text(role))
    if " packet send-all " in command:
        brief = session.shell(f"oversight brief {run} --as {role}")[1]
        text = packets(brief, "40k", lambda to: f"org/{to}.md")
        return command.replace("PACKETS", session.write(f"org/{run}_PACKETS.toml", text))
    if "FILE" in command:
        stage = "EXECUTION_LOG" if role == "works" else command.split()[3]
        command = command.replace("FILE", session.write(f"org/{run}_{stage}.md", _text(role)))
    words = shlex.split(command)
    for number, word in enumerate(words):
        about = f"What {role} has found on {words[number - 1].strip('-')}, in part {number}"
        words[number] = (
            about if word in ("TEXT", "EVIDENCE") else _WORDS.get(word, word.partition("|")[0])
        )
    return shlex.join(words)


def packets(brief, budget, output):
    """A table for each role that the brief lists, or whose last packet it quotes."""
    listed = re.findall("for each of (.*)", brief) or re.findall(r"│ (\[\S+\])", brief)
    roles = dict.fromkeys(re.findall(r"\[(\S+)\]", " ".join(listed)))
    return "".join(
        f'[{to}]\ngoal = "Do the part of the plan that falls to {to}"\ninput = "The signed plan"\n'
        f'output = "{output(to)}"\nbudget = "{budget}"\nstop_loss = "Stop at the first error"\n'
        for to in roles
    )


def _text(role):
    return f"# By {role}\n\nExported the 1,204 prices, and compared each with its source.\n"
