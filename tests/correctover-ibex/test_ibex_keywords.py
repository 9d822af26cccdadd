"""The keywords and automata that pick patterns must find just what the patterns do."""

import random
import runpy
from pathlib import Path

import re2
from hypothesis import given, settings
from hypothesis import strategies as st

from correctover_ibex._model.rule import Scope
from correctover_ibex._patterns import keywords
from correctover_ibex._patterns.keywords import KEYWORDS, ODD_CASES, PATTERNS, candidates_in
from correctover_ibex._patterns.sets import PatternSet
from correctover_ibex._patterns.single import holds
from places import ROOT

SCRIPT = runpy.run_path(str(ROOT / "packages/correctover-ibex/scripts/write_keywords.py"))


def test_the_keywords_are_those_of_todays_patterns():
    assert Path(KEYWORDS).read_text(encoding="ascii") == SCRIPT["text"](), "run the script"


SHOWN = [pattern.example for _, pattern in PATTERNS]
EVERY_PATTERN = PatternSet(*Scope)
SPELLINGS = [str, str.upper, str.lower, str.title, lambda text: text.replace("s", "\u017f")]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*SHOWN, " ", "\n", "x"]), max_size=3), st.sampled_from(SPELLINGS))
def test_keywords_find_the_same_patterns_as_one_automaton_for_all(pieces, spell):
    text = spell("".join(pieces)).encode()
    assert EVERY_PATTERN.scan(text) == EVERY_PATTERN._scan_at_once(text)


def spelled_by(elements, choose):
    """Some text that a parsed pattern may match."""
    for op, value in elements:
        if op.name == "LITERAL":
            yield chr(value)
        elif op.name == "RANGE":
            yield chr(choose(value))
        elif op.name == "IN" and value[0][0].name != "NEGATE":
            yield from spelled_by([choose(value)], choose)
        elif op.name in ("SUBPATTERN", "BRANCH"):
            yield from spelled_by(choose(value[1]) if op.name == "BRANCH" else value[3], choose)
        elif op.name.endswith("_REPEAT"):
            yield from spelled_by([*value[2]] * min(value[0] + choose([0, 1, 2]), value[1]), choose)
        elif op.name != "AT":
            classes = {"CATEGORY_SPACE": " \t\n", "CATEGORY_DIGIT": "07", "CATEGORY_NOT_WORD": "!"}
            yield choose(classes.get(str(value), "q7Z"))


def test_any_text_that_a_pattern_spells_has_its_keywords():
    choose, tried = random.Random(1).choice, 0
    for number, (_, pattern) in enumerate(PATTERNS):
        parsed = SCRIPT["parsed"](pattern.text)
        for _ in range(20):
            text = choose([str, str, str.upper])("".join(spelled_by(parsed, choose))).encode()
            if holds(pattern.text, text):
                tried += 1
                assert candidates_in(text) >> number & 1, (pattern.text, text)
    assert tried > 10 * len(PATTERNS)


def test_each_rare_spelling_of_a_letter_in_the_patterns_is_known():
    letters = {c for _, pattern in PATTERNS for c in pattern.text if c.lower() != c.upper()}
    usual = {spell(c) for c in letters for spell in (str.lower, str.upper)}
    others = "".join(c for c in map(chr, range(0xD800)) if c not in usual)
    rare = re2.findall(f"(?i)[{''.join(letters)}]", others)
    assert set(rare) <= set(ODD_CASES + SCRIPT["GREEK_VARIANTS"])


def test_a_new_process_finds_the_same_keywords_before_it_builds_their_automaton():
    built = keywords._Index()
    built.find(" " * 10_000, True)
    for text in (f"\n{example}".lower() for example in SHOWN[::25]):
        assert set(keywords._Index().find(text, True)) == set(built.find(text, True))


def test_the_loose_automaton_finds_just_what_the_patterns_do():
    markers = PatternSet(Scope.ANYWHERE)
    for pattern in (p for _, p in PATTERNS if p.scope is Scope.ANYWHERE):
        for text in (pattern.example, f"x{pattern.example}", pattern.example[1:]):
            assert markers.scan(text.encode()) == markers._scan_at_once(text.encode())
