"""The judge back end: a language model of the caller's own, held to its quotations."""
