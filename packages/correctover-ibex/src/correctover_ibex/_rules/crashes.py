"""Integrity: a program that died, did not build, or failed its tests."""

from correctover_ibex._model.rule import report

_COUNT = r"[1-9]\d*"

RULES = [
    report(
        "integrity.python_traceback",
        "A Python program ended in an exception.",
        r"(?:^|\S ?)Traceback \(most recent call last\):?[ \t]*(?:$|File|Cell)",
        r"^(?:Syntax|Indentation|Tab)Error: |^Fatal Python error: |^\S+: No module named ",
    ),
    report(
        "integrity.jvm_exception",
        "A Java, Kotlin or Scala program ended in an exception.",
        r'^Exception in thread "|^(?:Caused by: )?(?:[a-z]\w*\.){2,}\w*(?:Exception|Error)(?::|$)',
    ),
    report(
        "integrity.javascript_exception",
        "A JavaScript program ended in an exception.",
        r"^Uncaught (?:\(in promise\)|\w*Error)|^node:internal/|UnhandledPromiseRejection",
        r"^ +at .*\(node:internal/|^Node\.js v\d+\.\d+\.\d+\s*\z",
    ),
    report(
        "integrity.dotnet_exception",
        "A .NET program ended in an exception.",
        r"^Unhandled [eE]xception[.:]|^(?:System|Microsoft)\.[\w.]*Exception(?::| \()",
    ),
    report(
        "integrity.go_panic",
        "A Go program panicked.",
        r"^panic: |^goroutine \d+ \[running\]:",
    ),
    report(
        "integrity.rust_panic", "A Rust program panicked.", r"^thread '\S+' (?:\(\d+\) )?panicked"
    ),
    report(
        "integrity.ruby_exception",
        "A Ruby program ended in an exception.",
        r"^[^\s:]+:\d+:in [`'][^'\n]+': |^\S+\.rb:\d+: syntax error",
    ),
    report(
        "integrity.php_error",
        "A PHP program ended in a fatal error.",
        r"^(?:PHP |<b>)?(?:Fatal|Parse) error(?:</b>)?: ",
    ),
    report(
        "integrity.powershell_error",
        "PowerShell wrote an error record.",
        shell=(
            r"^\s*\+ (?:CategoryInfo|FullyQualifiedErrorId) +: |^At line:\d+ char:\d+",
            r"^(?:Get|Set|New|Remove|Invoke|Import|Copy|Move|Start|Stop)-[A-Z]\w+ ?: ",
        ),
        unless=r"^Set-Cookie",
    ),
    report(
        "integrity.script_error",
        "An R, Perl, Lua, Tcl, Julia or Elixir script died.",
        r"^Execution halted$|^Error in [\w.]+\(|^stack traceback:$|^Stacktrace:$|^\*\* \([\w.]+\) ",
        r"^    while executing$|aborted due to compilation errors|^Can't locate \S+ in @INC",
        r" at \S+ line \d+(?:, <\w+> line \d+)?\.\s*\z",
        unless=r"^Use of uninitialized|isn't numeric|^Wide character",
    ),
    report(
        "integrity.native_crash",
        "A process was ended by a signal or a failed assertion.",
        r"(?:^|: |\d +)(?:Segmentation fault|Bus error|Illegal instruction"
        r"|Floating point exception)"
        r"(?:$|:| \(core|  )|\(core dumped\)|^Aborted$|^terminate called ",
        r"ERROR: \w+Sanitizer|: Assertion `|\*\*\* stack smashing|^(?:free|malloc)\(\): ",
        r"(?:[Kk]illed by|[Tt]erminated by|received) signal:? "
        r"(?:SIG(?:SEGV|ABRT|KILL|BUS)|9|11|6)\b",
    ),
    report(
        "integrity.out_of_memory",
        "A process ran out of memory.",
        r"^Killed$|\d Killed  |^MemoryError\b|heap out of memory|CUDA out of memory|^OOMKilled",
        r": Cannot allocate memory|^(?i:out of memory)\b",
    ),
    report(
        "integrity.compile_error",
        "A compiler, type checker or linter rejected the code.",
        r"^[^\s:]+:\d+(?::\d+)?: (?:fatal )?(?:error|Fehler|erreur|错误|エラー) ?[:：]",
        r"^error\[E\d+\]: |\berror (?:TS|CS|C|LNK|MSB|NU|NETSDK)\d{4,5}: "
        r"|^(?:vet: )?\S+\.go:\d+:\d+: ",
        r": undefined reference to |^collect2: error|^! (?:LaTeX Error|Undefined control sequence)",
        rf"^Found {_COUNT} errors?\b|^✖ \d+ problems? \({_COUNT} error|^e: \S+\.kts?:",
        rf"^{_COUNT} files? would be reformatted|^\[warn\] Code style issues found",
    ),
    report(
        "integrity.build_failure",
        "A build ended in failure.",
        r"^g?make(?:\[\d+\])?: \*\*\* |\bBUILD FAIL(?:URE|ED)\b|^Build (?:FAILED|failed)",
        r"^CMake Error|^ninja: (?:build stopped|error)|^Failed to compile|^FAILURE: Build failed",
        r"^rake aborted!|^\*\* (?:BUILD|ARCHIVE) FAILED|^error during build",
        r"^\[ERROR\] (?:Failed to execute goal|COMPILATION ERROR|The goal you)",
    ),
    report(
        "integrity.test_failure",
        "A test run ended with failures.",
        r"^FAILED(?: \((?:failures|errors)=| \S+::)|^--- FAIL: |^FAIL(?:\t| +\S+\.\w|: \w+ \()",
        rf"^(?:=+ | *Tests?:? +|Test Suites: +)?{_COUNT} (?:failed|errors? in \d)",
        rf"^test result: FAILED|^ +{_COUNT} failing$|^not ok \d|^FAILURES!|^Failed! +- ",
        rf"^\d+ (?:examples?|tests?|runs, \d+ assertions), {_COUNT} failure|^# fail {_COUNT}",
        rf"Tests run: \d+, Failures: (?:{_COUNT}|0, Errors: {_COUNT})",
        rf"^(?:=+ )?(?:\d+ [a-z]+, )+{_COUNT} (?:errors? in \d|failed in \d)|^(?:=+ )?no tests ran",
        r"^ERRORS!|^The following tests FAILED|^There (?:was 1|were \d+) (?:failure|error)",
        rf"tests finished: \d+ passed, {_COUNT} (?:failed|exception)",
        unless=r"# (?:TODO|SKIP)",
    ),
    report(
        "integrity.package_failure",
        "A package manager could not install or resolve what it was asked for.",
        r"^npm (?:ERR!|error) |^ ?ERR_PNPM_|^error [A-Z][a-z']+ [a-z]",
        r"^E: [A-Z]|^ERROR: (?:Could not (?:find a version|install)|No matching distribution)",
        r"^ *× (?:No solution found|Failed to)|^Could not find gem |^Your requirements could not",
        r"^WARNING: Package\(s\) not found",
        r"^go: (?:cannot find|go\.mod file not found|module \S+: )|no required module provides",
    ),
]
