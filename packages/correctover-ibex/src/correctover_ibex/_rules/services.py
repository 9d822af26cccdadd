"""Integrity: a network, a server, a cloud or a database that refused."""

from correctover_ibex._model.rule import report

_STATUS = r"(?:4[0-5]\d|5[0-3]\d)"
_REASON = (
    r"(?i:Bad Request|Unauthorized|Payment Required|Forbidden|Not Found|Method Not Allowed"
    r"|Not Acceptable|Request Timeout|Conflict|Gone|Unsupported Media Type|Too Many Requests"
    r"|Unprocessable (?:Entity|Content)|Internal Server Error|Not Implemented|Bad Gateway"
    r"|Service Unavailable|Gateway Time-?out)"
)

RULES = [
    report(
        "integrity.http_error",
        "A server answered with an HTTP error status.",
        rf"^(?:< )?HTTP(?:/[\d.]+)? {_STATUS}\b|^{_STATUS}[ :-]+{_REASON}\b",
        rf"\b{_STATUS} (?:Client|Server) Error: |\bHTTP Error {_STATUS}\b|\(HTTP {_STATUS}\)$",
        rf"(?:Client|Server) error '{_STATUS} |\bERROR {_STATUS}: |^<Response \[{_STATUS}",
        rf"(?i:(?:failed with|responded with|returned) (?:an? )?(?:HTTP )?(?:status|error)"
        rf"(?: code)?:? (?:of )?{_STATUS}\b)",
        rf"(?i:\A\s*(?:HTTP |response )?(?:status|error)(?:[ _]?code)?(?::| =)? {_STATUS}\b)",
        brief=(
            rf"\A(?:{_STATUS}[ :-]+)?{_REASON}[.!]?\z"
            rf"|(?:[:(] ?|returned |got ){_STATUS}:? \(?{_REASON}",
            rf"(?i:\b(?:HTTP|status(?:[ _]code)?)(?:[:=] ?| ){_STATUS}\b)",
            r"\ACannot (?:GET|POST|PUT|PATCH|DELETE) /|\A404 page not found",
        ),
        unless=r"\A(?:Gone|Conflict)\z",
    ),
    report(
        "integrity.network_error",
        "A host could not be found or reached.",
        r"^curl: \(\d+\) |\b(?:connect|getaddrinfo|read) E(?:CONN[A-Z]+|NOTFOUND|TIMEDOUT"
        r"|AI_AGAIN)",
        r"(?:: |\] )(?i:connection (?:refused|reset by peer|timed out)|no route to host"
        r"|network is unreachable|name or service not known|temporary failure in name resolution)",
        r"Could not resolve host|Max retries exceeded with url|\bnet::ERR_[A-Z]|^dial tcp ",
        r"^The connection to the server \S+ was refused|^Cannot connect to the Docker daemon",
        r"^(?:Unable|Could not|Failed) to connect\b|^upstream connect error|server can't find ",
        brief=(
            r"(?i:\bconnection (?:was )?(?:refused|reset|closed|lost|error|aborted))",
            r"(?i:\A(?:not connected|fetch failed|socket hang up|network error"
            r"|no healthy upstream))",
            r"\bE(?:CONNREFUSED|CONNRESET|NOTFOUND|TIMEDOUT)\b|(?i:\bis unreachable)",
        ),
    ),
    report(
        "integrity.tls_error",
        "A secure connection failed, or its peer was not trusted.",
        r"CERTIFICATE_VERIFY_FAILED|SSL certificate problem|x509: certificate |PKIX path building",
        r"^Host key verification failed|tls: (?:handshake failure|failed to verify)|:error:\w+:",
        brief=(r"(?i:certificate (?:has expired|verify failed)|self.signed certificate in)",),
    ),
    report(
        "integrity.not_authorized",
        "A service rejected the credentials, or their rights.",
        r"^Unable to locate credentials|^Please run 'az login'|please run: +gh auth login",
        r"^(?:remote: )?(?:Authentication failed|Invalid username or password)",
        brief=(
            r"(?i:\A(?:\w+: )?(?:unauthori[sz]ed|unauthenticated|forbidden)\b(?:\W*\z|[:.-]"
            r"| access))",
            r"(?i:\b(?:access|permission) (?:is |was )?denied|\binsufficient "
            r"(?:permission|priv|scope))",
            r"(?i:\bnot (?:authori[sz]ed|authenticated|logged in|subscribed to this)\b)",
            r"(?i:\b(?:invalid|incorrect|missing|expired|bad|wrong|no) (?:or \w+ )?"
            r"(?:api[ _-]?key|credentials|(?:access |auth\w* )?token)\b)",
            r"(?i:\b(?:api[ _-]?key|token|session|credentials) (?:is |has |have |are )?"
            r"(?:expired|invalid|missing|revoked|not (?:set|valid|configured)))",
            r"(?i:\b(?:authentication|authorization|login) (?:is )?required)",
            r"(?i:\b(?:do not|don't|does not) have (?:\w+ )?(?:permission|access))",
        ),
    ),
    report(
        "integrity.cloud_error",
        "A cloud or cluster API refused the request.",
        r"^An error occurred \([\w.]+\) when calling|^ERROR: \((?:gcloud|\w+\))|^│ Error: ",
        r"rpc error: code = [A-Z]|^(?:\d+ )?(?:PERMISSION_DENIED|NOT_FOUND|INVALID_ARGUMENT"
        r"|UNAUTHENTICATED|UNAVAILABLE|FAILED_PRECONDITION|ALREADY_EXISTS|INTERNAL)(?::|$)",
        r"^fatal: \[\S+\]: (?:FAILED|UNREACHABLE)|^Job for \S+ failed|^GraphQL: [A-Z]",
        r'^\S+ (?:"\S+" )?is forbidden: \S',
        shell=(r"^Error from server|^(?:docker: )?Error response from daemon|^error: You must be",),
    ),
    report(
        "integrity.database_error",
        "A database rejected the statement or the connection.",
        r"^(?:psql:\S+ )?(?:ERROR|FATAL):  \S|^ERROR \d+ \(\w{5}\)|^ORA-\d{5}: |SQLSTATE\[",
        r"^Msg \d+, Level (?:1[1-9]|2\d)|^(?:Parse|Runtime) error(?: near line \d+)?: "
        r"|^SQL [Ee]rror",
        r"^\(error\) [A-Z]|^Code: \d+\. DB::Exception|^Neo\.(?:Client|Database)Error\.",
        r"^(?:Binder|Catalog|Parser|Conversion) Error: |^\(\w+(?:\.\w+)+\) [a-z(]",
        brief=(
            r"(?i:\bno such (?:table|column)|\bsyntax error\b|error in your SQL syntax)",
            r"(?i:violates \w+(?:[ -]\w+)? constraint|\bduplicate (?:key|entry)\b"
            r"|deadlock detected)",
            r"(?i:\bunknown column '|database is locked)|\A-?(?:ERR|WRONGTYPE|NOAUTH) ",
        ),
    ),
    report(
        "integrity.xml_fault",
        "The output is a SOAP fault or an XML error document.",
        page=(
            r"<(?:\w+:)?Body>\s*<(?:[\w-]+:)?Fault\b|<methodResponse>\s*<fault>",
            r"\A\s*(?:<\?xml[^>]*>\s*)?<(?i:errors?|ErrorResponse)[ >]",
        ),
    ),
    report(
        "cost.rate_limited",
        "A service turned the call away for its rate.",
        brief=(
            r"(?i:\brate[ _-]?limit(?:ed\b|[ _](?:exceeded|reached|hit|error))|too many requests)",
            r"(?i:\b(?:exceeded|reached|hit) (?:\w+ ){0,6}rate[ -]limit|\bwas throttled)",
            r"(?i:\Arate exceeded)",
        ),
    ),
    report(
        "cost.quota_exhausted",
        "The account has no quota or credit left.",
        brief=(
            r"(?i:\bquota (?:has been |is )?(?:exceeded|exhausted|reached)|insufficient[ _]quota)",
            r"(?i:\b(?:exceeded|reached) (?:\w+ ){0,3}(?:quota|(?:daily|monthly|usage) limit))",
            r"(?i:credit balance is too low|\b(?:out of|insufficient) credits)|RESOURCE_EXHAUSTED",
        ),
    ),
    report(
        "cost.context_overflow",
        "The input or the reply did not fit in a model's context.",
        brief=(
            r"(?i:maximum context length is|context[ _]length[ _]exceeded|prompt is too long)",
            r"(?i:exceeds (?:the )?(?:maximum (?:allowed |number of )tokens|context window))",
        ),
    ),
]
