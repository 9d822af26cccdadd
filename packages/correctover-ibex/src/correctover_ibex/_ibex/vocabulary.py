"""How Ibex spells a reference, and the uses that a decision of each depth may grant."""

REFERENCE = r"[A-Za-z0-9][A-Za-z0-9._:/-]{2,159}"
_USES_ADDED = {
    "D0": ["AUDIT_LOG"],
    "D1": ["BOUNDED_RETRY", "LOW_RISK_REPAIR"],
    "D2": ["STRUCTURED_REPLAN", "CONTROLLED_AUTONOMOUS_RETRY"],
    "D3": ["PUBLIC_CONFORMANCE", "EXTERNAL_CERTIFICATION"],
}
USES_AT_DEPTH = {
    depth: sorted(use for lower, uses in _USES_ADDED.items() if lower <= depth for use in uses)
    for depth in _USES_ADDED
}
