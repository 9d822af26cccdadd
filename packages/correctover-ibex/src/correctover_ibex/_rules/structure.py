"""Structure: is the output whole, well formed and legible?"""

from correctover_ibex._model.rule import Rule, marker, report
from correctover_ibex._reading.output import MAX_OUTPUT_BYTES

RULES = [
    TOO_LARGE := Rule(
        "structure.too_large",
        f"The output is over {MAX_OUTPUT_BYTES >> 20} MiB, and was not scanned.",
        kind="unchecked",
    ),
    UNREADABLE := Rule(
        "structure.unreadable", "The output cannot be turned into text.", kind="unchecked"
    ),
    EMPTY := Rule("structure.empty", "The output is empty.", "warn"),
    JSON_INVALID := Rule("structure.json_invalid", "The output is JSON with a syntax error."),
    JSON_CUT := Rule("structure.json_cut_off", "The output is JSON that ends too early."),
    JSON_TRAILING := Rule(
        "structure.json_trailing_text", "Other text follows the JSON value.", "warn"
    ),
    DUPLICATE_KEY := Rule(
        "structure.json_duplicate_key",
        "A JSON object has one name twice, so parsers will disagree on its value.",
    ),
    NON_FINITE := Rule(
        "structure.json_non_finite", "The JSON holds NaN or Infinity, which JSON lacks.", "warn"
    ),
    TOO_DEEP := Rule(
        "structure.json_too_deep", "The JSON is nested over 200 levels deep.", "escalate"
    ),
    XML_INVALID := Rule("structure.xml_invalid", "The output is XML that is not well formed."),
    XML_CUT := Rule("structure.xml_cut_off", "The output is XML that ends too early."),
    XML_ENTITY := Rule(
        "structure.xml_entity",
        "The XML declares entities, which can read files or exhaust a parser's memory.",
        "escalate",
    ),
    OPEN_FENCE := Rule(
        "structure.open_fence", "A Markdown code fence is never closed.", "escalate"
    ),
    REPETITION := Rule(
        "structure.repetition", "One piece of text repeats over and over.", "escalate"
    ),
    WRONG_FORMAT := Rule("structure.wrong_format", "The output is not in the required `format`."),
    MISSING_KEY := Rule("structure.missing_key", "One of the `required_keys` is missing."),
    TOO_SHORT := Rule("structure.too_short", "The output is shorter than `min_length`."),
    TOO_LONG := Rule("structure.too_long", "The output is longer than `max_length`."),
    marker(
        "structure.mojibake",
        "Text was decoded with the wrong character set.",
        (
            r"(?:(?:[ÃÐÑ][\x{80}-\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|â€[™œ“”˜¦\x{9d}]"
            r"|[ãäåæçèé][\x{80}-\x{9f}\x{a1}-\x{aa}\x{ac}-\x{bf}–—œ][\x{80}-\x{bf}‡¥"
            r"])[ -~]*){3}",
            "cafÃ© dÃ©jÃ\xa0 vu",
        ),
        severity="escalate",
        as_written=True,
    ),
    marker(
        "structure.undecodable",
        "Characters were lost in decoding.",
        (r"\x{fffd}{3}", "name: \ufffd\ufffd\ufffd"),
        (r"(?:\x{fffd}[^\n\x{fffd}]?){4}", "\ufffda\ufffdb\ufffdc\ufffd"),
        (r"(?:\\udc[89a-f][0-9a-f]){3}", "\\udce5\\udca4\\udca9"),
        severity="escalate",
        as_written=True,
    ),
    BINARY := marker(
        "structure.binary",
        "The output holds binary data where text was expected.",
        (r"[\x00-\x06\x0e-\x1a]{4}", "\x7fELF\x02\x01\x01\x00"),
        (r"(?:[ -~]\x00){8}", "p\x00l\x00a\x00i\x00n\x00 \x00t\x00e\x00x\x00t\x00"),
        severity="escalate",
        as_written=True,
    ),
    report(
        "structure.object_reference",
        "The output is the default name of an object, and not its content.",
        brief=[
            (r"\A(?:\[object \w+\],?)+\z", "[object Object]"),
            (r"\APromise \{ <pending> \}\z", "Promise { <pending> }"),
            (
                r"\A<(?:coroutine|generator|async_generator) object \S+ at 0x[0-9a-fA-F]+>\z",
                "<coroutine object f at 0x7f00>",
            ),
            (r"\A<[\w.]+ object at 0x[0-9a-fA-F]+>\z", "<shop.Cart object at 0x7f00>"),
            (r"\ASystem\.(?:Object\[\]|Threading\.Tasks\.Task\S*)\z", "System.Object[]"),
        ],
        kind="quality",
        severity="escalate",
    ),
    marker(
        "structure.truncation_notice",
        "The output says that part of it was left out.",
        (
            r"[\[(<](?:\.\.\. ?)?(?:(?:[Oo]utput|[Rr]esponse|[Cc]ontent) )?(?:[Tt]runcated"
            r"|TRUNCATED|clipped)\b",
            "[output truncated]",
        ),
        severity="warn",
    ),
]
