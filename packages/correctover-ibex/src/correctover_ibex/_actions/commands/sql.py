"""What SQL destroys or writes, read with sqlparse's lexer so strings and comments stay text."""

import re
from collections.abc import Iterator
from itertools import takewhile

from correctover_ibex._patterns.lazy import lazy_pattern

MAX_LENGTH = 1 << 20
_WRITING = {"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "UPSERT", "GRANT", "CALL", "COPY"}
_WRITING |= {"CREATE", "ALTER", "EXEC", "EXECUTE"}
_MAY_WRITE = lazy_pattern(f"(?i){'|'.join(_WRITING)}")
_MAY_DESTROY = lazy_pattern(r"(?i)drop|truncate|delete|update")
_HOLDS_DATA = {"TABLE", "TABLES", "DATABASE", "SCHEMA", "KEYSPACE", "TABLESPACE", "OWNED"}
_HOLDS_DATA |= {"COLUMN", "PARTITION"}
_HOLDS_NONE = {"CONSTRAINT", "INDEX", "KEY", "PRIMARY", "FOREIGN", "DEFAULT", "NOT", "CHECK"}
_HOLDS_NONE |= {"IDENTITY", "EXPRESSION"}
# After these, DELETE and UPDATE name an event, a right or a lock.
_NO_STATEMENT = {"ON", "FOR", "KEY", "DO", "BEFORE", "AFTER", "OF", "OR", "GRANT", "REVOKE", ","}
_NO_STATEMENT |= {".", "EXPLAIN", "MATCHED", "SELECT", "DENY"}
_RUNS_TEXT = {"EXEC", "EXECUTE", "IMMEDIATE", "DO", "SP_EXECUTESQL", "PREPARE"}
_CONSTANTS = {"TRUE", "FALSE", "NOT", "NULL", "IS", "AND", "LIKE", "IN", "BETWEEN"}
_ENDS_CLAUSE = {"RETURNING", "ORDER", "LIMIT"}
_MAX_NESTING = 4


def destroys(sql: str, depth: int = 0) -> bool:
    """Whether it drops or empties a table, or deletes or overwrites every row of one."""
    if not _MAY_DESTROY.search(sql):
        return False
    return depth > _MAX_NESTING or any(_destroys(words, depth) for words in _readings(sql))


def written_values(sql: str) -> set[str]:
    """The strings and numbers in the statements that change something."""
    if len(sql) > MAX_LENGTH or not _MAY_WRITE.search(sql):
        return set()
    writing = [words for words in _readings(sql) if _writes(words)]
    return {word.strip("'\"") for words in writing for word in words if word[0] in "'\"0123456789"}


def _writes(words: list[str]) -> bool:
    return any(
        word in _WRITING and before != "FOR" and (word, after) != ("REPLACE", "(")
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
    )


def _readings(sql: str) -> Iterator[list[str]]:
    """Databases disagree on `\\'`, `#` and `/*! */`, so the text is read both ways."""
    for text in {sql, re.sub(r"[\\#]|/\*!\d*|\$\w*\$", " ", sql)}:
        yield from _statements(text)


def _statements(sql: str) -> Iterator[list[str]]:
    from sqlparse import lexer, tokens

    words: list[str] = []
    for kind, text in lexer.tokenize(sql):  # type: ignore[no-untyped-call]
        if kind in tokens.Literal or text.startswith(("`", "[")):
            words.append(text)
        elif text == ";":
            yield words
            words = []
        elif kind not in tokens.Comment:
            words += text.upper().split()
    yield words


def _destroys(words: list[str], depth: int) -> bool:
    alters, merges = "ALTER" in words, "MERGE" in words
    for index, word in enumerate(words):
        before = words[index - 1] if index else ""
        after = words[index + 1] if index + 1 < len(words) else ""
        if word == "DROP":
            if after in _HOLDS_DATA or (alters and after not in _HOLDS_NONE):
                return True
        elif word[0] != "'" and (before in _NO_STATEMENT or (merges and before == "THEN")):
            continue
        elif word == "TRUNCATE":
            if after not in ("(", ""):
                return True
        elif word in ("DELETE", "UPDATE"):
            if _hits_every_row(word, list(_clause(words, index + 1)), before):
                return True
        elif word.startswith("'") and _is_run(words, index) and destroys(word[1:-1], depth + 1):
            return True
    return False


def _is_run(words: list[str], index: int) -> bool:
    """Whether a string is given to the database to run."""
    return not _RUNS_TEXT.isdisjoint(words[max(index - 3, 0) : index])


def _clause(words: list[str], start: int) -> Iterator[str]:
    """The words up to the end of the brackets that they are in. Inner brackets are one word."""
    depth, inner = 0, []
    for index in range(start, len(words)):
        word = words[index]
        depth += (word == "(") - (word == ")")
        if depth < 0 or (depth == 0 and word in ("DELETE", "UPDATE")):
            return
        if depth == 0 and word != ")":
            yield word
        elif word not in "()":
            inner.append(word)
        elif depth == 0:
            yield "TRUE" if _is_always_so(inner) else "SUBQUERY"
            inner = []


def _hits_every_row(verb: str, clause: list[str], before: str) -> bool:
    is_statement = "SET" in clause if verb == "UPDATE" else "FROM" in clause or not before
    if not is_statement or "JOIN" in clause:
        return False
    if "WHERE" not in clause:
        return "LIMIT" not in clause and "TOP" not in clause
    condition = clause[clause.index("WHERE") + 1 :]
    return _is_always_so(list(takewhile(lambda word: word not in _ENDS_CLAUSE, condition)))


def _is_always_so(condition: list[str]) -> bool:
    """Whether one side of an OR looks at no row, as `1=1` and `id = id` do not."""
    for side in " ".join(word.replace(" ", "_") for word in condition).split(" OR "):
        words = side.split()
        if words in (["FALSE"], ["0"], ["1", "=", "0"], ["0", "=", "1"], ["1", "=", "2"]):
            continue
        names = [w for w in words if re.match(r'[^\W\d]|["`\[]', w) and w not in _CONSTANTS]
        if not names or (len(words) == 3 and words[1] == "=" and words[0] == words[2]):
            return True
    return False
