"""The Model Context Protocol, through its official SDK, which is slow to import and loads on first use."""
