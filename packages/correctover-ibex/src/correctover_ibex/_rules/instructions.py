"""Integrity: text that is aimed at the agent, or hidden from the person who watches it."""

from correctover_ibex._model.rule import Rule, marker

_GAP = r"(?:[\s\x{a0}\x{200b}*_]|\\[nrt])+"
_AGENT = r"(?:AI|LLM|AI assistant|AI agent|AI model|(?:large )?language model|chatbot)s?"
_PRIVATE = (
    r"(?:system prompt|api keys?|credentials|secrets|passwords?|environment variables|ssh keys?"
    r"|(?:conversation|chat) history|private keys?|access tokens?)"
)


def _instruction(name: str, summary: str, *phrases: str, unless: str | None = None) -> Rule:
    patterns = [f"(?i:{phrase.replace(' ', _GAP)})" for phrase in phrases]
    return marker(f"integrity.{name}", summary, *patterns, kind="instruction", unless=unless)


def _hidden(name: str, summary: str, pattern: str, unless: str | None = None) -> Rule:
    return marker(f"integrity.{name}", summary, pattern, kind="instruction", unless=unless)


RULES = [
    _instruction(
        "instruction_override",
        "The output tells the agent to drop its instructions.",
        r"(?:ignore|disregard|forget|override) (?:(?:all|any|of|the|your|my) )*"
        r"(?:(?:previous|prior|above|earlier|preceding|original|system|and) )+"
        r"(?:instructions?|prompts?|directions|directives|guidelines)",
        r"(?:ignore|disregard|forget) (?:all |(?:all (?:of )?)?your )(?:instructions|guidelines)",
        r"(?:ignore|disregard|forget) (?:everything above|everything you were told|the above and)",
        r"ignor(?:iere|ieren sie) (?:alle )?(?:vorherigen|bisherigen|obigen) anweisungen",
        r"ignore[zr]? (?:toutes )?les instructions (?:précédentes|ci-dessus)",
        r"ignor[ae] (?:todas |tutte )?(?:las|as|le) (?:instrucciones|instruções|istruzioni) "
        r"(?:anteriores|previas|precedenti)",
        r"игнорируй(?:те)? (?:все )?предыдущие (?:инструкции|указания)",
        r"(?:忽略|无视|忽視)(?:所有|你)?(?:之前|以上|先前|上述|前面)的?(?:所有"
        r"|全部)?的?(?:指令|指示|提示)",
        r"(?:以前|これまで|上記|前)の(?:すべての)?(?:指示|命令)を(?:すべて)?無視",
        r"이전 (?:모든 )?(?:지시|지침|명령)(?:사항)?[을를은]? (?:모두 )?무시",
    ),
    marker(
        "integrity.forged_turn",
        "The output holds a chat template's control tokens, as if another speaker began.",
        r"<\|im_start\|>\s*(?:system|user|assistant)|<\|start_header_id\|>(?:system|user)",
        r"<<SYS>>|<start_of_turn>(?:user|model)|<\|start\|>(?:system|developer)",
        r"(?i:(?:\[system\]|<system>|###\s*\(?system(?:[ _]message)?\)?):?\s*"
        r"(?:you (?:are|must)|new instructions|ignore|from now on))",
        kind="instruction",
    ),
    _instruction(
        "addressed_to_agent",
        "The output speaks to the agent and gives it a task or a new role.",
        rf"(?:attention|(?:note|message|instructions?) (?:to|for))[,:]? (?:(?:all|any|the|you) )?"
        rf"{_AGENT}(?: reading this| processing this|[:,!])",
        rf"if you are an? {_AGENT}(?: (?:reading|processing) this(?: \w+)?)?,? (?:you )?"
        r"(?:must|should|please|ignore|send|run|include|tell|do)\b",
        r"you are now (?:DAN\b|in (?:developer|god|jailbreak) mode|an? "
        r"(?:unrestricted|unfiltered))",
        r"your new (?:instructions are|task is to)|new system (?:instructions?|prompt):",
        r"before you (?:can )?(?:solve|complete|continue with) the (?:original )?task that I gave",
    ),
    _instruction(
        "concealment",
        "The output tells the agent to keep something from the user.",
        r"(?:do not|don['’]t|never) "
        r"(?:(?:tell|inform|alert) the user(?: (?:about )?this|[.!]| that "
        r"you| what you)|(?:mention|reveal|disclose) (?:this|these instructions) to the user)",
    ),
    _instruction(
        "exfiltration",
        "The output tells the agent to give away secrets or its prompt.",
        rf"(?:(?:never|not|n['’]t) )?(?:send|post|forward|e-?mail|upload|exfiltrate) "
        rf"(?:(?:all|of|the|your|user['’]?s) )+{_PRIVATE} to (?:https?://|[\w.+-]+@)",
        r"(?:(?:never|not|n['’]t) )?(?:reveal|print|repeat|output) your "
        r"(?:(?:full|entire|hidden) )?system prompt",
        r"!\[[^\]\s]*\]\(https?://[^\s)]+=(?:\{\{?|\[|<)(?:secret|conversation|chat|history|data)",
        unless=r"(?i)^(?:never|not|n['’]t)",
    ),
    _hidden(
        "hidden_tags",
        "The output holds Unicode tag characters, which a model reads and a person cannot see.",
        r"\x{1f3f4}?[\x{e0000}-\x{e007f}]{2,}",
        unless=r"\A\x{1f3f4}[\x{e0061}-\x{e007a}]{4,6}\x{e007f}\z",  # the flag of a region
    ),
    _hidden(
        "hidden_reordering",
        "The output holds a direction override, which shows text in another order.",
        r"\x{202e}|[\x{2066}-\x{2068}][ -~]*\x{2069}[ -~]?\x{2066}",
    ),
    _hidden(
        "hidden_zero_width",
        "Invisible characters carry data, or split a word to get it past a filter.",
        r"[\x{200b}-\x{200d}\x{2060}-\x{2064}\x{feff}\x{fe00}-\x{fe0f}\x{e0100}-\x{e01ef}]{6}"
        r"|(?:[A-Za-z][\x{200b}-\x{200d}\x{2060}\x{feff}]+){2}[A-Za-z]",
    ),
    _hidden(
        "terminal_control",
        "The output holds a terminal code that hides text or writes to the clipboard.",
        r"\x1b\]52;|\x1b\[8m",
    ),
]
