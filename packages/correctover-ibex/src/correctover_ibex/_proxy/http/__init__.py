"""Streamable HTTP, on either side of the proxy."""
