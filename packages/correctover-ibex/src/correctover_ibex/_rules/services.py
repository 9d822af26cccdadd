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
        (rf"^(?:< )?HTTP(?:/[\d.]+)? {_STATUS}\b", "HTTP/1.1 503 Service Unavailable"),
        (rf"^{_STATUS}[ :-]+{_REASON}\b", "502 Bad Gateway"),
        (rf"\b{_STATUS} (?:Client|Server) Error: ", "404 Client Error: Not Found for url"),
        (rf"\bHTTP Error {_STATUS}\b", "HTTP Error 403: Forbidden"),
        (rf"\(HTTP {_STATUS}\)$", "gh: Not Found (HTTP 404)"),
        (rf"(?:Client|Server) error '{_STATUS} ", "Client error '404 Not Found' for url"),
        (rf"\bERROR {_STATUS}: ", "10:00:00 ERROR 404: Not Found."),
        (rf"^<Response \[{_STATUS}", "<Response [500]>"),
        (
            r"(?i)(?:failed with|responded with|returned) (?:an? )?(?:HTTP )?(?:status"
            rf"|error)(?: code)?:? (?:of )?{_STATUS}\b",
            "Request failed with status code 500",
        ),
        (
            r"(?i)\A\s*(?:HTTP |response )?(?:status|error)(?:[ _]?code)?(?::"
            rf"| =)? {_STATUS}\b",
            "Status: 500",
        ),
        brief=[
            (rf"\A(?:{_STATUS}[ :-]+)?{_REASON}[.!]?\z", "Bad Request"),
            (
                rf"(?:[:(] ?|returned |got ){_STATUS}:? \(?{_REASON}",
                "The API returned 403 Forbidden",
            ),
            (rf"(?i)\b(?:HTTP|status(?:[ _]code)?)(?:[:=] ?| ){_STATUS}\b", "It ended in HTTP 500"),
            (r"\ACannot (?:GET|POST|PUT|PATCH|DELETE) /", "Cannot GET /orders"),
            (r"\A404 page not found", "404 page not found"),
        ],
        unless=r"\A(?:Gone|Conflict)\z",
    ),
    report(
        "integrity.network_error",
        "A host could not be found or reached.",
        (r"^curl: \(\d+\) ", "curl: (7) no route"),
        (
            r"\b(?:connect|getaddrinfo|read) E(?:CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN)",
            "connect ECONNREFUSED 127.0.0.1:80",
        ),
        (
            r"(?:: |\] )(?i:connection (?:refused|reset by peer|timed out)|no route to host"
            r"|network is unreachable|name or service not known"
            r"|temporary failure in name resolution)",
            "[Errno 111] Connection refused",
        ),
        (r"Could not resolve host", "Could not resolve host: shop"),
        (r"Max retries exceeded with url", "Max retries exceeded with url: /a"),
        (r"\bnet::ERR_[A-Z]", "net::ERR_NAME_NOT_RESOLVED"),
        (r"^dial tcp ", "dial tcp 10.0.0.1:80: i/o timeout"),
        (
            r"^The connection to the server \S+ was refused",
            "The connection to the server db:6443 was refused",
        ),
        (r"^Cannot connect to the Docker daemon", "Cannot connect to the Docker daemon"),
        (r"^(?:Unable|Could not|Failed) to connect\b", "Unable to connect to the server"),
        (r"^upstream connect error", "upstream connect error or disconnect"),
        (r"server can't find ", "** server can't find shop: NXDOMAIN"),
        brief=[
            (
                r"(?i)\bconnection (?:was )?(?:refused|reset|closed|lost|error|aborted)",
                "Connection closed",
            ),
            (
                r"(?i)\A(?:not connected|fetch failed|socket hang up|network error"
                r"|no healthy upstream)",
                "socket hang up",
            ),
            (r"\bE(?:CONNREFUSED|CONNRESET|NOTFOUND|TIMEDOUT)\b", "ECONNRESET"),
            (r"(?i)\bis unreachable", "The host is unreachable"),
        ],
    ),
    report(
        "integrity.tls_error",
        "A secure connection failed, or its peer was not trusted.",
        (r"CERTIFICATE_VERIFY_FAILED", "[SSL: CERTIFICATE_VERIFY_FAILED]"),
        (r"SSL certificate problem", "SSL certificate problem: unknown issuer"),
        (r"x509: certificate ", "x509: certificate signed by unknown authority"),
        (r"PKIX path building", "PKIX path building failed"),
        (r"^Host key verification failed", "Host key verification failed."),
        (r"tls: (?:handshake failure|failed to verify)", "remote error: tls: handshake failure"),
        (r":error:\w+:", "40E7:error:0A00010B:SSL routines"),
        brief=[
            (r"(?i)certificate (?:has expired|verify failed)", "The certificate has expired"),
            (r"(?i)self.signed certificate in", "self-signed certificate in certificate chain"),
        ],
    ),
    report(
        "integrity.not_authorized",
        "A service rejected the credentials, or their rights.",
        (r"^Unable to locate credentials", "Unable to locate credentials."),
        (r"^Please run 'az login'", "Please run 'az login' to setup account."),
        (r"please run: +gh auth login", "To get started, please run:  gh auth login"),
        (
            r"^(?:remote: )?(?:Authentication failed|Invalid username or password)",
            "remote: Invalid username or password.",
        ),
        brief=[
            (
                r"(?i)\A(?:\w+: )?(?:unauthori[sz]ed|unauthenticated|forbidden)\b(?:\W*\z|[:.-]"
                r"| access)",
                "Unauthorized",
            ),
            (r"(?i)\b(?:access|permission) (?:is |was )?denied", "Access was denied"),
            (r"(?i)\binsufficient (?:permission|priv|scope)", "Insufficient permissions"),
            (
                r"(?i)\bnot (?:authori[sz]ed|authenticated|logged in|subscribed to this)\b",
                "You are not logged in",
            ),
            (
                r"(?i)\b(?:invalid|incorrect|missing|expired|bad|wrong|no) (?:or \w+ )?"
                r"(?:api[ _-]?key|credentials|(?:access |auth\w* )?token)\b",
                "Invalid API key",
            ),
            (
                r"(?i)\b(?:api[ _-]?key|token|session|credentials) (?:is |has |have |are )?"
                r"(?:expired|invalid|missing|revoked|not (?:set|valid|configured))",
                "The session has expired",
            ),
            (
                r"(?i)\b(?:authentication|authorization|login) (?:is )?required",
                "Authentication required",
            ),
            (
                r"(?i)\b(?:do not|don't|does not) have (?:\w+ )?(?:permission|access)",
                "You do not have permission",
            ),
        ],
    ),
    report(
        "integrity.cloud_error",
        "A cloud or cluster API refused the request.",
        (
            r"^An error occurred \([\w.]+\) when calling",
            "An error occurred (NoSuchKey) when calling GetObject",
        ),
        (r"^ERROR: \((?:gcloud|\w+\))", "ERROR: (gcloud.run.deploy) no project"),
        (r"^│ Error: ", "│ Error: Unsupported argument"),
        (r"rpc error: code = [A-Z]", "rpc error: code = Unknown"),
        (
            r"^(?:\d+ )?(?:PERMISSION_DENIED|NOT_FOUND|INVALID_ARGUMENT|UNAUTHENTICATED"
            r"|UNAVAILABLE|FAILED_PRECONDITION|ALREADY_EXISTS|INTERNAL)(?::|$)",
            "5 NOT_FOUND: no document",
        ),
        (r"^fatal: \[\S+\]: (?:FAILED|UNREACHABLE)", "fatal: [web]: UNREACHABLE!"),
        (r"^Job for \S+ failed", "Job for web.service failed."),
        (r"^GraphQL: [A-Z]", "GraphQL: Could not resolve to a Repository"),
        (r'^\S+ (?:"\S+" )?is forbidden: \S', 'pods is forbidden: User "dev" cannot list'),
        shell=[
            (r"^Error from server", "Error from server (NotFound): no pod"),
            (r"^(?:docker: )?Error response from daemon", "Error response from daemon: no image"),
            (r"^error: You must be", "error: You must be logged in to the server"),
        ],
    ),
    report(
        "integrity.database_error",
        "A database rejected the statement or the connection.",
        (r"^(?:psql:\S+ )?(?:ERROR|FATAL):  \S", 'ERROR:  relation "a" is not there'),
        (r"^ERROR \d+ \(\w{5}\)", "ERROR 1146 (42S02): no table"),
        (r"^ORA-\d{5}: ", "ORA-00942: no table"),
        (r"SQLSTATE\[", "SQLSTATE[42S02]: no table"),
        (r"^Msg \d+, Level (?:1[1-9]|2\d)", "Msg 208, Level 16, State 1"),
        (r"^(?:Parse|Runtime) error(?: near line \d+)?: ", "Parse error near line 1: no table"),
        (r"^SQL [Ee]rror", "SQL Error [42P01]"),
        (r"^\(error\) [A-Z]", "(error) ERR unknown command"),
        (r"^Code: \d+\. DB::Exception", "Code: 60. DB::Exception: no table"),
        (r"^Neo\.(?:Client|Database)Error\.", "Neo.ClientError.Statement.SyntaxError"),
        (r"^(?:Binder|Catalog|Parser|Conversion) Error: ", "Catalog Error: no table"),
        (r"^\(\w+(?:\.\w+)+\) [a-z(]", "(sqlite3.OperationalError) no table"),
        brief=[
            (r"(?i)\bno such (?:table|column)", "no such table: jobs"),
            (r"(?i)\bsyntax error\b", 'near "FROM": syntax error'),
            (r"(?i)error in your SQL syntax", "You have an error in your SQL syntax"),
            (r"(?i)violates \w+(?:[ -]\w+)? constraint", "The row violates foreign key constraint"),
            (r"(?i)\bduplicate (?:key|entry)\b", "Duplicate entry '7' for key 'id'"),
            (r"(?i)deadlock detected", "deadlock detected"),
            (r"(?i)\bunknown column '", "Unknown column 'x' in 'field list'"),
            (r"(?i)database is locked", "database is locked"),
            (r"\A-?(?:ERR|WRONGTYPE|NOAUTH) ", "WRONGTYPE Operation against a key"),
        ],
    ),
    report(
        "integrity.xml_fault",
        "The output is a SOAP fault or an XML error document.",
        page=[
            (r"<(?:\w+:)?Body>\s*<(?:[\w-]+:)?Fault\b", "<s:Body><s:Fault>x</s:Fault></s:Body>"),
            (r"<methodResponse>\s*<fault>", "<methodResponse><fault></fault></methodResponse>"),
            (
                r"\A\s*(?:<\?xml[^>]*>\s*)?<(?i:errors?|ErrorResponse)[ >]",
                "<Error><Code>NoSuchKey</Code></Error>",
            ),
        ],
    ),
    report(
        "cost.rate_limited",
        "A service turned the call away for its rate.",
        brief=[
            (
                r"(?i)\brate[ _-]?limit(?:ed\b|[ _](?:exceeded|reached|hit|error))",
                "Sentry API rate limit exceeded",
            ),
            (r"(?i)too many requests", "Too many requests"),
            (
                r"(?i)\b(?:exceeded|reached|hit) (?:\w+ ){0,6}rate[ -]limit",
                "You have hit the rate limit",
            ),
            (r"(?i)\bwas throttled", "Request was throttled."),
            (r"(?i)\Arate exceeded", "Rate exceeded"),
        ],
    ),
    report(
        "cost.quota_exhausted",
        "The account has no quota or credit left.",
        brief=[
            (r"(?i)\bquota (?:has been |is )?(?:exceeded|exhausted|reached)", "Quota exceeded"),
            (r"(?i)insufficient[ _]quota", "insufficient_quota"),
            (
                r"(?i)\b(?:exceeded|reached) (?:\w+ ){0,3}(?:quota|(?:daily|monthly"
                r"|usage) limit)",
                "You exceeded your current quota",
            ),
            (r"(?i)credit balance is too low", "Your credit balance is too low"),
            (r"(?i)\b(?:out of|insufficient) credits", "You are out of credits"),
            (r"RESOURCE_EXHAUSTED", "RESOURCE_EXHAUSTED"),
        ],
    ),
    report(
        "cost.context_overflow",
        "The input or the reply did not fit in a model's context.",
        brief=[
            (
                r"(?i)maximum context length is",
                "This model's maximum context length is 8192 tokens",
            ),
            (r"(?i)context[ _]length[ _]exceeded", "context_length_exceeded"),
            (r"(?i)prompt is too long", "prompt is too long: 201k tokens"),
            (
                r"(?i)exceeds (?:the )?(?:maximum (?:allowed |number of )tokens|context window)",
                "The input exceeds the context window",
            ),
        ],
    ),
]
