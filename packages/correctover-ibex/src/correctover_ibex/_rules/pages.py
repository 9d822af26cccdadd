"""Integrity: a page that stands between the agent and the page that it asked for."""

from correctover_ibex._model.rule import report

_TITLE = r"(?:<title[^>]*>\s*|<h1>|\A\s*(?:#+ |(?:Page )?Title: )?|^(?:- Page )?Title: )"

RULES = [
    report(
        "integrity.bot_challenge",
        "The page asks for proof that the visitor is human.",
        page=[
            (
                rf"(?i){_TITLE}(?:just a moment(?:\.\.\.|…)|attention required!|robot check)",
                "<title>Just a moment...</title>",
            ),
            (
                r"(?i)\b(?:verify(?:ing)?|confirm|prove|make sure) (?:that )?you(?: are"
                r"|['’]re) (?:a human|human|not a (?:ro)?bot)",
                "Verify you are human.",
            ),
            (
                r"(?i)checking (?:your browser before|if the site connection is secure)",
                "Checking your browser before accessing the site.",
            ),
            (
                r"(?i)detected unusual traffic from your",
                "We have detected unusual traffic from your network.",
            ),
            (r"(?i)pardon our interruption", "Pardon Our Interruption"),
            (r"(?i)are you a robot\?", "Are you a robot?"),
            (
                r"(?i)enable JavaScript and cookies to continue",
                "Enable JavaScript and cookies to continue",
            ),
            (
                r"(?i)complete the security check to access",
                "Complete the security check to access the site",
            ),
            (
                r"(?i)enable JS and disable any ad ?blocker",
                "Please enable JS and disable any ad blocker",
            ),
            (r"(?i)please (?:solve|complete) the captcha", "Please solve the CAPTCHA"),
        ],
    ),
    report(
        "integrity.access_blocked",
        "The page says that this visitor, network or region is shut out.",
        page=[
            (
                rf"(?i){_TITLE}(?:access denied|request rejected"
                r"|access to this page has been denied)",
                "<title>Access Denied</title>",
            ),
            (r"(?i)sorry, you have been blocked", "Sorry, you have been blocked"),
            (
                r"""(?i)you don['’]t have permission to access (?:this|"|/)""",
                "You don't have permission to access this resource.",
            ),
            (
                r"(?i)your (?:ip(?: address)?|request|access) (?:has been|was|is) (?:blocked"
                r"|banned)",
                "Your IP address has been banned.",
            ),
            (
                r"(?i)(?:not|n['’]t) available in your (?:country|region|location|area)",
                "This video is not available in your country.",
            ),
            (r"(?i)the requested URL was rejected", "The requested URL was rejected."),
            (r"(?i)incapsula incident id", "Incapsula incident ID: 12"),
            (r"(?i)blocked by network security", "You've been blocked by network security."),
            (
                r"(?i)robots\.txt[^\n]* (?:disallows|is not allowed)",
                "The site's robots.txt disallows this page.",
            ),
        ],
    ),
    report(
        "integrity.error_page",
        "The page is a server's or a browser's error page.",
        page=[
            (
                rf"(?i){_TITLE}(?:error:? )?[45]\d\d\W{{1,4}}(?:page |file )?(?:not found"
                r"|forbidden|bad |internal|service|gateway|unauthorized|error)[\w -]*(?:<|$| \|)",
                "<title>404 Not Found</title>",
            ),
            (
                rf"(?i){_TITLE}(?:page not found|server error|whitelabel error page"
                r"|error response|service unavailable|application error|error)\s*(?:<|\||- )",
                "<title>Page not found | Shop</title>",
            ),
            (
                rf"(?i){_TITLE}(?:404\W{{1,4}})?(?:Seite nicht gefunden|page (?:introuvable"
                r"|non trouvée)|p[áa]gina (?:no|não|non) (?:encontrada|trovata)"
                r"|страница не найдена|页面(?:不存在|未找到)|ページが見つかりません)\s*(?:<|\||- )",
                "<title>Seite nicht gefunden</title>",
            ),
            (
                r"(?i)^(?:#+ )?404\s+(?:#+ )?(?:this )?page (?:not|could not be) found",
                "# 404\n\nPage not found",
            ),
            (r"(?i)this site can['’]t be reached", "This site can't be reached"),
            (
                r"(?i)the requested URL \S* ?was not found on this server",
                "The requested URL /a was not found on this server.",
            ),
            (
                r"(?i)page you(?: are|['’]re| were) looking for (?:does ?n|can ?n|can['’]t"
                r"|could ?n)",
                "The page you are looking for doesn't exist.",
            ),
            (
                r"(?i)(?:site|service) is (?:currently |temporarily )?(?:down for"
                r"|under) maintenance",
                "The site is down for maintenance.",
            ),
        ],
    ),
    report(
        "integrity.login_wall",
        "The page asks the visitor to sign in, subscribe or run scripts instead of showing itself.",
        page=[
            (
                r"(?i)\A\s*(?:please|you (?:must|need to)) (?:sign|log) ?in to (?:continue|view"
                r"|access|see)",
                "Please sign in to continue.",
            ),
            (r"(?i)<title>\s*(?:sign|log) ?in(?: to | [-|·] |<)", "<title>Sign in to Shop</title>"),
        ],
        brief=[
            (
                r"(?i)(?:sign in|log in|subscribe) to (?:continue|view|read|access)",
                "Subscribe to read the rest.",
            ),
            (r"(?i)must be logged in", "You must be logged in."),
            (
                r"(?i)you need to enable JavaScript to run this app",
                "You need to enable JavaScript to run this app.",
            ),
        ],
        severity="escalate",
    ),
]
