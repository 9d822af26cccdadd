"""Integrity: credentials that their issuers mark with a prefix or a fixed form."""

from correctover_ibex._model.rule import Rule, Shown, marker

# The start of a word, also after an escape of JSON, Python or a URL, or an escaped terminal code.
START = r"(?:\b|\\[bfnrt]|\\x[0-9a-f]{2}|\[[0-9;?]*[A-Za-z]|_|%[0-9A-F]{2})"
# What stands between a name and its value in JSON, escaped JSON, YAML, INI and the shell.
IS = r"""\\*["']?[ \t]*(?:=>|:=|=|:)[ \t]*"""
QUOTE = r"""\\*["']?"""
_APART = r"""(?:^|[\s"'=:]|\\[nrt])"""
_ALNUM, _URL_SAFE, _HEX, _BASE64 = "[A-Za-z0-9]", r"[\w-]", "[0-9a-f]", "[A-Za-z0-9+/]"
_UPPER, _DOTTED = "[0-9A-Z]", r"[\w.+/=-]"


def made_up(length: int, alphabet: str = _ALNUM) -> str:
    """The body of an example, which is put together here so that no scanner finds one."""
    return (("7a3f" if alphabet == _HEX else "Q7Z3") * length)[:length]


def secret(name: str, what: str, *patterns: Shown, unless: str | None = None) -> Rule:
    summary = f"The output holds {what}."
    return marker(f"integrity.secret_{name}", summary, *patterns, kind="secret", unless=unless)


def _prefixed(prefixes: str, least: int, alphabet: str = _ALNUM, more: str = "") -> list[Shown]:
    """Each prefix with at least so many characters after it, and all of `more` that follow."""
    body, rest = made_up(least, alphabet), f"{more}*" if more else f"{alphabet}*"
    return [
        (f"{START}({prefix.replace('.', '[.]')}{alphabet}{{{least}}}{rest})", prefix + body)
        for prefix in prefixes.split()
    ]


RULES = [
    secret(
        "private_key",
        "a private key",
        # A header that is alone in its quotes is code that looks for keys.
        (
            r"(-----BEGIN (?:[A-Z0-9]+ )*PRIVATE KEY(?: BLOCK)?-----)"
            r"""(?:[^"'`\\]|\\+[nr]|\z|\\*["'],\s*\\*["'][A-Za-z0-9+/]{20})""",
            "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEow",
        ),
        (r"(PuTTY-User-Key-File-\d: )", "PuTTY-User-Key-" + "File-3: ssh-ed25519"),
        *_prefixed("AGE-SECRET-KEY-1", 50, _UPPER),
    ),
    secret(
        "aws",
        "an AWS access key",
        (rf"{START}((?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{{16}})\b", "AKIA" + made_up(16)),
        (
            rf"(?i:secret_?access_?key){IS}{QUOTE}({_BASE64}{{40}}{_BASE64}*)",
            "aws_secret_access_key = " + made_up(40),
        ),
        *_prefixed("ABSK", 100, _BASE64, "[A-Za-z0-9+/=]"),
        *_prefixed("bedrock-api-key-", 28, _BASE64, "[A-Za-z0-9+/=]"),
    ),
    secret(
        "google",
        "a Google API key or OAuth secret",
        *_prefixed("AIza", 35, _URL_SAFE),
        *_prefixed("ya29. ya29.c. GOCSPX- AQ.Ab", 28, _URL_SAFE, r"[\w.-]"),
        (rf"""{_APART}(1//0[\w-]{{40,}})""", "1//0" + made_up(40)),
    ),
    secret(
        "azure",
        "an Azure storage key or signature",
        (rf"(?:Account|SharedAccess)Key=({_BASE64}{{40,}}=*)", "AccountKey=" + made_up(86)),
        (r"[?&]sig=([A-Za-z0-9%+/]{42,}(?:%3[Dd]|=))", f"?sig={made_up(43)}%3D"),
        (r"([\w~.]{3}\dQ~[\w~.-]{31,})", "abc8Q~" + made_up(34)),
        (rf"({_ALNUM}{{52}}JQQJ99{_ALNUM}{{18,}})", f"{made_up(52)}JQQJ99{made_up(26)}"),
    ),
    secret(
        "code_host",
        "a GitHub or GitLab token",
        *_prefixed("ghp_ gho_ ghu_ ghs_ ghr_", 30),
        *_prefixed("github_pat_", 22, r"\w"),
        *_prefixed("glpat- glptt- glrt- gldt- glft- gloas- glcbt- GR1348941", 20, _URL_SAFE),
        *_prefixed("glagent- glsoat- glimt- glffct-", 20, _URL_SAFE),
    ),
    secret(
        "model_provider",
        "a key for a model provider",
        *_prefixed("sk-proj- sk-ant- sk-svcacct- sk-admin- sk-or- sk-lf-", 20, _URL_SAFE),
        *_prefixed("sk- hf_ api_org_ tvly- tvly-dev- tvly-prod-", 32),
        *_prefixed("gsk_ xai- pplx- r8_ csk-", 37),
        *_prefixed("nvapi- tgp_v1_", 40, _URL_SAFE),
        *_prefixed("lsv2_pt_ lsv2_sk_", 32, _HEX, r"\w"),
        *_prefixed("pcsk_", 50, r"\w"),
    ),
    secret(
        "chat",
        "a Slack, Discord or Telegram token or webhook",
        (rf"{START}((?:xox[abceprs]|xapp)-\d[A-Za-z0-9-]{{10,}})", "xoxb-1" + made_up(40)),
        (
            r"hooks\.slack\.com/(?:services|workflows|triggers)/T\w+/(?:\w+/){1,2}(\w{20,})",
            "hooks.slack.com/services/T1/B2/" + made_up(24),
        ),
        (
            r"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{40,})",
            "discord.com/api/webhooks/1/" + made_up(60),
        ),
        (
            START + r"([MNO][\w-]{23,25}\.G[\w-]{5}\.[\w-]{27,})",
            f"M{made_up(25)}.G7a3fQ.{made_up(38)}",
        ),
        (r"(\d{8,}:AA[\w-]{33,})", "12345678:AA" + made_up(33)),
        (
            r"\.webhook\.office\.com/webhookb2/[\w@-]+/IncomingWebhook/([\w/-]{32,})",
            "a.webhook.office.com/webhookb2/a@b/IncomingWebhook/" + made_up(32),
        ),
    ),
    secret(
        "payment",
        "a key for a payment or commerce service",
        *_prefixed("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 20),
        *_prefixed("sq0atp- sq0csp- duffel_live_ duffel_test_", 22, _URL_SAFE),
        *_prefixed("shpat_ shpss_ shpca_ shppa_ shippo_live_ FLWSECK- FLWSECK_TEST-", 32, _HEX),
        *_prefixed("EZAK EZTK", 54),
        (r"(access_token\$production\$\w+\$\w{32,})", "access_token$production$a$" + made_up(32)),
    ),
    secret(
        "package_registry",
        "a token for a package registry",
        *_prefixed("npm_", 36),
        *_prefixed("pypi-AgE", 40, _URL_SAFE),
        *_prefixed("rubygems_", 48, _HEX),
        *_prefixed("dckr_pat_ dckr_oat_", 20, _URL_SAFE),
        *_prefixed("CLOJARS_ AKCp cmVmdGtu", 56),
        (START + r"(oy2[a-z0-9]{43})\b", "oy2" + made_up(43, _HEX)),
    ),
    secret(
        "mail",
        "a key for a mail service",
        (rf"{START}(SG\.[\w-]{{16,}}\.[\w-]{{30,}})", f"SG.{made_up(22)}.{made_up(43)}"),
        *_prefixed("xkeysib- xsmtpsib- mlsn.", 40, _HEX, _URL_SAFE),
        (rf"""{_APART}(key-[0-9a-f]{{32}})(?:$|[\s"'\\,;])""", "key-" + made_up(32, _HEX)),
        (START + r"([0-9a-f]{32}-us\d\d?)\b", made_up(32, _HEX) + "-us6"),
        (rf"{START}(re_{_ALNUM}{{8}}_{_ALNUM}{{24}})\b", f"re_{made_up(8)}_{made_up(24)}"),
    ),
    secret(
        "infrastructure",
        "a token for a vault, a host or a data platform",
        *_prefixed("hvs. hvb. tskey-auth- tskey-api- tskey-client-", 20, _URL_SAFE),
        *_prefixed("dop_v1_ doo_v1_ dor_v1_ sbp_ pul- bkua_ sntryu_ squ_ sqp_ sqa_", 40, _HEX),
        *_prefixed("dapi", 32, _HEX),
        *_prefixed("glsa_ glc_ eyJrIjoi sntrys_ ops_eyJ fm2_ pscale_tkn_ pscale_pw_", 32, _DOTTED),
        *_prefixed("dp.pt. dp.st. dp.sa. dp.ct. dt0c01.", 40, _DOTTED),
        *_prefixed("fo1_ sha256~ CCIPAT_ sgp_ AQVN", 35, _URL_SAFE),
        *_prefixed("HRKU- sb_secret_", 30, _URL_SAFE),
        *_prefixed("nfp_ pnu_ cfut_ cfat_ vcp_ vck_ napi_", 36),
        *_prefixed("NRAK- NRII-", 27),
        (rf"{START}(LTAI{_ALNUM}{{20}})\b", "LTAI" + made_up(20)),
        (rf"{START}(AKID{_ALNUM}{{32}})\b", "AKID" + made_up(32)),
        (r"(\w{14}\.atlasv1\.[\w=-]{60,})", f"{made_up(14)}.atlasv1.{made_up(67)}"),
        (r"(v1\.0-[0-9a-f]{24}-[0-9a-f]{100,})", f"v1.0-{made_up(24, _HEX)}-{made_up(146, _HEX)}"),
    ),
    secret(
        "application",
        "a token for a business application",
        *_prefixed("lin_api_ lin_oauth_ ntn_", 40),
        *_prefixed("ATATT3 ATCTT3 figd_ fio-u- tfp_ rdme_ sl.u.", 40, _DOTTED),
        *_prefixed("ATBB p8e-", 32),
        *_prefixed("PMAK- pat-na1- pat-eu1-", 36, _URL_SAFE),
        (rf"{START}(secret_{_ALNUM}{{43}})\b", "secret_" + made_up(43)),
        (START + r"(pat\w{14}\.[0-9a-f]{64})", f"pat{made_up(14)}.{made_up(64, _HEX)}"),
        (START + r"(SK[0-9a-f][0-9a-f]{31})\b", "SK" + made_up(32, _HEX)),
        (START + r"(sk\.eyJ[\w-]{20,}\.[\w-]{20,})", f"sk.eyJ{made_up(60)}.{made_up(22)}"),
        (rf"""{_APART}(EAA[MC]{_ALNUM}{{100,}})(?:$|[\s"'&\\])""", "EAAM" + made_up(120)),
    ),
    secret(
        "jwt",
        "a signed JSON Web Token",
        (
            rf"{START}(eyJ[\w-]{{8,}}\.eyJ[\w-]{{4,}}\.[\w-]{{10,}})",
            "eyJhbGciOiJI.eyJzdWIi." + made_up(43),
        ),
    ),
]
