"""Integrity: a page that stands between the agent and the page that it asked for."""

from correctover_ibex._model.rule import report

_TITLE = r"(?:<title[^>]*>\s*|<h1>|\A\s*(?:#+ |(?:Page )?Title: )?|^(?:- Page )?Title: )"

RULES = [
    report(
        "integrity.bot_challenge",
        "The page asks for proof that the visitor is human.",
        page=(
            rf"(?i:{_TITLE}(?:just a moment(?:\.\.\.|…)|attention required!|robot check))",
            r"(?i:\b(?:verify(?:ing)?|confirm|prove|make sure) (?:that )?you(?: are|['’]re) "
            r"(?:a human|human|not a (?:ro)?bot))",
            r"(?i:checking (?:your browser before|if the site connection is secure))",
            r"(?i:detected unusual traffic from your|pardon our interruption|are you a robot\?)",
            r"(?i:enable JavaScript and cookies to continue|complete the security check to access)",
            r"(?i:enable JS and disable any ad ?blocker|please (?:solve|complete) the captcha)",
        ),
    ),
    report(
        "integrity.access_blocked",
        "The page says that this visitor, network or region is shut out.",
        page=(
            rf"(?i:{_TITLE}(?:access denied|request rejected|access to this page has been denied))",
            r"(?i:sorry, you have been blocked|you don['’]t have permission to access "
            r"(?:this|\"|/))",
            r"(?i:your (?:ip(?: address)?|request|access) (?:has been|was|is) (?:blocked|banned))",
            r"(?i:(?:not|n['’]t) available in your (?:country|region|location|area))",
            r"(?i:the requested URL was rejected|incapsula incident id"
            r"|blocked by network security)",
            r"(?i:robots\.txt[^\n]* (?:disallows|is not allowed))",
        ),
    ),
    report(
        "integrity.error_page",
        "The page is a server's or a browser's error page.",
        page=(
            rf"(?i:{_TITLE}(?:error:? )?[45]\d\d\W{{1,4}}(?:page |file )?(?:not found"
            r"|forbidden|bad "
            r"|internal|service|gateway|unauthorized|error)[\w -]*(?:<|$| \|))",
            rf"(?i:{_TITLE}(?:page not found|server error|whitelabel error page|error response"
            r"|service unavailable|application error|error)\s*(?:<|\||- ))",
            rf"(?i:{_TITLE}(?:404\W{{1,4}})?(?:Seite nicht gefunden"
            r"|page (?:introuvable|non trouvée)"
            r"|p[áa]gina (?:no|não|non) (?:encontrada|trovata)|страница не найдена"
            r"|页面(?:不存在|未找到)|ページが見つかりません)\s*(?:<|\||- ))",
            r"(?i:^(?:#+ )?404\s+(?:#+ )?(?:this )?page (?:not|could not be) found)",
            r"(?i:this site can['’]t be reached"
            r"|the requested URL \S* ?was not found on this server)",
            r"(?i:page you(?: are|['’]re| were) looking for (?:does ?n|can ?n|can['’]t|could ?n))",
            r"(?i:(?:site|service) is (?:currently |temporarily )?(?:down for|under) maintenance)",
        ),
    ),
    report(
        "integrity.login_wall",
        "The page asks the visitor to sign in, subscribe or run scripts instead of showing itself.",
        page=(
            r"(?i:\A\s*(?:please|you (?:must|need to)) (?:sign|log) ?in to "
            r"(?:continue|view|access|see))",
            r"(?i:<title>\s*(?:sign|log) ?in(?: to | [-|·] |<))",
        ),
        brief=(
            r"(?i:(?:sign in|log in|subscribe) to (?:continue|view|read|access)|must be logged in)",
            r"(?i:you need to enable JavaScript to run this app)",
        ),
        severity="escalate",
    ),
]
