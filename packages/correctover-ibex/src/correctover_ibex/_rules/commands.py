"""Integrity: a command that the shell, the system or the program itself refused."""

from correctover_ibex._model.rule import report

# Programs that write `name: message` when they fail, in whatever language, and seldom otherwise.
_UTILITIES = (
    "awk basename bc cat cd chgrp chmod chown cmp comm cp cut date dd df diff dirname du env expr "
    "find gawk grep gunzip gzip head id install join jq kill ln ls mawk md5sum mkdir mktemp mount "
    "mv nl paste ping ps readlink realpath rev rg rm rmdir rsync scp sed seq sha1sum sha256sum "
    "sleep sort split ssh stat sudo tac tail tar tee touch tr uniq unzip useradd wc xargs xz zcat"
)
_SHELL = r"(?:/\S*/|-)?(?:ba|z|da|k)?sh"
_CANNOT = (
    r"(?i:error|fatal|cannot|can['’]t|could not|couldn't|unable|failed|invalid|illegal|unknown"
    r"|unrecognized|missing|no such|bad|not (?:found|installed|a valid))"
)
# An error of the C library ends its line, or stands in brackets.
_ENDS = r"(?:$|[:.,)'\"]| \(| @ | - )"
_SAYS = r"(?:: |\] |\()"

RULES = [
    report(
        "integrity.command_not_found",
        "The shell could not find or start the command.",
        shell=[
            (r": command not found", "bash: jq: command not found"),
            (r"^Command '\S+' not found", "Command 'jq' not found, but can be installed"),
            (r": cannot execute(?: binary file|:)", "./app: cannot execute binary file"),
            (rf"^{_SHELL}: (?:\d+: )?\S+: not found$", "sh: 1: jq: not found"),
            (r": bad interpreter", "./a.sh: /bin/zsh: bad interpreter"),
            (r"executable file not found in", 'exec: "jq": executable file not found in $PATH'),
            (
                r"is not recognized as (?:an internal or external command|(?:the"
                r"|a) name of a cmdlet)",
                "'jq' is not recognized as an internal or external command",
            ),
            (r": (?:Befehl|Kommando) nicht gefunden", "bash: jq: Befehl nicht gefunden"),
            (r": commande introuvable", "bash: jq : commande introuvable"),
            (r": orden no encontrada", "bash: jq: orden no encontrada"),
            (r": no se encontró la orden", "bash: jq: no se encontró la orden"),
            (r": comando não encontrado", "bash: jq: comando não encontrado"),
            (r": comando non trovato", "bash: jq: comando non trovato"),
            (r": команда не найдена", "bash: jq: команда не найдена"),
            (r"未找到命令", "bash: jq：未找到命令"),
            (r"不是内部或外部命令", "'jq' 不是内部或外部命令"),
            (r"コマンドが見つかりません", "bash: jq: コマンドが見つかりません"),
        ],
    ),
    report(
        "integrity.shell_error",
        "The shell could not parse or carry out the command.",
        shell=[
            (rf"^{_SHELL}(?::\d+)?(?:: |：)", "bash: cd: too many arguments"),
            (
                r": (?:syntax error(?: near|: unexpected| in expr)|unexpected EOF while looking)",
                "a: line 2: syntax error near unexpected token",
            ),
            (
                r": (?:Syntax error: |[bB]ad substitution$|unbound variable$"
                r"|ambiguous redirect$)",
                "a: line 2: HOST: unbound variable",
            ),
            (r"^\S+\.sh: line \d+: ", "build.sh: line 4: exit: too many arguments"),
            (r"^The syntax of the command is incorrect", "The syntax of the command is incorrect."),
            (r"(?i)\A\s*(?:malformed|invalid|unknown|unrecognized) command\b", "Malformed command"),
        ],
        unless=r"warning:|no job control|cannot set terminal process group|^\S+: /\S+$",
    ),
    report(
        "integrity.bad_usage",
        "A program rejected its options or arguments.",
        shell=[
            (
                r"""^(?:Try|See|Run) ['`‘"][\w ./-]+ (?:--help|-h|help)\b[^\n]*(?:information"""
                r"|usage|'\.$)",
                "Try 'ls --help' for more information.",
            ),
            (
                r"^[\w./-]+: (?:invalid|illegal|unrecognized|unknown) option\b",
                "rm: invalid option -- 'o'",
            ),
            (r"^[\w./-]+(?: [\w-]+)?: error: ", "job.py: error: too few arguments"),
            (r"""^(?i:unknown (?:option|flag|argument|command)):? ['"-]""", "unknown flag: --al"),
            (r"^flag provided but not defined", "flag provided but not defined: -x"),
            (r"^Unrecognized option: ", "Unrecognized option: -x"),
            (r": bad option: ", "node: bad option: --x"),
        ],
        brief=[(r"\A[Uu]sage: (?:\S+ ){1,2}<", "Usage: job <file>")],
    ),
    report(
        "integrity.program_error",
        "A program in the command wrote a diagnostic under its own name.",
        program=[
            (rf"^(?:/\S*/)?(?:{'|'.join(_UTILITIES.split())})(?:: |：)", "tar: Fehler beim Lesen"),
            (rf"^[\w./+-]+: (?:.*[ :])?{_CANNOT}\b", "python: can't open file 'job.py'"),
        ],
        unless=r"Removing leading|(?i:binary file)|created directory"
        r"|file truncated|^\S+ (?:/\S+|\d+|sending|in directory .*)$",
    ),
    report(
        "integrity.exit_status",
        "The output says that the command exited with a status other than zero.",
        (
            r"returned (?:a )?non-zero (?:exit status|code)",
            "Command 'ls' returned non-zero exit status 2.",
        ),
        shell=[
            (
                r"(?i)^[\[(<]?(?:(?:the )?(?:command|process|script|program|task|job"
                r"|execution) (?:\w+ ){1,2}with )?(?:exit|return)[ _]?(?:code|status)(?:[:=>] ?"
                r"| )-?[1-9]\d*\b",
                "Exit code: 1",
            ),
            (r"^Command failed: ", "Command failed: npm ci"),
            (
                r"(?i)\b(?:exited|failed|terminated) with (?:(?:exit|error|return) )?(?:code"
                r"|status):? -?[1-9]\d{0,2}\b",
                "The build exited with code 2",
            ),
        ],
    ),
    report(
        "integrity.missing_file",
        "A file or directory does not exist, or is not of the kind needed.",
        (
            rf"{_SAYS}(?:[Nn]o such file or directory|Not a directory|Directory not empty"
            rf"|File exists|File name too long){_ENDS}",
            "open a.txt: no such file or directory",
        ),
        (r"\] Is a directory", "[Errno 21] Is a directory"),
        (r"\b(?:ENOENT|EISDIR|ENOTDIR|EEXIST): ", "EISDIR: illegal operation on a directory"),
        (
            r"The system cannot find the (?:file|path) specified",
            "The system cannot find the path specified.",
        ),
    ),
    report(
        "integrity.permission_denied",
        "The operating system denied access.",
        (
            rf"{_SAYS}(?:[Pp]ermission denied|Operation not permitted"
            rf"|Read-only file system){_ENDS}",
            "a.txt: Permission denied",
        ),
        (r"\b(?:EACCES|EPERM|EROFS): ", "EPERM: operation not permitted"),
        (r"^Access is denied", "Access is denied."),
        (r"^Permission denied(?:$|[.:,]| \()", "Permission denied (publickey)."),
        (r"is not in the sudoers", "kim is not in the sudoers file."),
    ),
    report(
        "integrity.resource_exhausted",
        "A disk is full, or a port, lock or other resource is not free.",
        (
            rf"{_SAYS}(?i:no space left on device|disk quota exceeded|too many open files"
            rf"|address already in use|device or resource busy|argument list too long){_ENDS}",
            "write: No space left on device",
        ),
        (r"\b(?:ENOSPC|EMFILE|EADDRINUSE|EBUSY): ", "listen EADDRINUSE: port 80"),
    ),
    report(
        "integrity.version_control_error",
        "Git or patch refused the operation or left a conflict.",
        (r"^CONFLICT \(", "CONFLICT (content): Merge conflict in a.py"),
        (r"^ ! \[(?:remote )?rejected\]", " ! [rejected] main -> main"),
        (r"^Automatic merge failed", "Automatic merge failed; fix conflicts"),
        (r"^Hunk #\d+ FAILED", "Hunk #1 FAILED at 3."),
        (r"^\d+ out of \d+ hunks? (?:FAILED|ignored)", "1 out of 2 hunks FAILED"),
        (r"^patch: \*\*\*\* ", "patch: **** malformed patch at line 4"),
        (r"^can't find file to patch", "can't find file to patch at input line 3"),
        (r"^merge: \S+ - not something we can merge", "merge: dev - not something we can merge"),
        shell=[
            (r"^fatal: ", "fatal: not a git repository"),
            (r"^致命错误：", "致命错误：不是 git 仓库"),
            (r"^git: '\S+' is not a git command", "git: 'psuh' is not a git command."),
            (r"^abort: ", "abort: no repository found"),
        ],
    ),
    report(
        "latency.timed_out",
        "The output says that the call ran out of time.",
        (r"context deadline exceeded", 'Get "/a": context deadline exceeded'),
        (r"\bDEADLINE_EXCEEDED\b", "status = DEADLINE_EXCEEDED"),
        (r"Timeout \d+ ?ms exceeded", "page.click: Timeout 30000ms exceeded."),
        shell=[
            (
                r"(?i)^\W?(?:the )?(?:command|execution|operation|request|process|script|tool"
                r"|query) (?:execution |has )?timed out\b",
                "Command timed out after 30 s",
            )
        ],
        brief=[
            (r"(?i)\btimed out\b", "The wait for the lock timed out"),
            (
                r"(?i)\Atime-?out(?:\W*\z|: [a-z]| (?:after|while|waiting|exceeded|error))",
                "Timeout after 30 s",
            ),
            (
                r"(?i)\b(?:timeout|time limit|deadline) (?:of \w+ )?(?:exceeded|expired|reached)",
                "Time limit of 5s exceeded",
            ),
        ],
    ),
]
