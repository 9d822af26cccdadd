"""The records of Ibex Agent Verification: envelopes, decisions, chain links and transitions."""
