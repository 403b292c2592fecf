"""Docker and its like."""

from oversight.guard.command import Command, Options, Stream
from oversight.guard.findings import UNKNOWN
from oversight.guard.hosts import host_of, is_trusted
from oversight.guard.programs.effects import judge_effects
from oversight.guard.rules.paths import VOLUMES

_GLOBAL_VALUED = """-H --host --context -c --config -l --log-level -f --file -p --project-name
    --profile --env-file --project-directory"""
_RUN_VALUED = """-e --env --env-file -v --volume --mount -w --workdir -u --user -p --publish --name
    --network --net --entrypoint --platform -m --memory --cpus --gpus -l --label -h --hostname
    --restart --add-host --cap-add --cap-drop --device --shm-size --ulimit --tmpfs --pull --index
    --security-opt --log-driver --health-cmd --link --volumes-from --pid --ipc"""


def docker(command: Command) -> Stream | None:
    outer = Options(command.args, _GLOBAL_VALUED, stop=True)
    words = outer.operands
    host = command.environment.get("DOCKER_HOST") or command.shell.variables.get("DOCKER_HOST", "")
    host = outer.value("-H --host", host)
    is_remote = host.startswith(("ssh:", "tcp:")) and not is_trusted(host_of(host), command.setting)
    if is_remote or "prod" in outer.value("-c --context"):
        from oversight.guard.programs.verbs import judge_service

        judge_service(command)
    if command.name.endswith("compose"):
        words = ["compose", *words]
    if words[:1] == ["compose"]:
        words = ["compose", *Options(words[1:], _GLOBAL_VALUED, stop=True).operands]
    command.name, command.args = "docker", words
    verb, *rest = words[words[:1] in (["compose"], ["container"]) :] or [""]
    if verb in ("run", "exec", "create"):
        return _run(command, verb, Options(rest, _RUN_VALUED, stop=True))
    if verb == "cp" and len(operands := Options(rest).operands) == 2:
        source, target = operands
        if ":" in source:
            command.files.elsewhere().read(source.partition(":")[2])
            command.files.write(target)
        else:
            command.files.read(source, deep=True)
    judge_effects(command)
    return None


def _run(command: Command, verb: str, options: Options) -> Stream | None:
    files = command.files
    given = [[*volume.split(":"), "", ""][:3] for volume in options.values("-v --volume")]
    for mount in options.values("--mount"):
        settings = dict(part.partition("=")[::2] for part in mount.split(","))
        source = settings.get("source") or settings.get("src", "")
        target = settings.get("target") or settings.get("dst") or settings.get("destination", "")
        is_read_only = settings.get("readonly", settings.get("ro")) in ("", "true", "1")
        given.append([source, target, "ro" if is_read_only else ""])
    mounts = []
    for word, target, modes in given:
        word = files.paths.home + word[1:] if word.startswith("~") else word
        if word.startswith(("/", ".")):
            files.read(word, deep=True)
            if files.paths.guarded(files.path(word), whole=True):
                files.write(word, whole=True)
        if word and target.strip("/") and "ro" not in modes.split(","):
            source = files.path(word) if word.startswith(("/", ".", UNKNOWN)) else VOLUMES + word
            mounts.append((target.rstrip("/"), files, source))
    argv = [*options.values("--entrypoint"), *options.operands[1:]]
    if not argv or argv[0].startswith("-") or (verb == "run" and argv in (["sh"], ["bash"])):
        return None
    command.findings.may_grant = False
    return command.run(argv, files.elsewhere(tuple(mounts)).at(options.value("-w --workdir", ".")))
