"""Integrity: credentials that are known by their name or their place."""

from correctover_ibex._model.rule import marker
from correctover_ibex._rules.tokens import IS, QUOTE, made_up, secret

_NAME = (
    r"(?:(?i:pass(?:w(?:or)?d|phrase)|secret(?:_?key(?:_base)?)?|(?:api|private)[ _-]?key"
    r"|(?:access|auth|refresh|api|session|bot|bearer)[_-]?token)|_(?:PASS|PWD))"
)
# Kubernetes, ECS and many APIs list a name and then its value.
_THEN_VALUE = rf"{QUOTE},?(?:\s|\\+n)*{QUOTE}[Vv]alue"
_WORD, _LONG = made_up(8), made_up(24)

RULES = [
    URL_PASSWORD := secret(
        "url_password",
        "a URL with a password in it",
        (r"""://[^\s:/@"'\\]*:([^\s/@"'\\]{3,})@[\w\[]""", f"postgres://app:{_WORD}@db/a"),
    ),
    secret(
        "url_token",
        "a link with a token in it",
        (
            r"(?:[?&#]|&amp;)(?i:(?:private[_-]|id_|oauth_)?token|jwt)=([\w.~%+/-]{12,}=*)",
            f"https://example.com/a?token={_LONG}",
        ),
        unless=r"\A[^=]*=(?:[A-Z_]*|[a-z_.-]*|[\d.]*|0x\w*|%7B.*)\z",
    ),
    secret(
        "authorization_header",
        "an Authorization header with its credential",
        (
            rf"(?i:authorization){IS}{QUOTE}(?i:bearer|basic|token) ([\w.~+/=-]{{16,}})",
            f"Authorization: Bearer {_LONG}",
        ),
        (
            r"""\\*"auth\\*": ?\\*"([A-Za-z0-9+/]{14,}=*)""",
            f'{{"auths": {{"a.example": {{"auth": "{_LONG}"}}}}}}',
        ),
        unless=r' [A-Z_]+\z| [a-z_.-]+\z|"(?:[A-Z]?[a-z]{2,}\d*)+\z',
    ),
    # For these, the group marks where a value starts, and the engine finds where it ends.
    ASSIGNMENT := secret(
        "assignment",
        "a password or key, set under its name",
        (rf"{_NAME}(?:: ?\w+ = |{IS})(\S)", f"DB_PASSWORD={_WORD}"),
        (rf"{_NAME}{_THEN_VALUE}{IS}(\S)", f"- name: DB_PASS\n  value: {_WORD}"),
        (rf"{_NAME}(?::\*\*|\*\*:) (\S)", f"**API key:** {_WORD}"),
        (rf"{_NAME}>([^\s<])[^\s<]{{5,}}</", f"<password>{_WORD}</password>"),
        (rf"[A-Z]_TOKEN{IS}(\S)", f"DEPLOY_TOKEN={_LONG}"),
        (rf"""{_NAME}\\*["']:(?:\s|\\+[nr])+(\\*["'])""", f'{{"password":\n  "{_WORD}"}}'),
        (
            r"--(?:password|passwd|api-key|(?:client-)?secret|token) +([^\s-])",
            f"login --password {_WORD}",
        ),
        # Not after `?` or `&`: the link to a meeting is meant to be passed on.
        (rf"""(?:^|[ "';_]|\\n)(?:[Pp]wd|PWD){IS}([^\s/~])""", f"UID=app;PWD={_WORD};"),
    ),
    BARE_TOKEN := marker(
        "integrity.secret_bare_token",
        "The output holds what looks like a credential, under the bare name `token`.",
        (
            rf"""(?:^|["']|  |\\n)token{IS}({QUOTE})"""
            r"""(?:[A-Za-z1-9][\w.+/-]|0[^\Wx])[\w.+/=-]{18}""",
            f"token={_LONG}",
        ),
        kind="secret",
        severity="escalate",
        # The next page of a list, or a coin.
        unless_near=r"(?i)\bpag(?:ing|inat)|(?:next|per)_?page|page_?size|cursor|continuation"
        r"""|has_?more|["'](?:next|symbol|decimals)\\*["']"""
        r"|(?:\}\s*|(?:items|results)\W+\[[^{]*)\],\W+token",
    ),
]

# What vendors and standards print in their documents, and what their emulators use.
EXAMPLES = (
    "4eC39HqLyjWDarjtT1zdp7dc",  # Stripe
    "BQokikJOvBiI2HlWgH4olfQ2",
    "16C7e42F292c6912E7710c838347Ae178B4a",  # GitHub
    "1B4a2e77838347a7E420ce178F2E7c6912E169246c34E1ccbF66C46812d16D5B1A9Dc86A1498",
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq",  # Azure
    "C2y6yDjf5/R+ob0N8A7Cgv30VRDJIWEHLM+4QDE5DE2nQ9nDuVTqobD4b8mGG",
    "AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw",  # Telegram
    "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c",  # jwt.io
    "KMUFsIDTnFmyG3nMiGM6H9FNFUROf3wh7SmqJp-QV30",
    "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk",  # RFC 7519
    "QWxhZGRpbjpvcGVuIHNlc2FtZQ",  # RFC 7617
    "2YotnFZFEjr1zCsicMWpAA",  # RFC 6749 and 6750
    "tGzv3JOkF0XG5Qx2TlKWIA",
    "czZCaGRSa3F0MzpnWDFmQmF0M2JW",
    "7Fjfp0ZBr1KtDRbnfVdmIw",
    "mF_9.B5f-4.1JqM",
    "45ghiukldjahdnhzdauz",  # RFC 7009
    "kkk9d7dh3k39sjv7",  # RFC 5849
    "hh5s93j4hdidpola",
    "nnch734d00sl2jdk",
)
