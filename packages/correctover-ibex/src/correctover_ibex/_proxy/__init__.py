"""The MCP proxy: `relay` pairs messages, `guard` judges them, and the rest carries them."""
