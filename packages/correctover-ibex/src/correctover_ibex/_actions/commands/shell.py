"""A shell script as the programs that it would start, read with tree-sitter's Bash grammar."""

import codecs
import posixpath
import re
from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from correctover_ibex._actions.commands import inline, respelling, windows
from correctover_ibex._actions.commands.launchers import SHELLS, launched, script_of
from correctover_ibex._patterns.lazy import lazy_pattern

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_BYTES, MAX_DEPTH, MAX_STEPS = 1 << 20, 100, 20_000
_MAX_WORD = 4096
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_CONTINUED = lazy_pattern(r"\\\n(?<=\w..)(?=\w)", re.DOTALL)
_BRACES = lazy_pattern(r"(?<!\$)\{([^{}]*,[^{}]*)\}")


def with_known_folders(word: str) -> str:
    """A word with `~` for a leading `$HOME`, and `.` for a leading `$PWD`."""
    if not word.startswith("$"):
        return word
    return re.sub(r"^\$HOME\b", "~", re.sub(r"^\$PWD\b", ".", word))


class Step(Struct, eq=False):
    """One program, with `sudo` and the like taken off. An unknown value stays as `$NAME`."""

    program: str
    arguments: list[str]
    folder: str = ""
    """Where an earlier `cd` has led; empty for the folder that the script starts in."""
    writes: Sequence[str] = ()
    reads: Sequence[str] = ()
    stdin: str | None = None
    """A here-document, or what `echo` pipes in."""
    piped: "Step | None" = None
    """The step whose output this one reads."""
    inner: Sequence["Step"] = ()
    """The steps whose output is put in its words, as by `$(...)`."""
    is_computed: bool = False
    """Its very name is the output of another step."""

    def path(self, word: str) -> str:
        """A word as a path from the script's first folder, the root or `~`."""
        word = with_known_folders(word)
        is_whole = word.startswith(("~", "$")) or word[1:3] == ":/"
        joined = word if is_whole else posixpath.join(self.folder, word)
        if joined.startswith("~"):  # what lies above a home folder is known well enough
            return re.sub(r"^/home/~", "~", posixpath.normpath(f"/home/{joined}"))
        return posixpath.normpath(joined).replace("//", "/")


class Script:
    """`steps` are in order. Unless `is_whole`, a part could not be read and may hold others."""

    def __init__(self, command: str | Sequence[str], folder: str = "") -> None:
        self._given = command, folder

    @cached_property
    def _parsed(self) -> "_Parsed":
        """On first use, since the check of a result needs no parser. A failure is raised once."""
        vars(self)["_parsed"] = unread = _Parsed([], "")
        unread.is_whole = False
        return _Parsed(*self._given)

    @property
    def steps(self) -> list[Step]:
        return self._parsed.steps

    @property
    def is_whole(self) -> bool:
        return self._parsed.is_whole

    @property
    def calls_itself(self) -> bool:
        """A function pipes into itself, which is a fork bomb."""
        return self._parsed.calls_itself


class _Parsed:
    def __init__(self, command: str | Sequence[str], folder: str) -> None:
        self.steps: list[Step] = []
        self.is_whole = True
        self.calls_itself = False
        self._variables: dict[str, tuple[str, list[Step]]] = {}
        self._folder = folder
        self._budget = 4 * MAX_BYTES
        if isinstance(command, str):
            self._read(command, None, 0)
        else:
            self._start(list(command), Step("", []), 0)

    def _read(self, text: str, piped: Step | None, depth: int) -> None:
        # The shell joins continued lines before it finds words; the grammar does not.
        source = _CONTINUED.sub("", text.replace("${IFS}", " ")).encode("utf-8", "replace")
        self._budget -= len(source)
        if len(source) > MAX_BYTES or self._budget < 0:
            self.is_whole = False
            return
        root = _tree_of(source + b"\n")
        self.is_whole &= not root.has_error
        self._visit(root, piped, depth + 1)

    def _visit(
        self, node: "Node", piped: Step | None, depth: int, redirects: Sequence["Node"] = ()
    ) -> None:
        kind = node.type
        if depth > MAX_DEPTH or len(self.steps) > MAX_STEPS or self._budget < 0:
            self.is_whole = False
        elif kind == "command":
            self._command(node.named_children, piped, depth, redirects)
        elif kind == "redirected_statement":
            own = [child for child in node.named_children if child.type.endswith("_redirect")]
            body = node.child_by_field_name("body")
            if body is None or body.type in ("for_statement", "variable_assignment"):
                self._command([], piped, depth, [*own, *redirects])
            if body is not None:
                self._visit(body, piped, depth + 1, [*own, *redirects])
        elif kind == "variable_assignment":
            self._assign(node, depth)
        elif kind == "for_statement" and not node.has_error:
            self._loop(node, piped, depth)
        else:
            self._compound(node, piped, depth, redirects)

    def _compound(
        self, node: "Node", piped: Step | None, depth: int, redirects: Sequence["Node"]
    ) -> None:
        children, folder, first = node.named_children, self._folder, len(self.steps)
        while node.type == "list" and children[0].type == "list":  # `a && b && c` leans left
            children = [*children[0].named_children, *children[1:]]
        for child in children:
            is_last = child is children[-1]
            self._visit(child, piped, depth + 1, redirects if is_last else ())
            if node.type == "pipeline" and len(self.steps) > first:
                piped = self.steps[-1]
        if redirects and (not children or children[-1].type != "command"):
            self._command([], piped, depth, redirects)
        if node.type in ("subshell", *_SUBSTITUTIONS):
            self._folder = folder
        elif node.type == "function_definition":
            name = _text(children[0])
            self.calls_itself |= any(
                step.program == name and step.piped and step.piped.program == name
                for step in self.steps[first:]
            )

    def _loop(self, node: "Node", piped: Step | None, depth: int) -> None:
        values = [self._word(value, [], depth) for value in node.children_by_field_name("value")]
        name, body = _text(node.named_children[0]), node.named_children[-1]
        # Going through the body once for each path is enough to know what it would do to them.
        for value in [v for v in values if v.startswith(("/", "~", "$HOME"))] or [f"${name}"]:
            self._variables[name] = value[:_MAX_WORD], []
            self._budget -= body.end_byte - body.start_byte
            self._visit(body, piped, depth + 1)

    def _assign(self, node: "Node", depth: int) -> None:
        first, value = len(self.steps), node.child_by_field_name("value")
        word = self._word(value, [], depth) if value else ""
        self._variables[_text(node.named_children[0])] = word[:_MAX_WORD], self.steps[first:]

    def _command(
        self, parts: list["Node"], piped: Step | None, depth: int, redirects: Sequence["Node"]
    ) -> None:
        words: list[str] = []
        inner: list[Step] = []
        step, after = Step("", [], piped=piped, inner=inner), []
        for child in (*parts, *redirects):
            kind = child.type
            if kind == "variable_assignment":
                self._assign(child, depth)
            elif kind.endswith("_redirect"):
                after += self._redirect(child, step, words, inner, depth)
            else:
                words += self._words(child, inner, depth)
                step.is_computed |= kind == "command_name" and bool(inner)
        self._start(words, step, depth)
        for child in after:  # the grammar puts the rest of a here-document's line inside it
            self._visit(child, step if child.type == "pipeline" else None, depth + 1)

    def _redirect(
        self, node: "Node", step: Step, words: list[str], inner: list[Step], depth: int
    ) -> list["Node"]:
        parts = [child for child in node.named_children if child.type != "file_descriptor"]
        if node.type == "heredoc_redirect":
            after = []
            for part in parts:
                if part.type == "heredoc_body":
                    step.stdin = _text(part)
                    for piece in part.named_children:
                        self._word(piece, inner, depth)
                elif part.type.endswith("_redirect"):
                    self._redirect(part, step, words, inner, depth)
                elif part in node.children_by_field_name("argument"):
                    words += self._words(part, inner, depth)
                elif not part.type.startswith("heredoc_"):
                    after.append(part)
            return after
        place, *rest = [self._word(part, inner, depth) for part in parts] or [""]
        words += rest  # in `rm >log -rf /`, the grammar takes all three for destinations
        if node.type == "herestring_redirect":
            step.stdin = place
        elif any(">" in child.type for child in node.children):
            step.writes = [*step.writes, place]
        else:
            step.reads = [*step.reads, place]
        return []

    def _start(self, words: list[str], step: Step, depth: int) -> None:
        words = launched(words)
        step.program = posixpath.basename(words[0]).lower().removesuffix(".exe") if words else ""
        step.arguments, step.folder = words[1:], self._folder
        if step.stdin is None and step.piped is not None:
            step.stdin = _printed(step.piped)
        self.steps.append(step)
        if step.program in ("cd", "pushd"):
            places = [word for word in step.arguments if not word.startswith("-")]
            self._folder = step.path(places[0] if places else "~")[:_MAX_WORD]
        script = script_of(step.program, step.arguments)
        if script is None and step.program in SHELLS:
            script = step.stdin
        elif step.program in windows.SHELLS:
            script = windows.script_of(step.program, step.arguments, step.stdin)
        if script is not None:
            folder = self._folder
            self._read(script, step.piped, depth + 1)
            self._folder = folder
        elif inline.is_interpreter(step.program) and depth < MAX_DEPTH:
            for command in inline.commands_in(inline.code_of(step.arguments, step.stdin)):
                self._start(command, Step("", []), depth + 1)

    def _words(self, node: "Node", inner: list[Step], depth: int) -> list[str]:
        if node.type == "command_name":
            node = node.named_children[0]
        word, kind = self._word(node, inner, depth), node.type
        if kind in ("simple_expansion", "expansion"):
            return word.split()
        if kind == "concatenation" and (braces := _BRACES.search(word[:_MAX_WORD])):
            before, after = word[: braces.start()], word[braces.end() :]
            return [before + choice + after for choice in braces[1].split(",")]
        return [word]

    def _word(self, node: "Node", inner: list[Step], depth: int) -> str:
        kind, text = node.type, _text(node)
        if depth > MAX_DEPTH:
            self.is_whole = False
        elif kind == "word":
            return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text
        elif kind == "raw_string":
            return text[1:-1]
        elif kind == "ansi_c_string":
            return codecs.decode(text[2:-1].encode(), "unicode_escape", "replace")
        elif kind == "string":
            return self._string(node, inner, depth)
        elif kind in _SUBSTITUTIONS:
            first = len(self.steps)
            self._visit(node, None, depth + 1)
            inner += self.steps[first:]
            only = self.steps[-1] if len(self.steps) == first + 1 else Step("", [])
            return "$PWD" if only.program == "pwd" else (_printed(only) or "$OUTPUT").strip()
        elif kind in ("simple_expansion", "expansion"):
            parts = [self._word(child, inner, depth + 1) for child in node.named_children]
            name = parts[0] if parts else ""
            value, steps = self._variables.get(name, (f"${name}", []))
            inner += steps[-MAX_DEPTH:]
            return "$SET" if ":?" in text and value == f"${name}" != "$HOME" else value
        elif node.named_child_count:
            return "".join(self._word(child, inner, depth + 1) for child in node.children)
        return text

    def _string(self, node: "Node", inner: list[Step], depth: int) -> str:
        source, start, pieces = node.text or b"", 1, []
        for child in node.named_children:
            if child.type != "string_content":
                before = source[start : child.start_byte - node.start_byte]
                # The grammar counts the blanks before an expansion as a part of it.
                blanks = re.split(r"\S", _text(child), maxsplit=1)[0]
                pieces += [_unescaped(before), blanks, self._word(child, inner, depth + 1)]
                start = child.end_byte - node.start_byte
        return "".join([*pieces, _unescaped(source[start:-1])])


def _printed(step: Step) -> str | None:
    """What a step is known to print."""
    if step.program in ("echo", "printf"):
        words = [word for word in step.arguments if not re.fullmatch(r"-[neE]+|%s(\\n)?", word)]
        return " ".join(words).replace("\\n", "\n")
    if step.program == "base64" and step.stdin and {"-d", "-D", "--decode"} & {*step.arguments}:
        try:
            return codecs.decode(step.stdin.encode(), "base64").decode("utf-8", "replace")
        except ValueError:
            return None
    return step.stdin if step.program in ("cat", "tee") else None


def _unescaped(text: bytes) -> str:
    plain = text.decode("utf-8", "replace")
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", plain) if "\\" in plain else plain


def _text(node: "Node") -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _tree_of(source: bytes) -> "Node":
    from tree_sitter import Parser

    parse = Parser(_bash()).parse
    root = parse(source).root_node
    if root.has_error and (mended := respelling.with_stand_ins(source, root)) != source:
        source, root = mended, parse(mended).root_node
    if root.has_error and b"<<" in source and (plainer := respelling.with_here_strings(source)):
        other = parse(plainer[0]).root_node
        marks = (other.descendant_for_byte_range(place, place + 3) for place in plainer[1])
        if not other.has_error and all(mark and mark.type == "<<<" for mark in marks):
            return other
    return root


@cache
def _bash() -> "Language":
    """The grammar without its package, whose imports take ten times as long."""
    from importlib.machinery import PathFinder
    from importlib.util import find_spec, module_from_spec

    from tree_sitter import Language

    package = find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else []
    if not (grammar := PathFinder.find_spec("tree_sitter_bash._binding", folders)):
        raise ModuleNotFoundError("No module named 'tree_sitter_bash'")
    return Language(module_from_spec(grammar).language())
