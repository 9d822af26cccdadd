"""All that another process needs to reach the same verdict."""
