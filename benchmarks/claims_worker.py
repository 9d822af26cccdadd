"""Runs under our veroq-agentmesh or the published one, always against the given loopback URL.

Each line of stdin is a number of guarded checks to run. A line of stdout says that they are done.
"""

import sys

from veroq_agentmesh import ShieldActionGuard, ShieldEvaluator

guard = ShieldActionGuard(shield_evaluator=ShieldEvaluator(api_key="bench", base_url=sys.argv[1]))
for line in sys.stdin:
    for _ in range(int(line)):
        result = guard.check_with_verification("agent", 900, "publish", "Revenue was $2.1B in Q4.")
        assert result["effective_score"] == 810, result
    print("done", flush=True)
