"""Outside MCP servers, whose tools stand beside our own."""
