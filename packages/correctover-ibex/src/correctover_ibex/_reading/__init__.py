"""From any output to what the tool said. Nothing here knows a rule."""
