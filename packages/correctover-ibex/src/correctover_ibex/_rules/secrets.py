"""Integrity: credentials in the output. The formats are those that their issuers document."""

from correctover_ibex._model.rule import Rule, marker

# The start of a word, also after an escape of JSON, Python or a URL, or an escaped colour.
_START = r"(?:\b|\\[bfnrt]|\\x[0-9a-f]{2}|\[[0-9;]*m|_|%[0-9A-F]{2})"
# What stands between a name and its value in JSON, escaped JSON, YAML, INI and the shell.
_IS = r"""\\*["']?[ \t]*(?:=|:|=>)[ \t]*\\*["']?"""
# The part of a match that comes before its value.
_UP_TO_VALUE = r"""\A(?:--\S+ |[^=:>-][^=:>]*[=:>]+)(?:\\[nr]|["'\\\s*])*"""
_PLACEHOLDER = (
    r"(?i)x{4}|\*{3}|\.\.\.|your|example|changeme|redacted|placeholder|dummy"
    rf"|{_UP_TO_VALUE}[$<{{%]"
)
# Code names a value (`config.key`, `get_key(`); a real one mixes letters and digits.
_NO_SECRET = (
    rf"{_PLACEHOLDER}|[(\[]\z"
    rf"|{_UP_TO_VALUE}(?:\D+|[^a-zA-Z]+|[a-z_]\w*(?:\.[a-z_]\w*)+|/\S*|arn:\S*)\z"
)
_NAME = (
    r"(?:(?i:pass(?:w(?:or)?d|phrase)|secret(?:_?key(?:_base)?)?|(?:api|private)[ _-]?key"
    r"|(?:access|auth|refresh|api|session|bot|bearer)[_-]?token)|_(?:PASS|PWD))"
)
_VALUE = r"""(?:["'][^\s"'\\]{8,}|[^\s"'\\,;&()\[\]]{8,}[(\[]?)"""
# Kubernetes, ECS and many APIs list a name and then its value.
_THEN_VALUE = r"""\\*["']?,?(?:\s|\\n)*\\*["']?[Vv]alue"""


def _secret(name: str, what: str, *patterns: str, unless: str | None = None) -> Rule:
    summary = f"The output holds {what}."
    return marker(f"integrity.secret_{name}", summary, *patterns, kind="secret", unless=unless)


RULES = [
    _secret(
        "private_key",
        "a private key",
        # A header that is alone in its quotes is code that looks for keys.
        r"-----BEGIN (?:[A-Z0-9]+ )*PRIVATE KEY(?: BLOCK)?-----"
        r"""(?:[^"'`\\]|\\+[nr]|\z|\\*["'],\s*\\*["'][A-Za-z0-9+/]{20})""",
        r"PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[0-9A-Z]{50}",
    ),
    _secret(
        "aws",
        "an AWS access key",
        _START + r"(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}\b",
        r"(?i:secret_?access_?key)" + _IS + r"[A-Za-z0-9/+]{40}",
    ),
    _secret(
        "google",
        "a Google API key or OAuth secret",
        _START + r"(?:AIza[\w-]{35}|ya29\.[\w-]{30}|GOCSPX-[\w-]{28})",
    ),
    _secret(
        "azure",
        "an Azure storage key or signature",
        r"(?:Account|SharedAccess)Key=[A-Za-z0-9+/]{40}",
        r"[?&]sig=[A-Za-z0-9%+/]{42,}(?:%3[Dd]|=)",
    ),
    _secret(
        "code_host",
        "a GitHub or GitLab token",
        _START + r"(?:gh[pousr]_[A-Za-z0-9]{30}|github_pat_\w{22}|gl(?:pat|ptt|rt|dt)-[\w-]{20})",
    ),
    _secret(
        "model_provider",
        "a key for a model provider",
        _START + r"sk-(?:(?:proj|ant|svcacct|admin|or)-[\w-]{20}|[A-Za-z0-9]{32})",
        _START + r"(?:hf_[A-Za-z0-9]{34}|(?:gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{37})",
    ),
    _secret(
        "chat",
        "a Slack, Discord or Telegram token or webhook",
        _START + r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10}",
        r"hooks\.slack\.com/services/T\w+/B\w+/\w{20}",
        r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{40}",
        r"\d{8}:AA[\w-]{33}",
    ),
    _secret(
        "payment",
        "a key for a payment or commerce service",
        _START + r"(?:[sr]k_(?:live|test)_[A-Za-z0-9]{20}|whsec_[A-Za-z0-9]{24})",
        _START + r"(?:sq0(?:atp|csp)-[\w-]{22}|shp(?:at|ss|ca|pa)_[0-9a-f]{32})",
    ),
    _secret(
        "package_registry",
        "a token for a package registry",
        _START + r"(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40}|rubygems_[0-9a-f]{48})",
        _START + r"dckr_pat_[\w-]{20}",
    ),
    _secret(
        "mail",
        "a key for a mail service",
        _START + r"(?:SG\.[\w-]{16,}\.[\w-]{30}|xkeysib-[0-9a-f]{40})",
    ),
    _secret(
        "infrastructure",
        "a token for a vault, a host or a data platform",
        _START + r"(?:hv[sb]\.[\w-]{24}|do[opr]_v1_[0-9a-f]{40}|dapi[0-9a-f]{32}|glsa_\w{32})",
        _START + r"(?:tskey-[a-z]+-[\w-]{20}|dp\.pt\.\w{40}|lin_api_\w{40}|ATATT3[\w-]{40})",
    ),
    _secret("jwt", "a signed JSON Web Token", _START + r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{10}"),
    _secret(
        "url_password",
        "a URL with a password in it",
        r"""://[^\s:/@"'\\]*:[^\s/@"'\\]{3,}@[\w\[]""",
        unless=r"(?i):(?:pass(?:word|wd)?|pwd|secret|token|x+|\*+|redacted|[$<{%\[].*)@",
    ),
    _secret(
        "authorization_header",
        "an Authorization header with its credential",
        r"(?i:authorization)" + _IS + r"(?i:bearer|basic|token) [\w.~+/=-]{16,}",
        unless=_PLACEHOLDER + r"| [A-Z_]+$|(?-i: [a-z_.-]+$)",
    ),
    _secret(
        "assignment",
        "a password or key, set under its name",
        rf"{_NAME}(?:(?:{_THEN_VALUE})?{_IS}|:\*\* |\*\*: ){_VALUE}",
        _NAME + r">[^\s<]{8,}</",
        r"[A-Z]+_TOKEN" + _IS + r"[\w+/=-]{16,}",
        _NAME + r"""\\*["']:(?:\s|\\+[nr])+\\*["'][^\s"'\\]{8,}""",  # the value on the next line
        rf"""--(?:password|passwd|api-key|(?:client-)?secret|token) +\\*{_VALUE}""",
        # Not after `?` or `&`: the link to a meeting is meant to be passed on.
        rf"""(?:^|[ "';_]|\\n)[Pp]wd{_IS}[^\s"'\\/~,;&()\[\]][^\s"'\\,;&()\[\]]{{7,}}[(\[]?""",
        unless=_NO_SECRET + r"|^secret:\w|^(?:NEXT|PAGE|CONTINUATION|SYNC|CSRF)_TOKEN"
        r"|^private_key[ =:]+[a-z]\w{0,30}$|\A--\S+ +-|\A.{0,2}pwd.*/",
    ),
    marker(
        "integrity.secret_bare_token",
        "The output holds what looks like a credential, under the bare name `token`.",
        rf"""(?:^|["']|  |\\n)token{_IS}(?:[A-Za-z1-9][\w.+/-]|0[^\Wx])[\w.+/=-]{{18,}}[(\[]?""",
        kind="secret",
        severity="escalate",
        unless=_NO_SECRET,
        # The next page of a list, or a coin.
        unless_near=r"(?i)\bpag(?:ing|inat)|(?:next|per)_?page|page_?size|cursor|continuation"
        r"""|has_?more|["'](?:next|symbol|decimals)\\*["']"""
        r"|(?:\}\s*|(?:items|results)\W+\[[^{]*)\],\W+token",
    ),
]
