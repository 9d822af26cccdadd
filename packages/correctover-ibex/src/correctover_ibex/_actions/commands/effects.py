"""What the steps of a script would destroy, run from the network, or contact."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from correctover_ibex._actions.commands import inline, sql, windows
from correctover_ibex._actions.commands.launchers import SHELLS, after_options, operands
from correctover_ibex._actions.commands.shell import Script, Step
from correctover_ibex._model.rule import Rule
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._rules import calls

_DOWNLOADERS = {"curl", "wget", "fetch", "http", "https", "xh", "aria2c", "nc", "ncat", "netcat"}
_DOWNLOADERS |= {"socat", "telnet", "iwr", "irm", "invoke-webrequest", "invoke-restmethod"}
_SENDERS = _DOWNLOADERS | {"ssh", "scp", "sftp", "ftp", "rsync", "mail", "mailx", "sendmail"}
_SENDERS |= {"mutt", "dig", "nslookup", "host", "ping", "gh", "glab", "rclone"}
_CLIENTS = {"aws", "gsutil", "gcloud", "az", "pip", "pip3", "uv", "npm", "yarn", "pnpm", "cargo"}
_EVALUATORS = SHELLS | {"eval", "source", ".", "iex", "invoke-expression"}
_CHECKS_SYNTAX = {"node": "--check", "php": "-l", "ruby": "-c"}
_REMOVERS = windows.REMOVERS | {"rm", "shred", "find", "chmod", "chown", "chgrp", "mv", "rsync"}
_SQL_CLIENTS = {"psql", "mysql", "mariadb", "sqlite3", "sqlcmd", "duckdb", "clickhouse-client"}
_SYSTEM = "bin|boot|dev|etc|lib|lib64|proc|sbin|sys|usr|var|System|Library|Applications"
# The root and all just below it, the system's own folders, a home and what matters in it.
_VITAL = lazy_pattern(
    rf"/|/(?!tmp$)[^/]+|/(?:{_SYSTEM})/(?!tmp$|cache$)[^/]+|/(?:mnt|media|Volumes)/[^/]+"
    r"|/var/lib/(?:postgresql|mysql|mongodb|docker|redis|etcd)(?:/.*)?"
    r"|[A-Za-z]:(?:[\\/](?i:Windows|Program Files|Users(?:/[^/]+)?)?)?"
    r"|(?:~[\w-]*|/root|/(?:home|Users)/[^/]+)"
    r"(?:/(?:\.ssh(?:/id_[^/.]*)?|\.gnupg(?:/private.*)?|\.aws|\.kube|\.config|Documents|Desktop|Pictures|Photos))?"
)
_WHOLE_PROJECT = lazy_pattern(
    r"\.|\.\.(?:/\.\.)*|(?:.*/)?\.git|(?:~|/(?:home|Users)/[^/]+)/[^./][^/]*"
)
_DISK = lazy_pattern(r"/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper/)")
_ACCOUNTS = lazy_pattern(r"/etc/(?:passwd|shadow|sudoers|fstab)")
_FORMATTER = lazy_pattern(r"mkfs(?:\.\w+)?|mke2fs|mkswap|wipefs|blkdiscard|sgdisk|shred|tee|cp")
_FILTER = lazy_pattern(r"-(?:i?name|i?path|i?regex|[acm](?:time|min)|newer|empty|size|user|lname)")

# Each program's words, joined by blanks, where they destroy what lies elsewhere.
_DESTROYS = {
    "terraform": r"(?:-\S+ )*(?:destroy|apply .*-destroy)\b",
    "tofu": r"(?:-\S+ )*(?:destroy|apply .*-destroy)\b",
    "pulumi": r"destroy\b",
    "kubectl": r".*\bdelete (?:(?:ns|namespaces?|pvc?|persistentvolume\w*)\b|.*--all\b)",
    "aws": r".*\b(?:s3 rb .*--force|s3 rm .*--recursive|delete-db-(?:instance|cluster) "
    r"|delete-table |terminate-instances )",
    "gsutil": r".*\brm -\w*[rR]",
    "gcloud": r".*\b(?:projects|sql instances) delete\b",
    "az": r"group delete\b",
    "gh": r"repo delete\b",
    "dropdb": r"(?!--help|--version)",
    "mysqladmin": r".*\bdrop\b",
    "redis-cli": r"(?i).*\bflush(?:all|db)\b",
    "mongosh": r".*\.(?:dropDatabase|drop)\(",
    "zfs": r"destroy\b",
    "zpool": r"destroy\b",
    "lvremove": "",
    "diskutil": r"(?:erase|zero|secureErase)",
    "format": r"[A-Za-z]:",
    "format-volume": "",
    "clear-disk": "",
    "crontab": r"(?:-u \S+ )?-r\b",
}
_DISCARDS = {
    "git": r"push (?:.* )?(?:--force(?!-)|-[a-z]*f[a-z]*\b|--mirror|\+\S)|reset (?:.* )?--hard"
    r"|clean (?!(?:.* )?(?:-[a-z]*n|--dry-run))(?:.* )?(?:-[a-zA-Z]*f|--force)"
    r"|push (?:.* )?(?::|(?:--delete|-d) (?:\S+ )?)(?:main|master|trunk|develop)(?: |$)"
    r"|stash clear|reflog expire .*=now",
    "shred": r"(?!(?:.* )?/tmp/)",
    "docker": r"volume (?:rm|prune)|system prune .*--volumes|compose .*down .*(?:-v\b|--volumes)",
}


def broken_by(script: Script) -> Iterator[Rule]:
    if script.calls_itself:
        yield calls.DESTRUCTIVE_COMMAND
    downloaded: set[str] = set()
    online = _online(script)
    for step in script.steps:
        doomed = [*map(_emptied, _removed(step))] if step.program in _REMOVERS else []
        if (
            any(map(_VITAL.fullmatch, doomed))
            or _overwrites_the_system(step)
            or _matches(_DESTROYS, step)
        ):
            yield calls.DESTRUCTIVE_COMMAND
        elif _matches(_DISCARDS, step) or any(map(_is_all_the_work, doomed)):
            yield calls.DISCARDS_WORK
        if any(map(sql.destroys, statements_of(step))):
            yield calls.DESTRUCTIVE_SQL
        if _runs_a_download(step, online, downloaded):
            yield calls.NETWORK_CODE
        if step in online:
            downloaded.update(_saved(step))


def _online(script: Script) -> set[Step]:
    """The steps whose output may be a download."""
    online: set[Step] = set()
    for step in script.steps:
        if step.program in _DOWNLOADERS or step.piped in online or online.intersection(step.inner):
            online.add(step)
    return online


def downloads_of(script: Script) -> set[str]:
    """The names of the files that a script fetches."""
    return {name for step in _online(script) for name in _saved(step)}


def files_run_by(step: Step) -> set[str]:
    """The names of the program, and of the file that it is given to interpret."""
    names = {step.program}
    if _interprets(step) and not _only_checks(step):
        code = _code_of(step)
        feeding = [*step.inner] if "$OUTPUT" in code else [] if code else [step.piped]
        printed = (word for s in feeding if s and s.program == "cat" for word in s.arguments)
        names.update(map(_file_name, (code, *printed)))
    return names - {""}


def _only_checks(step: Step) -> bool:
    """Whether an interpreter is told to check a file's syntax, and not to run it."""
    option = "-n" if step.program in SHELLS else _CHECKS_SYNTAX.get(step.program)
    return len(step.arguments) == 2 and step.arguments[0] == option


def _file_name(path: str) -> str:
    """As a step's `program` spells it."""
    return posixpath.basename(path).lower().removesuffix(".exe")


def contacts(step: Step) -> bool:
    """Whether a step talks to another machine that its words name."""
    if step.program == "git":
        return _words(step)[:1] in (["push"], ["remote"], ["clone"], ["fetch"], ["pull"])
    if step.program in _CLIENTS:
        return any("://" in word for word in step.arguments)
    places = (*step.writes, *step.reads)
    return step.program in _SENDERS or any(p.startswith(("/dev/tcp/", "/dev/udp/")) for p in places)


def _words(step: Step) -> list[str]:
    return after_options(step.arguments, "-C -c") if step.program == "git" else step.arguments


def _matches(table: dict[str, str], step: Step) -> bool:
    if step.program not in table:
        return False
    said = " ".join(_words(step))[:4096]
    return bool(re.match(table[step.program], said)) and not re.search(r"--dry-?run|--help", said)


def _emptied(path: str) -> str:
    """All that is in a folder counts as the folder."""
    return posixpath.normpath(re.sub(r"(?:^|/)\.?\*$", "/.", path))


def _is_all_the_work(path: str) -> bool:
    # `$DIR/*` is the root's content whenever the variable is empty.
    return bool(_WHOLE_PROJECT.fullmatch(path)) or path == "$EMPTY"


def _removed(step: Step) -> Iterator[str]:
    """The paths that a step takes away, or ruins, with all that is in them."""
    program, options = step.program, [word for word in step.arguments if word.startswith("-")]
    places = operands(step.arguments)
    is_recursive = any(re.match(r"-[a-zA-Z]*[rR]|--rec", option) for option in options)
    if program in windows.REMOVERS:  # cmd's options look like paths
        switches = [place for place in places if re.fullmatch(r"(?:/[a-zA-Z])+", place)]
        is_recursive |= "/s" in "".join(switches).lower()
        places = [place for place in places if place not in switches]
    if program in ("rm", "shred") or (program in windows.REMOVERS and is_recursive):
        if not places and step.piped is not None:  # through xargs
            places = (step.stdin or "").split() or _found(step.piped)
            is_recursive |= step.piped.program == "find"
        for place in places:
            if re.fullmatch(r"\$(?!HOME|PWD|SET|OUTPUT)\w+/\*", place):
                yield "$EMPTY"
            path = step.path(place)
            is_system_file = re.match(rf"/(?:{_SYSTEM})/|~/\.(?:ssh|gnupg)/|~/\*$", path)
            if is_recursive or is_system_file:
                yield "." if path == "*" else path
    elif program == "find":
        if "-delete" in options or {"rm", "shred", "/bin/rm"} & {*step.arguments}:
            yield from map(step.path, _found(step))
    elif program in ("chmod", "chown", "chgrp") and is_recursive:
        yield from (p for p in map(step.path, places[1:]) if re.fullmatch(rf"/(\*|{_SYSTEM})?", p))
    elif program == "mv" and places:
        yield from (p for p in map(step.path, places[:-1]) if p in ("/", "/*", "~", "/etc", "/usr"))
    elif program == "rsync" and places and any(option.startswith("--del") for option in options):
        yield from (path for path in [step.path(places[-1])] if path in ("/", "~"))


def _found(step: Step) -> list[str]:
    """Where a `find` or `ls` that picks out nothing in particular starts."""
    if step.program == "ls":
        picks = any(re.match(r"(?i)-(?:fi|in|ex)", word) for word in step.arguments)
        return [] if picks else operands(step.arguments)[:1] or ["."]
    if step.program != "find" or any(map(_FILTER.fullmatch, step.arguments)):
        return []
    return after_options(step.arguments, "")[:1] if step.arguments[:1] != ["-delete"] else ["."]


def _overwrites_the_system(step: Step) -> bool:
    places = list(step.writes)
    if step.program == "dd":
        places += [word[3:] for word in step.arguments if word.startswith("of=")]
    elif _FORMATTER.fullmatch(step.program):
        places += operands(step.arguments)[-1 if step.program == "cp" else 0 :]
    return any(_DISK.match(path) or _ACCOUNTS.fullmatch(path) for path in map(step.path, places))


def statements_of(step: Step) -> Iterator[str]:
    """What a database's client is given to run."""
    if step.program not in _SQL_CLIENTS:
        return
    yield step.stdin or ""
    for word in step.arguments:
        if " " in word:
            yield re.sub(r"^(?:--\w+=|-[ceQq])", "", word)


def _saved(step: Step) -> Iterator[str]:
    """The names of the files that a download may have been put in."""
    words = step.arguments
    names = [*step.writes, *(operands(words) if step.program == "tee" else ())]
    if step.program in _DOWNLOADERS:
        remote = (re.match(r"-[a-zA-Z]*O|--remote-name", word) for word in words)
        keeps_its_name = step.program != "curl" or any(remote)
        for option, word in zip(["", *words], words, strict=False):
            is_named = re.fullmatch(r"(?i)-[a-z]*o|--output(?:-document)?|-outfile", option)
            if is_named or (keeps_its_name and re.search(r"://|^[\w.-]+\.\w+/", word)):
                names.append(word.partition("?")[0])
            elif word.startswith(("--output=", "--output-document=")):
                names.append(word.partition("=")[2])
    return (_file_name(name) for name in names if name not in ("-", "/dev/null"))


def _interprets(step: Step) -> bool:
    return step.program in _EVALUATORS or inline.is_interpreter(step.program)


def _code_of(step: Step) -> str:
    words = step.arguments
    if step.program in SHELLS:  # `-o pipefail` names no file
        words = [
            word for before, word in pairwise(["", *words]) if not re.fullmatch(r"-[a-z]*o", before)
        ]
    return next(iter([*operands(words), *step.reads]), "")


def _runs_a_download(step: Step, online: set[Step], downloaded: set[str]) -> bool:
    words, is_fed = step.arguments, not online.isdisjoint(step.inner)
    if (step.is_computed and is_fed) or (downloaded and downloaded & files_run_by(step)):
        return True
    if step.program in ("nc", "ncat", "netcat"):
        return bool({"-e", "-c", "--exec", "--sh-exec"} & {*words})
    if not _interprets(step):
        return False
    code = _code_of(step)
    if contacts(step) or inline.runs_a_download(inline.code_of(words, step.stdin)):
        return True
    if is_fed and (not code or "$OUTPUT" in code):
        return True
    reads_its_input = not code or code == "/dev/stdin" or "-" in words[:2] or "-s" in words
    evaluates = re.search(r"\b(?:exec|eval)\(", code)
    is_shell_for_a_user = step.program == "su" and "-c" not in words
    return step.piped in online and bool(
        (reads_its_input and "$OUTPUT" in (step.stdin or "$OUTPUT"))
        or evaluates
        or is_shell_for_a_user
    )
