"""Citations in the styles that assistants write, and the sources that they point at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_KIND = r"(?:sources?|src|doc(?:ument)?s?|passages?|context|ref(?:erence)?s?|cit(?:e|ation)|chunk)"
_ONE = rf"(?:{_KIND}[ _:#-]{{0,2}}|\^|S)?\d{{1,3}}"
_MORE = rf"(?:(?:,? and |[,;] ?| & | ?[-–] ?){_ONE}){{0,20}}"
_WORDED = rf"{_KIND}[ _:#-]{{0,2}}\d{{1,3}}{_MORE}"
_PAGE = re.compile(r",? (?:pp?\.|pages?) ?[\d–-]{1,9}\Z")
_LABEL = re.compile(rf"\A(?:see |from |per )?(?:(?P<labelled>{_KIND}): ?)?", re.IGNORECASE)
_FILE = re.compile(r"[\w ./-]+\.(?:pdf|docx?|txt|md|html?|csv|xlsx?|pptx?)", re.IGNORECASE)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_MARKER = re.compile(
    r" ?(?:\[\[?(?P<square>[^\[\]]{1,200})\]\]?(?:\([^\s)]{1,500}\))?|\((?P<round>[^()]{1,200})\)"
    r"|【(?P<lenticular>[^】]{1,200})】|(?:(?<=[.,])|(?<=[a-z]{4}))(?P<raised>[⁰¹²³⁴-⁹]{1,2})"
    r"|<sup>\[?(?P<tagged>[\d, ]{1,20})\]?</sup>|\b(?P<trailing>Sources?: .{1,200}?)\.?\Z)"
)
_ATTRIBUTION = re.compile(
    r",? ?\b(?:according to|as per|based on|as (?:\w+ed|shown|seen) in|\A(?:in|from|per)) "
    r"(?:the )?(?P<after>{0})(?!\w),?"
    r"|\A(?:the )?(?P<before>{0}) (?:also )?"
    r"(?:state|say|mention|note|explain|indicate|show|report|confirm)s?(?: that|:|,)?".format(
        rf"{_WORDED}|[\w -]{{1,60}}(?=,)|\[[^\[\]]{{1,60}}\]|[\w-]{{1,60}}(?:\.\w{{2,4}})?"
    ),
    re.IGNORECASE,
)
# "It returns [1]" gives a value.
_BEFORE_A_VALUE = re.compile(r"(?:\b(?:is|was|are|be|returns?|equals?|of|to)|=)\Z")


@dataclass(frozen=True)
class Citation:
    """A `part` of a sentence, and the places of the sources cited for it; None for no source."""

    part: str
    sources: tuple[int | None, ...]


def without_citations(sentence: str, names: Sequence[str]) -> tuple[str, tuple[Citation, ...]]:
    """`sentence` less its citations, and those. `names` has a name, or "", for each source."""
    whole: list[int | None] = []

    def attributed(found: re.Match[str]) -> str:
        cited = found["after"] or found["before"]
        places = _places(cited.strip("[]"), names, bare_numbers=cited.startswith("["))
        whole.extend(places)
        return "" if places else found[0]

    sentence = _ATTRIBUTION.sub(attributed, sentence).strip()
    parts: list[tuple[str, list[int | None]]] = []
    kept, at = "", 0
    for marker in _MARKER.finditer(sentence):
        before = sentence[at : marker.start()]
        is_value = marker["square"] and _BEFORE_A_VALUE.search(before[-9:])
        if is_value or not (places := _marked(marker, names)):
            continue
        if parts and not before.strip(" ,;"):
            parts[-1][1].extend(places)
        else:
            parts.append((re.sub(r"\A[\s,;]*(?:(?:and|but|while) )?", "", before), places))
            kept += before
        at = marker.end()
    kept = (kept + sentence[at:]).strip()
    if len(parts) == 1 and not parts[0][0]:
        parts = [(kept, parts[0][1])]  # "[1] Refunds take 14 days."
    if whole:
        parts.append((kept, whole))
    return kept, tuple(Citation(part, tuple(dict.fromkeys(places))) for part, places in parts)


def _marked(marker: re.Match[str], names: Sequence[str]) -> list[int | None]:
    inside = marker[marker.lastgroup or 0].translate(_RAISED)
    if marker["lenticular"] and "†" in inside:
        # OpenAI's file search writes 【message:result†file】, and counts results from 0.
        numbers, _, name = inside.partition("†")
        if any(names) and (named := _places(name, names, bare_numbers=False)):
            return named
        _, colon, result = numbers.rpartition(":")
        place = int(result) - (not colon) if re.fullmatch("[0-9]{1,3}", result) else -1
        return [place if 0 <= place < len(names) else None]
    if marker["round"] and not any(names) and _FILE.fullmatch(inside):
        return []  # "the settings (config.txt)"
    return _places(inside, names, bare_numbers=not marker["round"])


def _places(cited: str, names: Sequence[str], *, bare_numbers: bool) -> list[int | None]:
    """The sources that `cited` points at. There are none if it is no citation."""
    label = _LABEL.match(cited)
    labelled = bool(label and label["labelled"])
    cited = _PAGE.sub("", cited[label.end() if label else 0 :]).strip()
    known = {_key(name): place for place, name in enumerate(names) if name}
    listed = [_key(name) for name in re.split(r"[,;] ?| and ", cited)]
    if _key(cited) in known:
        return [known[_key(cited)]]
    if any(name in known for name in listed) and (bare_numbers or set(listed) <= set(known)):
        return [known.get(name) for name in listed]
    if re.fullmatch(_ONE + _MORE if bare_numbers or labelled else _WORDED, cited, re.IGNORECASE):
        numbers: list[int] = []
        for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", cited):
            numbers += range(int(first), max(int(first), int(last or 0)) + 1)
        return [number - 1 if 1 <= number <= len(names) else None for number in numbers]
    is_a_name = bare_numbers and known and re.fullmatch(r"[\w./#-]{2,}", cited) and cited != "sic"
    return [None] if labelled or is_a_name or _FILE.fullmatch(cited) else []


def _key(name: str) -> str:
    """What is compared of a name: "docs/Refunds.pdf" may be cited as "Refunds.pdf"."""
    name = name.strip(" \"“”'").casefold()
    return name.rpartition("/")[2] if _FILE.fullmatch(name) and "//" not in name else name
