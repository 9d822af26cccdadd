"""Programs that start other programs: `sudo`, `xargs`, `sh -c`, `ssh` and their like."""

import re
import shlex
from itertools import takewhile

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh", "su"})

# A launcher's options that take a value, and how many words stand between them and the command.
_LAUNCHERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir --host --prompt", 0),
    "doas": ("-u -C", 0),
    "pkexec": ("--user", 0),
    "env": ("-u -C --unset --chdir", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n --class --classdata", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "time": ("-f -o --format --output", 0),
    "stdbuf": ("-i -o -e", 0),
    "xargs": ("-I -n -P -L -d -a -E -s --max-args --max-procs --delimiter", 0),
    "exec": ("-a", 0),
    "chroot": ("", 1),
    "taskset": ("", 1),
    "flock": ("-w -E --timeout", 1),
    "strace": ("-o -e -p -s", 0),
    "docker exec": ("-u -w -e --user --workdir --env", 1),
    "podman exec": ("-u -w -e --user --workdir --env", 1),
    "docker compose exec": ("-u -w -e --user --workdir --env", 1),
    "kubectl exec": ("-n -c --namespace --container", 1),
    "uv run": ("-p --python --with --project", 0),
} | dict.fromkeys(
    ["nohup", "setsid", "command", "builtin", "busybox", "npx", "poetry run", "bundle exec"],
    ("", 0),
)
_FIRST_WORDS = {name.split()[0] for name in _LAUNCHERS}
SSH_OPTIONS = "-p -i -l -o -F -J -L -R -D -E -b -c -m -S -W"


def after_options(words: list[str], with_value: str) -> list[str]:
    """The words from the first that is no option, and no option's value."""
    taking, index = with_value.split(), 0
    while index < len(words) and re.match(r"-|\w+=", words[index]):
        word = words[index]
        is_cluster = re.fullmatch(r"-[a-zA-Z]{2,3}", word) and f"-{word[-1]}" in taking
        index += 2 if word in taking or is_cluster else 1
    return words[index:]


def launched(words: list[str]) -> list[str]:
    """The command that is started in the end."""
    while words and (program := words[0].rpartition("/")[2]) in _FIRST_WORDS:
        names = (" ".join([program, *words[1:length]]) for length in (1, 2, 3))
        name = next((name for name in names if name in _LAUNCHERS), None)
        if name is None or (name == "command" and words[1:2] in (["-v"], ["-V"])):
            break
        with_value, between = _LAUNCHERS[name]
        own = words[name.count(" ") + 1 :]
        rest = after_options(own, with_value)[between:]
        if name in ("env", "flock") and rest and {"-S", "-c"} & {*own[: len(own) - len(rest) + 1]}:
            return ["eval", *after_options(rest, "")]
        if not rest and name in ("sudo", "doas"):
            return ["sh"]  # `sudo -s` reads its commands from its input
        if not rest and name == "env":
            return ["printenv"]
        words = after_options(rest, with_value)
    return words


def script_of(program: str, arguments: list[str]) -> str | None:
    """The shell text that a program is given to run."""
    if program in SHELLS or program == "runuser":
        for index, word in enumerate(arguments):
            if re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*|--command", word):
                return next(iter(operands(arguments[index + 1 :])), "")
    elif program == "eval":
        return " ".join(arguments)
    elif program == "trap":
        return next(iter(operands(arguments)), None)
    elif program == "watch":
        return " ".join(after_options(arguments, "-n --interval"))
    elif program == "ssh":
        return " ".join(after_options(arguments, SSH_OPTIONS)[1:]) or None
    elif program == "find":
        starts = [i for i, word in enumerate(arguments) if word in ("-exec", "-execdir", "-ok")]
        commands = (takewhile(lambda w: w not in (";", "+"), arguments[i + 1 :]) for i in starts)
        return "\n".join(map(shlex.join, commands)) or None
    return None


def operands(words: list[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]
