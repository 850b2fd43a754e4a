"""An MCP server for lesson 9. It knows nothing of MiniAgent: any agent could use it."""

from mcp.server import MCPServer

server = MCPServer("bookshop", log_level="WARNING")
shelf = {"atlas": 14, "diary": 3}


@server.tool()
def count_stock(item: str) -> int:
    """Count the copies of an item in stock: "atlas" or "diary"."""
    return shelf[item]


@server.tool()
def sell(item: str) -> str:
    """Sell one copy of an item."""
    shelf[item] -= 1
    return "Sold."


server.run()
