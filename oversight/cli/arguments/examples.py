"""The examples that end each command's help. A group's help shows those of all its commands."""

EXAMPLES = """\
open ~/shop-api ~/billing
open --everywhere
open --read-only
demo
init
init --key ~/.ssh/id_ed25519
key list
key use agent
key rotate
key rotate --lost
key revoke SHA256:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU
key trust SHA256:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU
doctor
doctor --notify  # also sends a test message
status
status PILOT-001 --json
log PILOT-001
check
check pilot.oversight
completion bash  # in ~/.bashrc: eval "$(oversight completion bash)"
approve PILOT-001.1a2b3c4d --note "Only the winter prices"
approve PILOT-001.1a2b3c4d --choose 2
deny PILOT-001.1a2b3c4d --note "Not before Friday"
halt PILOT-001
halt --all
reopen PILOT-001
reopen PILOT-001 --stage draft
reopen PILOT-001 --override --note "The cause is known"
close PILOT-001
grant add claude-4f1c09be22.1a2b3c4d --for 30m
grant list
grant revoke claude-4f1c09be22.5e6f7a8b
connect claude-code --user
connect codex --protect  # this workspace only
disconnect claude-code --user
disconnect --all
import claude-code ~/.claude/projects
hook claude-code  # `connect` sets this up
watch --json
explain -- git push origin main
exec R1 -- make test
start ministries --order org/PILOT_TASK_ORDER.md
start session --id R1 --limit tokens=30k --limit time=40m --limit 'usd=$5'
step R1 draft --as secretariat --evidence org/plan.md
reject R1 --as chancellery --note "It names no rollback"
fail R1 --as works --note "The export broke off"
ask R1 --as works --reason external "Send prices.json to the partner" --wait 10m
wait R1.1a2b3c4d --wait 90s
spend R1 --tokens 2.5k --as works
note R1 --as works "Exported 1,204 prices"
brief R1 --as works
instructions ministries
packet send R1 works --as state-affairs --goal G --input I --output O --budget 8k --stop-loss S
packet ack R1 --as works
submit R1 budget-log --as revenue
rollback R1 --as justice
rollback R1 --as justice --yes
case file R1 --as justice --responsible works --remedy "Pin the compiler" --note "Exit 2"
case rule R1 --as justice --ruling allow
case review R1 --as chancellery
case confirm R1 --as state-affairs
contract new contracts/fix-login.toml
contract take fix-login
contract scan fix-login --path src/login.py
contract verify fix-login
contract gate fix-login
contract amend fix-login contracts/wider.toml
contract list
contract output fix-login
hearing open H1 --case case.toml
hearing dispatch H1
hearing packet H1 --as plaintiff
hearing speak H1 --as plaintiff --file speech.md
hearing cancel H1 --note "The sub-agent never answered"
hearing resume H1
hearing deliver H1
hearing show H1
probe
probe codex --up-to G4
probe claude-code --candidate skills/moot-court --case case.json
replay PILOT-001
replay PILOT-001 --policy stricter.toml
report PILOT-001
report pilot.oversight
export PILOT-001  # only says what it would hold
export PILOT-001 -o pilot.oversight
prune
prune --older-than 7d --yes
""".splitlines()


def examples_for(prog: str) -> str:
    lines = (f"oversight {example}" for example in EXAMPLES)
    found = [f"  {line}" for line in lines if f"{line} ".startswith(f"{prog} ")]
    return "\n".join([f"example{'s' * (len(found) > 1)}:", *found]) if found else ""
