"""The embedded back end: wording, figures and an entailment model, on this machine."""
