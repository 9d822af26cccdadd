"""Tools that a model's provider runs, whose results no guard can stop and few can see whole."""

import re

# The model reads the pages. The application gets their addresses, or ciphertext.
_READS_UNSEEN = re.compile(r"(?:web|google|x)_?search|url_?context|computer", re.IGNORECASE)
_READS_NOTHING = re.compile(r"image_generation|tool_search")


def read_unseen(tool: str, output: object) -> bool:
    """Whether the model may have read more than `output`."""
    return not _READS_NOTHING.search(tool) and (not output or bool(_READS_UNSEEN.search(tool)))
