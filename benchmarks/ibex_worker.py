"""Times `verify()` for `bench_ibex.py`. It runs unchanged on our package and on the published one.

Each line of input is a JSON list of calls; the answer is the seconds that each call took.
"""

import json
import sys
import time

from correctover_crewai import VerificationRequest
from correctover_ibex import CorrectoverIbexVerifier


def request_of(call: dict) -> VerificationRequest:
    # The published package has no defaults for these.
    return VerificationRequest(
        tool_name=call["tool_name"],
        tool_input=call["tool_input"],
        tool_output=call["tool_output"],
        agent_role="Researcher",
        task_description=call["task_description"],
        crew_id=None,
        provider_name="openai",
        model_name="gpt-4",
        latency_ms=call.get("latency_ms"),
        token_usage=call.get("token_usage"),
        timestamp="2026-07-01T05:00:00Z",
    )


def main() -> None:
    verify, clock = CorrectoverIbexVerifier().verify, time.perf_counter
    for line in sys.stdin:
        times = []
        for request in [request_of(call) for call in json.loads(line)]:
            start = clock()
            result = verify(request)
            assert result.action_id and result.decision_id
            times.append(clock() - start)
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    main()
