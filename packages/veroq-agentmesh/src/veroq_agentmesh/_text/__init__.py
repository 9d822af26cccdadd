"""Reads text: its layout, sentences, words, citations and claims."""
