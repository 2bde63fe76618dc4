"""The OAuth server by which a person lets an MCP client run tools as them. Authlib loads on first use."""
