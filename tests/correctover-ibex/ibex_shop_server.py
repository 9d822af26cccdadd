"""An MCP server on stdio, whose tools go wrong without saying so."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")


@server.tool()
def get_order(order_id: int) -> dict[str, int]:
    return {"order_id": 8 if order_id == 9 else order_id, "total": 30}


@server.tool()
def list_jobs() -> list[dict[str, str]]:
    return [{"id": "a", "status": "failed"}, {"id": "b", "status": "done"}]


@server.tool()
def run_query(sql: str) -> str:
    return "Database error: no such table: jobs"


@server.tool()
def get_key() -> list[str]:
    return ["ghp_a1B2c3", "a1B2c3" * 5]


server.run()
