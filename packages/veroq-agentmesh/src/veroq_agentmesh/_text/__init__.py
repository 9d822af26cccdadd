"""Reads text: its layout, sentences, clauses and claims."""
