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
        shell=(
            r": command not found|^Command '\S+' not found|: cannot execute(?: binary file|:)",
            rf"^{_SHELL}: (?:\d+: )?\S+: not found$|: bad interpreter|executable file not found in",
            r"is not recognized as (?:an internal or external command|(?:the|a) name of a cmdlet)",
            r": (?:Befehl|Kommando) nicht gefunden|: commande introuvable|: orden no encontrada",
            r": no se encontró la orden|: comando não encontrado|: comando non trovato",
            r": команда не найдена|未找到命令|不是内部或外部命令|コマンドが見つかりません",
        ),
    ),
    report(
        "integrity.shell_error",
        "The shell could not parse or carry out the command.",
        shell=(
            rf"^{_SHELL}(?::\d+)?(?:: |：)",
            r": (?:syntax error(?: near|: unexpected| in expr)|unexpected EOF while looking)",
            r": (?:Syntax error: |[bB]ad substitution$|unbound variable$|ambiguous redirect$)",
            r"^\S+\.sh: line \d+: |^The syntax of the command is incorrect",
            r"(?i:\A\s*(?:malformed|invalid|unknown|unrecognized) command\b)",
        ),
        unless=r"warning:|no job control|cannot set terminal process group|^\S+: /\S+$",
    ),
    report(
        "integrity.bad_usage",
        "A program rejected its options or arguments.",
        shell=(
            r"^(?:Try|See|Run) ['`‘\"][\w ./-]+ "
            r"(?:--help|-h|help)\b[^\n]*(?:information|usage|'\.$)",
            r"^[\w./-]+: (?:invalid|illegal|unrecognized|unknown) option\b",
            r"^[\w./-]+(?: [\w-]+)?: error: "
            r"|^(?i:unknown (?:option|flag|argument|command)):? ['\"-]",
            r"^flag provided but not defined|^Unrecognized option: |: bad option: ",
        ),
        brief=(r"\A[Uu]sage: (?:\S+ ){1,2}<",),
    ),
    report(
        "integrity.program_error",
        "A program in the command wrote a diagnostic under its own name.",
        program=(
            rf"^(?:/\S*/)?(?:{_UTILITIES.replace(' ', '|')})(?:: |：)",
            rf"^[\w./+-]+: (?:.*[ :])?{_CANNOT}\b",
        ),
        unless=r"Removing leading|(?i:binary file)|created directory"
        r"|file truncated|^\S+ (?:/\S+|\d+|sending|in directory .*)$",
    ),
    report(
        "integrity.exit_status",
        "The output says that the command exited with a status other than zero.",
        r"returned (?:a )?non-zero (?:exit status|code)",
        shell=(
            r"(?i:^[\[(<]?(?:(?:the )?(?:command|process|script|program|task|job|execution) "
            r"(?:\w+ ){1,2}with )?(?:exit|return)[ _]?(?:code|status)(?:[:=>] ?| )-?[1-9]\d*\b)",
            r"^Command failed: ",
            r"(?i:\b(?:exited|failed|terminated) with (?:(?:exit|error|return) )?(?:code|status):? "
            r"-?[1-9]\d{0,2}\b)",
        ),
    ),
    report(
        "integrity.missing_file",
        "A file or directory does not exist, or is not of the kind needed.",
        rf"{_SAYS}(?:[Nn]o such file or directory|Not a directory|Directory not empty"
        rf"|File exists|File name too long){_ENDS}",
        r"\] Is a directory|\b(?:ENOENT|EISDIR|ENOTDIR|EEXIST): ",
        r"The system cannot find the (?:file|path) specified",
    ),
    report(
        "integrity.permission_denied",
        "The operating system denied access.",
        rf"{_SAYS}(?:[Pp]ermission denied|Operation not permitted|Read-only file system){_ENDS}",
        r"\b(?:EACCES|EPERM|EROFS): |^Access is denied|^Permission denied(?:$|[.:,]| \()"
        r"|is not in the sudoers",
    ),
    report(
        "integrity.resource_exhausted",
        "A disk is full, or a port, lock or other resource is not free.",
        rf"{_SAYS}(?i:no space left on device|disk quota exceeded|too many open files"
        rf"|address already in use|device or resource busy|argument list too long){_ENDS}",
        r"\b(?:ENOSPC|EMFILE|EADDRINUSE|EBUSY): ",
    ),
    report(
        "integrity.version_control_error",
        "Git or patch refused the operation or left a conflict.",
        r"^CONFLICT \(|^ ! \[(?:remote )?rejected\]|^Automatic merge failed|^Hunk #\d+ FAILED",
        r"^\d+ out of \d+ hunks? (?:FAILED|ignored)|^patch: \*\*\*\* |^can't find file to patch",
        r"^merge: \S+ - not something we can merge",
        shell=(r"^fatal: |^致命错误：|^git: '\S+' is not a git command|^abort: ",),
    ),
    report(
        "latency.timed_out",
        "The output says that the call ran out of time.",
        r"context deadline exceeded|\bDEADLINE_EXCEEDED\b|Timeout \d+ ?ms exceeded",
        shell=(
            r"(?i:^\W?(?:the )?(?:command|execution|operation|request|process|script|tool|query) "
            r"(?:execution |has )?timed out\b)",
        ),
        brief=(
            r"(?i:\btimed out\b|\Atime-?out(?:\W*\z|: [a-z]| "
            r"(?:after|while|waiting|exceeded|error)))",
            r"(?i:\b(?:timeout|time limit|deadline) (?:of \w+ )?(?:exceeded|expired|reached))",
        ),
    ),
]
