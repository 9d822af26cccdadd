"""Tells an error that a tool reports from one that it only quotes."""

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._model.rule import Rule, Scope
from correctover_ibex._patterns.keywords import candidates_in
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._patterns.sets import PatternSet
from correctover_ibex._patterns.single import holds, matches
from correctover_ibex._reading.names import words_of_tool
from correctover_ibex._reading.output import json_text
from correctover_ibex._reading.places import line_and_column

_LINES = PatternSet(Scope.LINE)
_OTHERS = PatternSet(Scope.SHELL, Scope.PROGRAM, Scope.PAGE)
_BOTH = PatternSet(Scope.LINE, Scope.SHELL, Scope.PROGRAM, Scope.PAGE)
_BRIEFS = PatternSet(Scope.BRIEF, Scope.DEED)
_ANY = _BOTH.members | _BRIEFS.members
_MAX_BRIEF_BYTES = 400
_MAX_PAGE_BYTES = 16_000
_REACH = 400
# Labels that a tool puts above what it has to say.
_LEAD_IN = lazy_pattern(
    rb"(?i)\s*+(?:(?:#+ )?(?:result|output|observation|stderr|response):?\s*\n|```\w*\n)*+\s*+"
)
# A search hit, a numbered line, a diff, a quotation, a comment, a statement or a commit.
_QUOTATION = lazy_pattern(
    rb"\s*\d+(?:\t|[:|] {2}|\xe2\x86\x92)|\d+[:-]\s*(?:[a-z]|\s\S)"
    rb"|[\w./-]+\.\w+[:-]\d+[:-](?!in )(?:\t| {2}|[^\s\d])"
    rb"|Line \d+:|\[\(|\+ (?!Categ|Fully)|> |[+-](?:\t| {2})|\s*(?:#(?! fail \d)|//|\*) "
    rb"|\s*(?:raise|throw|return(?! code)|def|if|assert|except|catch|echo|print\w*|log\w*\.\w+)[ (]"
    rb"|\[\S+ (?:\S+ )?[0-9a-f]{7,12}\] |HEAD is now at "
)
_LOG_LINE = lazy_pattern(rb"\W?\d{4}-\d\d-\d\d[T ]\d\d:")
_WARNS = lazy_pattern(rb"(?i)warn(?:ing)?\b|\bdeprecat")
_RECOVERS = lazy_pattern(
    rb"(?i)\b(?:retrying|falling back|skipping|ignoring|as expected|non-?fatal"
    rb"|expected (?:error|exception|failure)|(?:raised|rejected|failed|handled|caught) correctly"
    rb"|correctly (?:rais|reject|fail|caught|detect|hand|block|report|identif|thr|refus|return))"
)
_SUCCESS = lazy_pattern(
    rb"(?i)\A(?!.*(?:\bnot|n't|\bnever) (?:\w+ ){0,2}succe)(?s:.*?)\bsucce(?:ssfully|eded)"
    # "Saved search not found" only opens like a success.
    rb"|\A(?!\w+ (?:\w+ ){1,2}\w+\.?\s*\Z)\W*(?:success(?:ful)?|ok|pass(?:ed)?|done|created|sent"
    rb"|saved|updated|added|fixed|resolved|html)\b"
    rb"|\A\W*no (?!element|node)(?:\w+ ){0,2}(?:results?|match(?:es|ing)?|errors?|issues?)\b(?!:)"
    rb"|\b(?:no|0|zero|without) (?:errors?|failures?|failed)"
)
_PASSING_SUMMARY = lazy_pattern(
    rb"(?m)^(?:OK(?: \(.*\))?$|(?:=+ )?\d+ passed(?!.*(?:\d failed|error))|Tests: +\d+ passed"
    rb"|\[INFO\] BUILD SUCCESS|BUILD SUCCESSFUL|Successfully installed"
    rb"|\W*(?i:all (?:\w+ )?(?:tests|checks) passed))"
)
# A record in YAML or the like: what it is, and then its state or its content.
_RECORD = lazy_pattern(
    rb"(?i)(?:- )?(?:(?:\w+[ _])?id_?|name|title|page|subject): .*\n *"
    rb"(?:(?:status|state): (?!.*(?:error|found))|(?:summary|description|body): )"
)
_SEARCH_HIT = lazy_pattern(rb"(?i)title: .*\n(?:url|link|source): http")
_OWN_OPENINGS = (b"Error", b"error", b"Failed", b"parse error", b"Input validation", b"MCP error")
# What an interpreter prints for a value that has no other form.
_PRINTED_VALUE = lazy_pattern(rb"undefined|<[\w.]+ object at \w+>")
_FILTER = lazy_pattern(r"\b(?:[efz]?grep|rg|awk|tail)\b|\.log\b")
_PROGRAM = lazy_pattern(rb"(?:\S*/)?([\w.+]+)")
_IN_COMMAND = lazy_pattern(rb"(?:[\s\"'(`|;&/]|\\n)([\w.+]++)(?=[\s\"'\\);|])")


def _is_short(text: bytes) -> bool:
    return len(text) <= _MAX_BRIEF_BYTES and text.strip().count(b"\n") < 3


def _is_harmless(text: bytes) -> bool:
    return bool(text and (_WARNS.search(text) or _RECOVERS.search(text)))


class _Message:
    def __init__(self, call: Call, text: bytes) -> None:
        self.text = text
        self.request = call.request
        self.call, self.command = call, call.command
        # What a file reader says that is not its file is judged like a search tool's word.
        self.role = "searches" if call.role == "reads_files" else call.role
        is_record = self.role in ("fetches", "searches") and _RECORD.match(text[:_REACH])
        self.short = _is_short(text) and not is_record
        self.asked = json_text(self.request.tool_input)
        self.searches = "search" in words_of_tool(self.request.tool_name)
        self._programs: set[bytes] | None = None

    @property
    def opening(self) -> int:
        lead_in = _LEAD_IN.match(self.text[:_REACH])
        return lead_in.end() if lead_in else 0

    def admits(self, scope: Scope) -> bool:
        """Whether a match in this scope could count at all."""
        if self.searches and _SEARCH_HIT.match(self.text[self.opening : _REACH]):
            return False
        if scope is Scope.DEED:
            return self.call.is_deed and self.admits(Scope.BRIEF)
        if scope is Scope.BRIEF:
            if self.role == "runs" and _PRINTED_VALUE.fullmatch(self.text.strip()):
                return False
            is_own = self.role != "prints" or self._names_an_argument()
            return self.short and is_own and not _SUCCESS.search(self.text)
        if scope is Scope.PAGE:
            if self.role == "searches":
                return b"http" in self.asked and not self.searches
            return self.role != "prints"
        if scope is Scope.LINE and self.role == "prints":
            # One short line may be the tool's own, unless the command picks lines from a file.
            return self.short and not _FILTER.search(self.command or "")
        return True

    def _names_an_argument(self) -> bool:
        if self.command is not None:
            return False
        text = self.text.decode()
        names = (v.rpartition("/")[2] for v in self.call.arguments.values() if isinstance(v, str))
        return any("." in name and name in text for name in names)

    def counts(self, rule: Rule, scope: Scope, start: int, end: int) -> bool:
        text = self.text
        start = end - len(text[start:end].lstrip()) if end - start < _REACH else start
        before = text[max(start - _REACH, 0) : start].rpartition(b"\n")[2]
        line = before + text[start : start + _REACH].partition(b"\n")[0]
        if holds(rule.unless, line):
            return False
        if scope is Scope.PAGE:
            return len(text) <= _MAX_PAGE_BYTES or text[start : start + 6].lower() == b"<title"
        if _QUOTATION.match(line) or (self.role != "runs" and _LOG_LINE.match(line)):
            return False
        if scope in (Scope.BRIEF, Scope.DEED):
            words = text[max(end - 16, 0) : end].strip(b" .:\n")
            is_harmless = _RECOVERS.search(line) or _WARNS.search(line[: len(before) + 12])
            return not (is_harmless or (b" " in words and words in self.asked))
        if scope is Scope.PROGRAM:
            return self._is_running(line) and not _is_harmless(line)
        if _is_harmless(before) or (len(line) > 8 and line.strip() in self.asked):
            return False
        return self._is_own(rule, scope, start - len(before), line)

    def _is_running(self, line: bytes) -> bool:
        program = _PROGRAM.match(line)
        if program is None or (self.role != "runs" and self.command is None):
            return False
        if self._programs is None:
            self._programs = set(_IN_COMMAND.findall(self.asked))
        return program[1] in self._programs

    def _is_own(self, rule: Rule, scope: Scope, start: int, line: bytes) -> bool:
        """Whether the tool itself wrote this line, to judge by its role and the line's place."""
        if self.role == "runs":
            # A run that ends by saying that it passed had only logged the error.
            passed = _PASSING_SUMMARY.search(self.text, max(start, len(self.text) - _REACH))
            return passed is None or rule.id == "integrity.test_failure"
        opens = start <= self.opening
        closes = len(self.text) - start - len(line) < 3
        if self.role == "acts":
            return opens or closes or self.short
        if self.role == "fetches":
            return opens or self.short
        if self.role == "searches":
            return opens and not (self.searches and self.text.count(b"\nhttp") > 1)
        if scope is Scope.SHELL and self.command is not None:
            return opens or closes
        return opens and line.lstrip().startswith(_OWN_OPENINGS)


def _parts(call: Call, text: bytes) -> list[tuple[PatternSet, int, bytes]]:
    """Which patterns could count in which part of a message, with the part's offset."""
    if _is_short(text):
        brief = text.strip()
        return [(_BOTH, 0, text), (_BRIEFS, text.find(brief), brief)]
    if len(text) <= _REACH or call.role == "runs":
        return [(_BOTH, 0, text)]
    if call.role == "prints":
        return [(_OTHERS, 0, text)]
    # Any other tool speaks for itself only at the start or the end.
    parts = [(_LINES, 0, text[:_REACH]), (_OTHERS, 0, text[:_MAX_PAGE_BYTES])]
    if call.role == "acts":
        tail = text.rfind(b"\n", 0, len(text) - 2) + 1
        parts.append((_LINES, tail, text[tail : tail + _REACH]))
    return parts


def check(call: Call, text: bytes, path: str | None, candidates: int | None) -> list[Hit]:
    """A hit for each rule that has a match which counts in a message of the tool's."""
    if candidates is not None:
        may_be_brief = len(text) <= _MAX_BRIEF_BYTES
        if may_be_brief and text[:1].isspace():  # a brief reply is read without its indent
            candidates |= candidates_in(text.lstrip())
        if not candidates & (_ANY if may_be_brief else _BOTH.members):
            return []
    message = None
    hits: dict[str, Hit] = {}
    for patterns, offset, part in _parts(call, text):
        for rule, pattern in patterns.scan(part, candidates):
            message = message or _Message(call, text)
            if rule.id in hits or not message.admits(pattern.scope):
                continue
            for match in matches(pattern.text, part):
                start, end = match.span()
                if message.counts(rule, pattern.scope, offset + start, offset + end):
                    hits[rule.id] = Hit(rule, path or line_and_column(text, offset + start))
                    break
    return list(hits.values())
